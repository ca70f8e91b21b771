/* Setting up all collectors, and judging the node by what they have found. */
#pragma once

#include "collect/collector.h"

void collection_init(struct collection *collection, struct options *options, const struct target *target);
void collection_done(struct collection *collection);

/* Drops all facts, for another check. The options, the target and the time limits stay. */
void collection_forget(struct collection *collection);

/* Runs what `check` runs: the user, the config, and if that names any log dirs, all the rest. */
void collect_node(struct collection *collection);

/*
 * Applies the node's rules, and adds what each collector has to say. `earlier` and `watch` are as in rules_input. The
 * report is yet to be concluded.
 */
void collection_judge(const struct collection *collection, const struct report *earlier,
                      const struct watch_input *watch, struct report *out);
