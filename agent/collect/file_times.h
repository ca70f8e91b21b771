/* Whether the config, the pins or the mutes have changed. One quick job that only asks for their times saves three. */
#pragma once

#include "collect/collector.h"

/* The period of a collector that reads one of those files. `has_failed` is whether the latest reading did. */
uint64_t period_of_timed_file(const struct source *source, bool has_failed);
