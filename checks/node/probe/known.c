#include "node/probe/known.h"
#include "node/probe/file_status.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A dir with fewer is cheap enough to scan completely each time. */
#define LARGE_DIR_PARTITIONS 250

/* A closed segment can get another owner, and a disk can lose a file's contents, with no sign on the directory. */
#define COMPLETE_EVERY 6

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct partition_fact *const *)left)->name,
                  (*(const struct partition_fact *const *)right)->name);
}

static int compare_with_name(const void *name, const void *partition)
{
    return strcmp(name, (*(const struct partition_fact *const *)partition)->name);
}

void known_index(struct scan *scan)
{
    const struct dir_facts *scanned = scan->job->scanned;
    if (!scanned || !scan->live || scanned->examples.count > 0 || scanned->partitions.count < LARGE_DIR_PARTITIONS)
        return;

    for (size_t i = 0; i < scanned->partitions.count; i++)
        ARRAY_PUSH(scan->known, scanned->partitions.items[i]);
    array_sort(scan->known.items, scan->known.count, sizeof(struct partition_fact *), compare_names);
}

static const struct partition_fact *find(const struct scan *scan, const char *name)
{
    if (scan->known.count == 0 || (text_digest(name) + scan->job->scan_number) % COMPLETE_EVERY == 0)
        return NULL;

    const struct partition_fact *const *found =
        bsearch(name, scan->known.items, scan->known.count, sizeof(struct partition_fact *), compare_with_name);
    return found && (*found)->loads && (*found)->files.digest ? *found : NULL;
}

static uint64_t digest_of(const struct visit *visit, const char *name)
{
    struct statx status;
    return file_status_get(visit->fd, name, STATX_FOR_DIGEST, &status) < 0 ? 0 : file_status_digest(&status);
}

/* Its ctime tells nothing, since the broker writes to it. Kafka makes an index only when it is first needed. */
static bool is_usable(const struct visit *visit, enum file_kind kind, int64_t offset, struct statx *status)
{
    struct file_name_text name = file_name_format(kind, offset);
    int r = file_status_get(visit->fd, name.text, 0, status);
    if (r < 0)
        return r == -ENOENT && kind != FILE_LOG;
    return S_ISREG(status->stx_mode) && status->stx_size <= INT32_MAX &&
           file_status_allows(visit, name.text, status, R_OK | W_OK);
}

const struct partition_fact *known_take_over(struct visit *visit, uint64_t dir_digest)
{
    const struct partition_fact *known = find(visit->scan, visit->name);
    if (!known || known->files.digest != dir_digest + digest_of(visit, TOPIC_ID_FILE) + digest_of(visit, EPOCHS_FILE))
        return NULL;

    /* Beside a running broker, the end that a scan gives is the start of the active segment. */
    const struct extent *extent = &known->extent;
    struct statx log, index;
    if (!is_usable(visit, FILE_LOG, extent->end_offset, &log) ||
        !is_usable(visit, FILE_INDEX, extent->end_offset, &index) ||
        !is_usable(visit, FILE_TIME_INDEX, extent->end_offset, &index) ||
        (known->files.txn_indexes > 0 && !is_usable(visit, FILE_TXN_INDEX, extent->end_offset, &index)))
        return NULL;

    visit->extent = *extent;
    visit->extent.bytes += log.stx_size - known->files.active_bytes;
    visit->active_bytes = (uint32_t)log.stx_size;
    visit->epochs = (struct epoch_range){
        .first = extent->first_epoch, .last = extent->last_epoch, .last_offset = extent->last_epoch_offset};
    visit->found.segments = known->files.segments;
    visit->found.txn_indexes = known->files.txn_indexes;
    visit->found.open_logs = 1;
    return known;
}

struct partition_files known_files(const struct visit *visit, uint64_t digest)
{
    const struct totals_fact *found = &visit->found;
    bool is_plain = visit->scan->live && found->reclaimable_files == 0;
    return (struct partition_files){is_plain ? digest : 0, (uint32_t)found->segments, (uint32_t)found->txn_indexes,
                                    visit->active_bytes};
}
