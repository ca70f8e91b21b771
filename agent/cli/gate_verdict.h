/* What the gate says at its end, to the journal and on its streams. */
#pragma once

#include "cli/inspect.h"

struct gate_verdict {
    const struct finding *blocker; /* Or NULL. */
    const char *bypassed_by;       /* Or NULL. */
    bool only_observes;
};

static inline bool gate_verdict_blocks(const struct gate_verdict *verdict)
{
    return verdict->blocker && !verdict->bypassed_by && !verdict->only_observes;
}

void gate_verdict_announce(struct inspection *inspection, const struct gate_verdict *verdict);
