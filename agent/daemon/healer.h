/* Restarts Connect's failed tasks, one at a time, and keeps the count across the daemon's own restarts. */
#pragma once

#include "daemon/daemon.h"

#include <kwarden/connect.h>

void healer_begin(struct daemon *daemon);
void healer_end(struct daemon *daemon);

/* After each look at the tasks. The facts must last until the next call. */
void healer_act(struct daemon *daemon, const struct connect_facts *facts);

/* For a connect_look and a connect_input, whose context is the daemon. */
bool healer_asks_database(const void *context, const char *connector, const struct trouble_fact *trouble);
const char *healer_prospect(const void *context, struct pool *pool, const struct connector_fact *connector,
                            const struct trouble_fact *trouble);

void healer_add_findings(const struct daemon *daemon, struct report *report);
