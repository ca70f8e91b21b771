/* history.json in the state dir: the latest transitions, and the findings that stand. */
#pragma once

#include "worker/job.h"

#include <kwarden/timeline.h>

#define HISTORY_FILE "history.json"

/* These two run in a worker, and return 0 or a negative errno, as in state_file.h. */
int history_file_read(const char *state_dir, json_t **out);
int history_file_write(const char *state_dir, const struct timeline *timeline, const struct report *report,
                       const char *run_id);

/* Reads it with a job. Returns NULL, or what went wrong, in words that name the file and belong to the events' pool. */
const char *history_file_fetch(const char *state_dir, struct events_read *out);
