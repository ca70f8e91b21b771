/* An operator's leave for one start that the gate would block. It is a file in the state dir or the run dir. */
#pragma once

#include "survey/errand.h"

#define BYPASS_LONGEST_S INT64_C(86400)

enum bypass_step {
    BYPASS_GRANT,
    BYPASS_TAKE, /* Reads it and removes it. */
};

struct bypass {
    enum bypass_step step;
    const char *dir;
    int64_t until;   /* For a grant. */
    const char *who; /* For a grant. */
};

/*
 * After BYPASS_TAKE, the errand's text names who granted it, and is empty if none was in force. A problem then means
 * that it could not be removed. One that is dated further ahead than it can be granted is not in force.
 */
struct task task_for_bypass(const struct bypass *bypass, struct errand *out);
