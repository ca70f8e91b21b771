/* The cures that concern a log's records: a segment, one of two copies, and a metadata snapshot. */
#pragma once

#include "act/site.h"

int segment_mend(struct site *site, const struct action *action);

/* These only read. They fail unless what is to be set aside holds nothing that is not kept. */
int copy_check(struct site *site, const struct action *action);

/* Refuses to set a file aside that may be a renamed segment. */
int misnamed_log_check(struct site *site, const struct action *action);
int snapshot_check(struct site *site, const struct action *action);

int copy_drop(struct site *site, const struct action *action);
