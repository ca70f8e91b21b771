/* Why the broker's last run ended. It costs nothing while the broker serves. */
#pragma once

#include "collect/collector.h"

#include <kwarden/death.h>

/* For a command, after it has collected COLLECT_DEATH. `check` is its report on the node. */
struct death_input collected_death(const struct collection *collection, const struct report *check, struct pool *pool);

/* For the daemon, after each report. */
void death_follow_report(struct collection *collection, bool state_has_changed);
