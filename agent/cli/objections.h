/* What in a unit keeps the gate from working, or weakens it. */
#pragma once

#include <kwarden/unit.h>

/* Prints each, and returns whether the unit can be guarded all the same. */
bool objections_raise(const struct unit *unit);
