/* The cheap facts of a log dir. Each is sent as soon as it is known, in case the next hangs. */
#pragma once

#include <kwarden/probe.h>

struct surface {
    int fd;     /* -1 if the dir cannot be opened. */
    bool clean; /* The shutdown marker is there. */
    bool live;  /* Somebody holds the lock. */
};

/* Opens the dir, and reads its lock, its identity, its free space and its error counters. */
struct surface surface_look(const char *path, const struct place_fact *place, struct fact_sink *sink);
void surface_write(const struct surface *surface, struct fact_sink *sink);

/* Whether a broker has come or gone since the look. */
bool surface_has_changed(const struct surface *surface);
void surface_done(struct surface *surface);
