/* What --help prints. */
#pragma once

#include "config/options.h"

/* The lists of commands end with NULL. */
void help_print_overview(const struct command *const *commands);
void help_print_command(const struct command *command, const struct command *const *commands);
