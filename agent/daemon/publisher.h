/* The latest report, to the cluster's topic. Only the latest counts there, so nothing is queued. */
#pragma once

#include "daemon/daemon.h"

void publisher_begin(struct daemon *daemon);
void publisher_end(struct daemon *daemon);

void publisher_request(struct daemon *daemon);

/* After a reload. */
void publisher_restart(struct daemon *daemon);

void publisher_add_findings(const struct daemon *daemon, struct report *report);
