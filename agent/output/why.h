/* The answer of `kwarden why`. */
#pragma once

#include <kwarden/report.h>

#include <jansson.h>

enum why_answer {
    WHY_RUNNING,
    WHY_STOPPED,   /* On request. */
    WHY_RESTARTED, /* It is running again after the death that the finding explains. */
    WHY_FAILED,
    WHY_BLOCKED, /* It has not died, but cannot start. */
    WHY_UNKNOWN,
};

enum status why_status(enum why_answer answer);

/* `reason` may be NULL. */
json_t *json_of_why(const struct report *report, enum why_answer answer, const char *reason);
void why_print(const struct report *report, enum why_answer answer, const char *reason, bool as_json);
