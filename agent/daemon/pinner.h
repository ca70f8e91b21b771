/* Keeps the pins current. */
#pragma once

#include "daemon/daemon.h"

void pinner_begin(struct daemon *daemon);
void pinner_end(struct daemon *daemon);

/* A scan has ended, or the pins have changed. */
void pinner_request(struct daemon *daemon);

/* Whether the next report should propose pins. */
bool pinner_is_ready(const struct daemon *daemon);
void pinner_record(struct daemon *daemon, const struct report *report);

void pinner_add_findings(const struct daemon *daemon, struct report *report);
