/* The stored transitions, oldest first, for `status --history`. */
#pragma once

#include <kwarden/timeline.h>

void history_print(const struct events_read *events);
json_t *json_of_history(const struct events_read *events);
