/* An operator's permission for one start that the gate would block. It is a file in the state dir or the run dir. */
#pragma once

#include "worker/job.h"

#define BYPASS_LONGEST_S INT64_C(86400)

struct bypass {
    const char *dir, *who;
    int64_t until;
};

struct job bypass_grant_job(const struct bypass *bypass);

/*
 * Reads it and removes it. The job's text names who granted it, and is empty if none was in force. With a text, a
 * problem means that it could not be removed. One that is dated further ahead than it can be granted is not in force.
 */
struct job bypass_take_job(const char *dir);
