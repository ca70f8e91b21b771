/* The part of `setup` that puts a ballast on each log dir's filesystem. */
#pragma once

#include "cli/inspect.h"

/* Says what it does, or with `dry_run` would do. A filesystem that gets none is no failure. Returns whether any did. */
bool ballasts_place(const struct inspection *inspection, bool dry_run);
