/* restarts.json in the state dir: how often each of Connect's tasks was restarted. These run in a worker. */
#pragma once

#include "worker/job.h"

#include <kwarden/restart_policy.h>

/* Sends the JSON as text, or none if there is no file or it is damaged, and then its result. */
void restart_file_read(const char *state_dir, struct fact_sink *sink);

void restart_file_write(const char *state_dir, const struct restart_history *history, struct fact_sink *sink);
