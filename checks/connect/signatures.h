/* kwarden's own table of failures. */
#pragma once

#include <kwarden/causes.h>

#define MOST_TEXTS 18

struct known_cause {
    const char *name;
    enum cause_kind kind;
    bool awaits_database;

    /* For texts that any code can throw: one of these must be somewhere in the trace, and no other row may fit. */
    const char *only_with[3];
    const char *texts[MOST_TEXTS];
    const char *remedy;
};

/* Within one exception the first row that fits holds. It ends with a row that has no name. */
extern const struct known_cause known_causes[];
