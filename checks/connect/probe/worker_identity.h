/* Whether a worker that Connect names is the one at connect.url. */
#pragma once

#include <kwarden/connect.h>

bool worker_is_own(const struct connect_job *job, const char *worker_id);
