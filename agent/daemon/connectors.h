/* The daemon's looks at Kafka Connect. Each has its own rhythm and its own worker, and none holds a round up. */
#pragma once

#include "daemon/daemon.h"

void connectors_begin(struct daemon *daemon);
void connectors_end(struct daemon *daemon);

/* After a reload. */
void connectors_restart(struct daemon *daemon);

/* Whether the first look at the tasks has yet to end. */
bool connectors_are_awaited(const struct daemon *daemon);

void connectors_add_findings(struct daemon *daemon, struct report *report);
