/*
 * Saves the sound records that Kafka's recovery is about to cut off behind what a crash has damaged. Each segment's go
 * into one plain file in their log dir, which Kafka passes over and kafka-dump-log reads.
 */
#pragma once

#include "worker/job.h"

#include <kwarden/report.h>
#include <kwarden/snapshot.h>

/*
 * Carries out the report's rescues as the broker's user, and adds how each went to the snapshot. The search for sound
 * records ends at `until_ms`, and all of it at `deadline_ms`.
 */
void rescue_all(struct snapshot *snapshot, const struct report *report, uint64_t until_ms, uint64_t deadline_ms);
