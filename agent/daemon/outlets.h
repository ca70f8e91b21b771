/* Where each report goes on this host: the run dir, Prometheus's file, the journal and the service manager. */
#pragma once

#include "daemon/daemon.h"

void outlets_begin(struct daemon *daemon);
void outlets_end(struct daemon *daemon);

void outlets_publish(struct daemon *daemon);
void outlets_restart(struct daemon *daemon);
void outlets_add_findings(const struct daemon *daemon, struct report *report);

/* The latest report, with what it says of the daemon itself. */
json_t *outlets_document(const struct daemon *daemon);
