/*
 * The scan of a log dir's contents. One `scan` is shared by the threads, and each has a `visit` for the directory
 * that it is in. What a visit finds is held back until the visit ends, because only then is it known whether Kafka
 * would get that far.
 */
#pragma once

#include "format/checkpoint.h"
#include "node/probe/batch_file.h"
#include "verify/probe/reader.h"

#include <kwarden/buffer.h>
#include <kwarden/clock.h>
#include <kwarden/names.h>
#include <kwarden/probe.h>

#include <pthread.h>

#define TIME_INDEX_ENTRY_BYTES 12

/* A segment that Kafka checks batch by batch at the start, and cuts at the first bad one. */
struct recovered_segment {
    int64_t offset, next_offset; /* The next segment's, or INT64_MAX. */
    uint32_t size;
    bool lacks_index;  /* Kafka then cuts it by itself, and keeps the later ones. */
    bool is_unflushed; /* It is at or above the recovery point, after an unclean stop. */
};

struct recovered_log {
    char *name;
    uint32_t index;           /* Among the partitions that were sent. */
    int64_t flushed_offset;   /* What lies below it had reached the disk. */
    int64_t least_end_offset; /* Neither a crash nor Kafka leaves the log shorter. */
    ARRAY(struct recovered_segment) segments;
};

struct scan {
    const struct dir_job *job;
    struct fact_sink *sink;
    const struct place_fact *place;
    int dir_fd;
    uint32_t uid;
    bool clean; /* The shutdown marker is there. */
    bool live;  /* Somebody holds the lock, so files come and go. */
    struct offset_table recovery_points, log_starts;
    struct offset_table high_watermarks; /* Only after an unclean stop. */

    ARRAY(const struct partition_fact *) known; /* From the latest scan, by name. Empty unless it is built on. */

    bool lacks_recovery_points; /* Their file is gone or damaged, which a crash never does. */

    atomic_ulong progress; /* Not 0 if there was any since it was last reported. */
    struct reader_counts reads;
    pthread_mutex_t mutex; /* Guards what follows. */
    struct totals_fact totals;
    uint32_t examples_sent[SCOPE_COUNT][ANOMALY_KIND_COUNT];
    uint32_t partitions_sent;
    ARRAY(struct recovered_log) recovered;
};

/* What the listing saw of a time index's last entry. */
enum index_end { END_UNSEEN, END_HAS_TIME, END_HAS_NO_TIME };

struct segment_file {
    int64_t offset;
    uint32_t size; /* Capped at UINT32_MAX. */
    uint8_t kind;  /* enum file_kind */
    bool unwritable;
    uint8_t end; /* enum index_end */
};

struct visit {
    struct scan *scan;
    const char *name; /* Of the directory; empty for the log dir itself. */
    int fd;
    bool is_metadata;
    struct partition_name partition;

    ARRAY(struct segment_file) files;
    ARRAY(int64_t) unpadded; /* The offsets of .log files without their leading zeros. */
    bool has_swap, has_meta_file;
    struct epoch_range epochs;
    struct extent extent;
    uint32_t active_bytes; /* Of the newest segment. */
    struct recovered_log recovered;

    struct totals_fact found; /* Its anomalies are all counted under SCOPE_DATA. */
    struct anomaly_fact examples[ANOMALY_KIND_COUNT];

    struct buffer text;
    struct batch_file batches;
};

/* Scans the whole dir, on up to job->threads threads, and sends the final totals. */
void scan_contents(struct scan *scan);
void scan_send_totals(struct scan *scan);

/* Every thread calls this for every file. A write each time would pass the cache line from core to core. */
static inline void scan_advance(struct scan *scan)
{
    if (atomic_load_explicit(&scan->progress, memory_order_relaxed) == 0)
        atomic_store_explicit(&scan->progress, 1, memory_order_relaxed);
}

/* On a slow disk, a read for each segment must not use up the time that the other checks need. */
static inline bool scan_is_late(const struct scan *scan)
{
    return scan->job->read_until_ms && clock_now_ms() > scan->job->read_until_ms;
}

struct visit *visit_new(struct scan *scan);
void visit_free(struct visit **visit);
void visit_begin(struct visit *visit, const char *name);

/* Notes an anomaly in `file`, which is empty for the directory itself. */
PRINTF_LIKE(4) void visit_note(struct visit *visit, enum anomaly_kind kind, const char *file, const char *format, ...);

/* The same for one of the kinds that lose records. Returns the example if it is this partition's first, or NULL. */
PRINTF_LIKE(5)
struct anomaly_fact *visit_note_loss(struct visit *visit, enum anomaly_kind kind, struct stake stake, const char *file,
                                     const char *format, ...);

/* All that the partition holds. */
struct stake visit_whole_log(const struct visit *visit);

/* Notes a failed call as the anomaly that its errno stands for. A file that has gone is none. */
void visit_note_error(struct visit *visit, const char *file, int error);
void visit_note_read_error(struct visit *visit, const char *file, int error, size_t max_bytes);

/* Whether Kafka gives up on this directory with an I/O error. */
bool visit_is_blocked(const struct visit *visit);

/* Sends what the visit found, and adds it to the totals. */
void visit_end(struct visit *visit);

/* Examines the partition that the visit has begun. Leaves its directory open and its files sorted. */
void visit_partition(struct visit *visit);

/* The part of that which concerns segments and their indexes. */
void visit_segments(struct visit *visit);

/* Reads the segments that a start recovers, until job->read_until_ms, and notes where it will cut them. */
void visit_recovery(struct visit *visit, struct reader *reader, const struct recovered_log *log);

/* Looks for the ballast, the journal of intents and what was set aside. */
void scan_own_files(struct scan *scan);

/* Examines bootstrap.checkpoint and the metadata log. */
void scan_metadata(struct visit *visit);
