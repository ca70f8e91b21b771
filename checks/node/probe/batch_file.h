/* Walks the record batches of a file in constant memory. */
#pragma once

#include "format/batch.h"

#include <stdatomic.h>

#define BATCH_WINDOW_BYTES 65536

struct batch_file {
    int fd;
    uint64_t size;
    uint64_t position;      /* Of the next batch. Set it to start elsewhere. */
    atomic_ulong *progress; /* Counts reads. */

    uint64_t window_start;
    size_t window_size, read_ahead;
    char window[BATCH_WINDOW_BYTES];
};

void batch_file_start(struct batch_file *file, int fd, uint64_t size, atomic_ulong *progress);

/* Opens a regular file and starts on it. Returns the descriptor, which the caller closes, or a negative errno. */
int batch_file_open(struct batch_file *file, int dir_fd, const char *name, atomic_ulong *progress);

/* Returns an enum batch_status or a negative errno. Only BATCH_COMPLETE moves the position on. */
int batch_file_next(struct batch_file *file, struct batch *out);

/* Whether the batch that batch_file_next() just returned has the checksum that it claims: 1, 0 or a negative errno. */
int batch_file_checksum_matches(struct batch_file *file, const struct batch *batch);
