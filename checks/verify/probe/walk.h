/* Reads every batch of one file, as Kafka's recovery does, and goes on where that would stop. */
#pragma once

#include "verify/probe/indexes.h"
#include "verify/probe/reader.h"

/* The reader and the indexes have been started. */
struct walk walk_segment(struct reader *reader, int64_t base_offset, struct indexes *indexes);

/*
 * After walk_segment(): the end offset that Kafka finds after a clean stop, by the headers from the last index entry
 * on. NOT_KNOWN if it would fail there.
 */
int64_t walk_tail(struct reader *reader, int64_t base_offset, const struct indexes *indexes);

/* The one that formatting writes, at offset 0, may be empty. */
struct walk walk_snapshot(struct reader *reader, bool may_be_empty);
