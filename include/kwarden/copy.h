/* Copying the bytes of large files, in a worker. Failures are negative errnos. */
#pragma once

#include <kwarden/facts.h>

#include <stdatomic.h>

struct byte_range {
    uint64_t from, to;
};

struct copier {
    struct fact_sink *sink;
    const char *doing; /* For its steps. */

    /* The rest is optional. */
    uint64_t bytes_per_second;
    void (*on_progress)(const struct copier *copier);
    uint64_t total_bytes;

    uint64_t began_us, done_bytes;
    uint32_t checksum; /* Of all that was copied since it was last cleared. */
};

/*
 * Appends a range of one file to another. Long runs of zeros become holes, as they are in an active index. The bytes
 * are written back as it goes, so that the final fsync of a large file does not look like a hung disk.
 */
int copy_append(struct copier *copier, int from_fd, struct byte_range range, int to_fd);

/* Syncs a file, drops it from the page cache, and checksums what the disk gives back. `reads` counts its progress. */
int copy_read_back(int fd, atomic_ulong *reads, uint32_t *checksum);
