/* One look at a node: its user, its config, and then all its dirs at once. */
#pragma once

#include "host/target.h"

#include <kwarden/snapshot.h>

struct survey_limits {
    uint64_t stall_ms; /* For one worker without progress. */
    uint64_t total_ms; /* 0 for none. */
};

/* Always fills the snapshot: what went wrong is in its runs. */
void survey_node(const struct target *target, struct survey_limits limits, struct snapshot *out);
