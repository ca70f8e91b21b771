/* The cures for a log dir's small text files, and the changes that other cures make to them. */
#pragma once

#include "act/aside.h"

#include <kwarden/log_files.h>

int checkpoint_rewrite(struct site *site, const struct action *action);
int checkpoint_rebuild_epochs(struct site *site, const struct action *action);
int checkpoint_write_topic_id(struct site *site, const struct action *action);
int checkpoint_accept_loss(struct site *site, const struct action *action);

/* A partition's line, or NO_LINE. */
int checkpoint_get(struct site *site, size_t dir, enum checkpoint_kind kind, const char *partition, int64_t *out);

/* Sets or removes it. A damaged file is left to its own cure, which is a failure only where a line was to be set. */
int checkpoint_set(struct site *site, size_t dir, enum checkpoint_kind kind, const char *partition, int64_t offset);

/* Lowers a partition's lines in all four to that offset. With NO_LINE they are removed. */
int checkpoints_cap(struct site *site, size_t dir, const char *partition, int64_t end);

/*
 * Sets brokerEpoch to -1 in each shutdown marker. The controller then takes the stop for an unclean one, and prefers
 * another replica. The broker still finds its marker, and recovers nothing.
 */
int markers_forget_epoch(struct site *site, const struct action *action);
