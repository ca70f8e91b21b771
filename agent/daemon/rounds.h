/* The daemon's rhythm: when a round begins, and when it has waited long enough for its workers. */
#pragma once

#include "daemon/daemon.h"

void rounds_begin(struct daemon *daemon);
void rounds_end(struct daemon *daemon);

/* Begins a round within that time, ahead of the interval. */
void rounds_hasten(struct daemon *daemon, uint64_t ms);

/* Something has come in. The verdict follows from the loop, once the round's other workers have answered. */
void rounds_take_news(struct daemon *daemon);

/* Begins again, with the intervals that the settings now have. */
void rounds_restart(struct daemon *daemon);
