/* Which machine this is, so that a pin that came with a cloned image is known for one. */
#pragma once

#include <kwarden/report.h>

struct machine {
    char id[sizeof(((struct pin *)NULL)->machine)]; /* Empty without /etc/machine-id. */
    char host[sizeof(((struct pin *)NULL)->host)];
};

struct machine machine_identify(void);

/* Puts this host's name and the time on a report. */
void machine_sign(struct report *report);
