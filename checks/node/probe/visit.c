/* Collects what one thread finds in one directory, and hands it on. */
#include "node/probe/scan.h"

#include <kwarden/io.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>

static const enum anomaly_kind blocking_kinds[] = {
    ANOMALY_DENIED,     ANOMALY_DENIED_DIR,   ANOMALY_READ_ERROR,
    ANOMALY_NOT_A_FILE, ANOMALY_NOT_EXAMINED, ANOMALY_EPOCHS_MALFORMED,
};

struct visit *visit_new(struct scan *scan)
{
    struct visit *visit = xcalloc(1, sizeof(*visit));
    visit->scan = scan;
    visit->fd = -1;
    return visit;
}

void visit_free(struct visit **visit)
{
    free((*visit)->files.items);
    free((*visit)->unpadded.items);
    free((*visit)->recovered.segments.items);
    buffer_done(&(*visit)->text);
    free(*visit);
}

void visit_begin(struct visit *visit, const char *name)
{
    visit->name = name;
    visit->is_metadata = visit->has_swap = visit->has_meta_file = false;
    visit->files.count = visit->unpadded.count = visit->recovered.segments.count = 0;
    visit->epochs = (struct epoch_range){-1, -1, 0, 0};
    visit->extent = (struct extent){0};
    visit->active_bytes = 0;
    memset(&visit->found, 0, sizeof(visit->found));
}

__attribute__((format(printf, 4, 0))) static struct anomaly_fact *
note(struct visit *visit, enum anomaly_kind kind, const char *file, const char *format, va_list arguments)
{
    if (visit->found.anomalies[SCOPE_DATA][kind]++ > 0)
        return NULL;

    cleanup(pool_done) struct pool pool = {0};
    struct anomaly_fact *example = &visit->examples[kind];
    *example = (struct anomaly_fact){.kind = kind};
    snprintf(example->path, sizeof(example->path), "%s%s%s", visit->name, *visit->name && *file ? "/" : "", file);
    TEXT_COPY(example->detail, pool_vprintf(&pool, format, arguments));
    return example;
}

void visit_note(struct visit *visit, enum anomaly_kind kind, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    note(visit, kind, file, format, arguments);
    va_end(arguments);
}

struct anomaly_fact *visit_note_loss(struct visit *visit, enum anomaly_kind kind, struct stake stake, const char *file,
                                     const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct anomaly_fact *example = note(visit, kind, file, format, arguments);
    va_end(arguments);
    if (example)
        example->stake = stake;
    return example;
}

struct stake visit_whole_log(const struct visit *visit)
{
    const struct extent *extent = &visit->extent;
    return (struct stake){extent->start_offset, extent->end_is_exact ? extent->end_offset - 1 : -1, extent->bytes};
}

static void note_denied(struct visit *visit, const char *file)
{
    struct stat status;
    bool first = visit->found.anomalies[SCOPE_DATA][ANOMALY_DENIED] == 0;
    cleanup(free_pointer) char *path = xasprintf("./%s%s%s", visit->name, *file ? "/" : "", file);
    if (first && fstatat(visit->scan->dir_fd, path, &status, 0) == 0)
        visit_note(visit, ANOMALY_DENIED, file, "owner uid %u, mode %04o", status.st_uid, status.st_mode & 07777);
    else
        visit_note(visit, ANOMALY_DENIED, file, "its directory cannot be searched");
}

void visit_note_error(struct visit *visit, const char *file, int error)
{
    if (error == ENOENT || (error == ESTALE && visit->scan->live))
        return;

    if (error_is_denial(error))
        note_denied(visit, file);
    else if (error == ERROR_IS_FIFO || error == ERROR_IS_DEVICE || error == ELOOP)
        visit_note(visit, ANOMALY_NOT_A_FILE, file, "%s", error_text(error));
    else
        visit_note(visit, error_blames_storage(error) ? ANOMALY_READ_ERROR : ANOMALY_NOT_EXAMINED, file, "%s",
                   error_text(error));
}

void visit_note_read_error(struct visit *visit, const char *file, int error, size_t max_bytes)
{
    cleanup(pool_done) struct pool pool = {0};
    if (error == EFBIG)
        visit_note(visit, ANOMALY_NOT_A_FILE, file, "%s", read_error_text(&pool, error, max_bytes));
    else
        visit_note_error(visit, file, error);
}

bool visit_is_blocked(const struct visit *visit)
{
    for (size_t i = 0; i < ARRAY_SIZE(blocking_kinds); i++)
        if (visit->found.anomalies[SCOPE_DATA][blocking_kinds[i]] > 0)
            return true;
    return false;
}

static enum anomaly_scope scope_of(const struct visit *visit, enum anomaly_kind kind)
{
    if (visit->is_metadata)
        return SCOPE_METADATA;

    for (size_t i = 0; i < ARRAY_SIZE(blocking_kinds); i++)
        if (kind == blocking_kinds[i])
            return SCOPE_DATA;
    return visit_is_blocked(visit) ? SCOPE_UNREACHED : SCOPE_DATA;
}

static void add_counts(struct totals_fact *totals, const struct totals_fact *found)
{
    totals->partitions_listed += found->partitions_listed;
    totals->partitions_scanned += found->partitions_scanned;
    totals->partitions += found->partitions;
    totals->segments += found->segments;
    totals->txn_indexes += found->txn_indexes;
    totals->open_logs += found->open_logs;
    totals->metadata_segments += found->metadata_segments;
    totals->metadata_bytes += found->metadata_bytes;
    totals->metadata_snapshots += found->metadata_snapshots;
    totals->spare_snapshots += found->spare_snapshots;
    totals->recovery_bytes += found->recovery_bytes;
    totals->largest_recovery_bytes = MAX(totals->largest_recovery_bytes, found->recovery_bytes);
    totals->recovered_logs += found->recovered_logs;
    totals->new_snapshots += found->new_snapshots;
    totals->unread_logs += found->unread_logs;
    totals->unread_bytes += found->unread_bytes;
    totals->unread_time_indexes += found->unread_time_indexes;
    totals->reclaimable_bytes += found->reclaimable_bytes;
    totals->reclaimable_files += found->reclaimable_files;
}

void visit_end(struct visit *visit)
{
    struct scan *scan = visit->scan;
    close_fd(&visit->fd);

    pthread_mutex_lock(&scan->mutex);
    add_counts(&scan->totals, &visit->found);
    for (enum anomaly_kind kind = 0; kind < ANOMALY_KIND_COUNT; kind++) {
        uint64_t count = visit->found.anomalies[SCOPE_DATA][kind];
        if (count == 0)
            continue;

        struct anomaly_fact *example = &visit->examples[kind];
        example->scope = scope_of(visit, kind);
        scan->totals.anomalies[example->scope][kind] += count;
        uint32_t most = kind >= FIRST_LOSS_KIND || scan->job->is_for_cures ? MAX_LOSS_EXAMPLES : MAX_EXAMPLES;
        if (scan->examples_sent[example->scope][kind] < most) {
            scan->examples_sent[example->scope][kind]++;
            FACT_SEND(scan->sink, FACT_ANOMALY, example);
        }
    }
    pthread_mutex_unlock(&scan->mutex);
    scan_advance(scan);
}

void scan_send_totals(struct scan *scan)
{
    pthread_mutex_lock(&scan->mutex);
    FACT_SEND(scan->sink, FACT_TOTALS, &scan->totals);
    pthread_mutex_unlock(&scan->mutex);
}
