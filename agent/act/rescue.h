/*
 * Saves the sound records that Kafka's recovery is about to cut off behind what a crash has damaged. Each segment's go
 * into one plain file in their log dir, which Kafka passes over and kafka-dump-log reads.
 */
#pragma once

#include "worker/job.h"

#include <kwarden/report.h>
#include <kwarden/snapshot.h>

struct saving {
    struct fact_sink *sink;
    int dir_fd;
    const char *partition;
    int to_fd;            /* The directory that the files go to. */
    uint64_t until_ms;    /* Or 0. */
    uint64_t spare_bytes; /* What is saved must not take the room that the recovery itself needs. */

    int (*announce)(void *context, const char *name); /* Called before a file is made. May be NULL. */
    void *context;
    struct rescued_fact result;
};

/* In a worker: saves those of one partition. Returns 0 or a negative errno. */
int rescue_partition(struct saving *saving, const struct cut *cut);

/*
 * Carries out the report's rescues as the broker's user, and adds how each went to the snapshot. The search for sound
 * records ends at `until_ms`, and all of it at `deadline_ms`.
 */
void rescue_all(struct snapshot *snapshot, const struct report *report, uint64_t until_ms, uint64_t deadline_ms);
