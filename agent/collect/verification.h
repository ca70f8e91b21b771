/* For `verify`: reading the logs of all dirs at once, with a job for each. */
#pragma once

#include "collect/collector.h"

#include <kwarden/verify.h>

struct verification {
    struct verify_facts dirs[MAX_DIRS];
    size_t count;

    /* Called whenever a job has got further. */
    void (*on_progress)(const struct verification *verification, void *context);
    void *context;
};

/* `input` says what to read. A `bytes_per_second` of 0 is no limit. */
void verification_run(struct verification *verification, const struct snapshot *snapshot, struct verify_job input,
                      uint64_t bytes_per_second);

/* The sums of all dirs. */
struct verify_progress_fact verification_total(const struct verification *verification);
void verification_done(struct verification *verification);
