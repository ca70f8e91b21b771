/* What `fix` and `move` share: a fresh look at the node, and carrying steps out. */
#pragma once

#include "act/executor.h"
#include "cli/inspect.h"
#include "output/fix.h"

/* It must not move. */
struct curing {
    struct options *options;
    struct inspection inspection;
    struct fix_output output;
    uint64_t bytes_per_second;
    const char *save_to;
    bool has_executed, has_moved;
    bool can_undo, has_deleted; /* Whether a step was done that an undo takes back, and one that it does not. */
};

/* Returns false, having said why, if the node is not known. It must be ended in either case. */
bool curing_begin(struct curing *curing, struct options *options);

/* Only a look at more than the storage tells whether the node starts. */
void curing_look(struct curing *curing, bool asks_kafka);

/* For the dirs of the latest look. */
void curing_prepare(const struct curing *curing, struct execution *out);

/* Sets `failures[i]` to why step i was not done, or to NULL. With `only_checks` nothing is done or printed. */
void curing_execute(struct curing *curing, struct fix_step *const *steps, size_t count, bool only_checks,
                    struct pool *pool, const char **failures);

/* After the last look: closes the run in the journal, and has the pins follow a move. */
void curing_conclude(struct curing *curing);

/* Whether the latest look says that the node starts, with all its dirs. */
bool curing_node_starts(const struct curing *curing);
void curing_done(struct curing *curing);

static inline const struct snapshot *snapshot_of(const struct curing *curing)
{
    return curing->inspection.collection.snapshot;
}
