/*
 * The scan of a log dir's contents. One `scan` is shared by the threads, and each has a `visit` for the directory
 * that it is in. What a visit finds is held back until the visit ends, because only then is it known whether Kafka
 * would get that far.
 */
#pragma once

#include "format/checkpoint.h"
#include "format/names.h"
#include "node/probe/batch_file.h"

#include <kwarden/buffer.h>
#include <kwarden/probe.h>

#include <pthread.h>

struct scan {
    const struct dir_job *job;
    struct fact_sink *sink;
    int dir_fd;
    uint32_t uid;
    bool clean; /* The shutdown marker is there. */
    bool live;  /* Somebody holds the lock, so files come and go. */
    struct offset_table recovery_points, log_starts;

    atomic_ulong progress; /* Since it was last reported. */
    pthread_mutex_t mutex; /* Guards what follows. */
    struct totals_fact totals;
    uint8_t examples_sent[SCOPE_COUNT][ANOMALY_KIND_COUNT];
};

struct segment_file {
    int64_t offset;
    uint32_t size; /* Capped at UINT32_MAX. */
    uint8_t kind;  /* enum file_kind */
    bool unwritable;
};

struct visit {
    struct scan *scan;
    const char *name; /* Of the directory; empty for the log dir itself. */
    int fd;
    bool is_metadata;
    struct partition_name partition;

    ARRAY(struct segment_file) files;
    bool has_swap;

    struct totals_fact found; /* Its anomalies are all counted under SCOPE_DATA. */
    struct anomaly_fact examples[ANOMALY_KIND_COUNT];

    struct buffer text;
    struct batch_file batches;
};

/* Scans the whole dir, on up to job->threads threads, and sends the final totals. */
void scan_contents(struct scan *scan);
void scan_send_totals(struct scan *scan);

static inline void scan_advance(struct scan *scan)
{
    atomic_fetch_add_explicit(&scan->progress, 1, memory_order_relaxed);
}

struct visit *visit_new(struct scan *scan);
void visit_free(struct visit **visit);
void visit_begin(struct visit *visit, const char *name);

/* Notes an anomaly in `file`, which is empty for the directory itself. */
PRINTF_LIKE(4) void visit_note(struct visit *visit, enum anomaly_kind kind, const char *file, const char *format, ...);

/* Notes a failed call as the anomaly that its errno stands for. A file that has gone is none. */
void visit_note_error(struct visit *visit, const char *file, int error);

/* Whether Kafka gives up on this directory with an I/O error. */
bool visit_is_blocked(const struct visit *visit);

/* Sends what the visit found, and adds it to the totals. */
void visit_end(struct visit *visit);

/* Examines the partition that the visit has begun. Leaves its directory open and its files sorted. */
void visit_partition(struct visit *visit);

/* The part of that which concerns segments and their indexes. */
void visit_segments(struct visit *visit);

/* Examines bootstrap.checkpoint and the metadata log. */
void scan_metadata(struct visit *visit);
