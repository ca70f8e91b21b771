/*
 * Saves the sound records that Kafka's recovery is about to cut off behind what a crash has damaged. Each segment's go
 * into one plain file in their log dir, which Kafka passes over and kafka-dump-log reads.
 */
#pragma once

#include "survey/survey.h"

#include <kwarden/report.h>

/* Carries out the report's rescues as the broker's user, and adds how each went to the snapshot. */
void rescue_all(struct survey *survey, struct snapshot *snapshot, const struct report *report);
