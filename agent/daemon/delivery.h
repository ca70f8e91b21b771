/* Reports for the local controller: one POST at a time, tried again with back-off, with the transitions it missed. */
#pragma once

#include "daemon/daemon.h"

void delivery_begin(struct daemon *daemon);
void delivery_end(struct daemon *daemon);

void delivery_queue(struct daemon *daemon, const struct transition *transition);

/* Sends the latest report now, or as soon as the back-off allows. */
void delivery_request(struct daemon *daemon);

/* After a reload: tries at once, since the address may be new. */
void delivery_restart(struct daemon *daemon);
void delivery_add_findings(const struct daemon *daemon, struct report *report);
