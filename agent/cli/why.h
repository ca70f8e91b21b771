/* The answer of `kwarden why`, for `bundle` too. */
#pragma once

#include "cli/inspect.h"
#include "output/why.h"

/* After inspection_run(): makes the answer's report. `*reason` belongs to it or to the inspection, and may be NULL. */
enum why_answer why_find(struct inspection *inspection, struct report *report, const char **reason);
