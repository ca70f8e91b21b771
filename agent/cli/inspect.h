/* The survey and the rules in one call, as `check` and `gate` need them. */
#pragma once

#include "cli/options.h"

#include <kwarden/report.h>

void inspect(const struct target *target, const struct settings *settings, struct report *out);

/* As text or as JSON, on stdout. */
void inspect_print(const struct report *report, bool json);
