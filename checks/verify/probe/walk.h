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

/* A search for the sound batches of a damaged segment. */
struct search {
    int64_t base_offset;
    int64_t last_offset; /* The highest so far. */
    unsigned least_magic;
    uint64_t false_starts_left;
    struct batch_mark batch; /* Where it stands. */
    bool is_at_sound_batch;
};

/* Begins one at a batch, sound or not, that follows `last_offset`. Only the reader's time limits it. */
struct search walk_search_from(struct reader *reader, int64_t base_offset, uint64_t byte, int64_t last_offset);

/* Moves on to the next sound batch. Returns false if there is none, or the reader has an error. */
bool walk_next_sound(struct reader *reader, struct search *search);
