/* The cheap facts of a log dir. Each is sent before the next step, in case that hangs. */
#pragma once

#include <kwarden/probe.h>

struct quick_probe {
    int fd;     /* -1 if the dir cannot be opened. */
    bool clean; /* The shutdown marker is there. */
    bool live;  /* Somebody holds the lock. */
    uint64_t links;
};

/* Opens the dir, and reads its lock, its identity, its free space and its error counters. */
struct quick_probe quick_probe_begin(const struct dir_job *job, const struct place_fact *place, struct fact_sink *sink);

/* Returns whether it worked. */
bool quick_probe_write(const struct quick_probe *quick, struct fact_sink *sink);

/* Whether a broker has come or gone since the probe began. */
bool quick_probe_is_outdated(const struct quick_probe *quick);
void quick_probe_done(struct quick_probe *quick);
