/* Has the executor write meta.properties files. Each is one atomic write, so no journal is kept. */
#pragma once

#include "worker/job.h"

#include <kwarden/repair.h>

struct meta_writes {
    const struct user_facts *user;
    const char *command; /* For the audit record. */
    bool may_create_lock;
    uint64_t deadline_ms; /* Of the job, or 0. */
    ARRAY(struct meta_write) all;
    struct pool pool;
};

/* Draws a fresh directory id, if it needs one. Returns false, with its `failure` set, if that cannot be done. */
bool meta_write_complete(struct meta_write *write);

/* Takes all the locks, and then writes one file after another until one fails. Returns whether all were written. */
bool meta_writes_apply(struct meta_writes *writes);

/* The same for the steps of a repair. `writes` has its command and its deadline, and gets one write for each. */
bool repair_apply(const struct snapshot *snapshot, const struct repair_plan *plan, struct meta_writes *writes);
void meta_writes_done(struct meta_writes *writes);
