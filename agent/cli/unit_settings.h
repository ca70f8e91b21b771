/* The settings file of one unit, as `setup` writes it. */
#pragma once

#include "config/options.h"

/* Gives a unit that is not set up yet a state dir and a run dir of its own, unless the command line names them. */
void unit_settings_give_dirs(struct options *options);

/* The file as it is, and after it whatever the command line changes. NULL, having said why, if it cannot hold that. */
const char *unit_settings_text(struct pool *pool, struct options *options);
