/* The daemon: a loop that runs the collectors when they are due, makes a report, and hands it to the exporters. */
#pragma once

#include "config/options.h"

/* Runs until it is told to stop, and returns the exit status. */
int daemon_run(struct options *options, const struct target *target);
