/* Holds a segment's offset index and time index against its batches, as those go by. */
#pragma once

#include "verify/log.h"

#define INDEX_BUFFER_BYTES 12288 /* Whole entries of either kind. */

struct batch_mark {
    uint64_t byte, size;
    int64_t base_offset, last_offset, max_timestamp;
    int magic;
};

struct index {
    int fd;
    size_t entry_bytes;
    uint64_t byte; /* Of the current entry. */
    bool has_entry, is_bad, has_zeros;
    int64_t offset, key; /* The key is a position or a time. */
    int error;
    size_t at, filled;
    char buffer[INDEX_BUFFER_BYTES];
};

struct indexes {
    int64_t base_offset;
    struct index offsets, times;
    bool position_was_met;

    /* Only a batch that starts or ends at one of these or beyond bears on an entry. */
    uint64_t next_byte;
    int64_t next_offset;
};

/* In place of a descriptor, -ENOENT stands for no index, and another negative errno for one that cannot be read. They
 * stay the caller's. */
void indexes_start(struct indexes *indexes, int64_t base_offset, int offsets_fd, int times_fd);

/* `latest` is the highest timestamp so far. */
void indexes_meet(struct indexes *indexes, const struct batch_mark *batch, int64_t latest);

/* At the end of a sound segment. Sets the walk's bad index. */
void indexes_finish(struct indexes *indexes, int64_t latest, struct walk *walk);

/* The offset index's last offset, and where Kafka starts to look for it. Returns false if that cannot be told. */
bool indexes_last_entry(const struct indexes *indexes, int64_t *offset, uint64_t *byte);
