/* The top level of a log dir: its checkpoints and its entries, which are then shared out among threads. */
#include "node/probe/entries.h"
#include "node/probe/scan.h"

#include <kwarden/io.h>
#include <kwarden/snapshot.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHECKPOINT_MAX_BYTES ((size_t)32 << 20)
#define MAX_THREADS 16
#define PARTITIONS_WORTH_A_THREAD 32

struct entry {
    char *name;
    uint64_t inode;
};

struct work {
    struct scan *scan;
    ARRAY(struct entry) partitions;
    atomic_size_t next;
};

/* The table points into `text`. */
static void read_checkpoint(struct scan *scan, enum checkpoint_kind kind, struct buffer *text,
                            struct offset_table *table)
{
    struct checkpoint_fact fact = {.kind = kind};
    fact.reading = reading_of(read_bounded(scan->dir_fd, checkpoint_file_name(kind), CHECKPOINT_MAX_BYTES, text));
    if (fact.reading.error == 0) {
        struct text_verdict verdict = checkpoint_parse_offsets((struct span){text->data, text->size}, table);
        fact.malformed = verdict.damage == TEXT_MALFORMED;
        fact.bad_value = verdict.damage == TEXT_BAD_VALUE;
        snprintf(fact.reason, sizeof(fact.reason), "line %u %s", verdict.line, verdict.reason);
    }
    FACT_SEND(scan->sink, FACT_CHECKPOINT, &fact);
    scan_advance(scan);
}

/* Kafka replaces a checkpoint by way of this file, and truncates one that was left behind. */
static void examine_leftover(struct visit *visit, enum checkpoint_kind kind)
{
    cleanup(free_pointer) char *name = xasprintf("%s.tmp", checkpoint_file_name(kind));
    visit_begin(visit, "");
    if (error_is_denial(-check_access(visit->scan->dir_fd, name, W_OK)))
        visit_note_error(visit, name, EACCES);
    visit_end(visit);
}

static void note_entry(struct visit *visit, enum anomaly_kind kind, const char *name, const char *detail)
{
    visit_begin(visit, "");
    visit_note(visit, kind, name, "%s", detail);
    visit_end(visit);
}

static void sort_entry(struct work *work, struct visit *visit, const struct dirent *dirent)
{
    struct entry_kind kind = entry_classify(work->scan->dir_fd, dirent);
    if (kind.is_log && work->partitions.count == MAX_PARTITIONS_PER_DIR) {
        note_entry(visit, ANOMALY_NOT_EXAMINED, dirent->d_name,
                   "The log dir has more partitions than kwarden examines");
        return;
    }
    if (kind.is_anomaly)
        note_entry(visit, kind.anomaly, dirent->d_name, "");
    if (kind.is_log)
        ARRAY_PUSH(work->partitions, (struct entry){xstrdup(dirent->d_name), dirent->d_ino});
}

static int compare_inodes(const void *left, const void *right)
{
    return COMPARE(((const struct entry *)left)->inode, ((const struct entry *)right)->inode);
}

static void list_partitions(struct work *work, struct visit *visit)
{
    cleanup(close_dir) DIR *dir = open_dir(work->scan->dir_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir)); scan_advance(work->scan))
        sort_entry(work, visit, entry);

    int error = errno;
    visit_begin(visit, "");
    if (error)
        visit_note_error(visit, "", error);
    visit->found.partitions_listed = work->partitions.count;
    visit_end(visit);

    /* On a cold disk, the order of the inodes is close to the order of the blocks. */
    array_sort(work->partitions.items, work->partitions.count, sizeof(struct entry), compare_inodes);
}

static void *visit_partitions(void *argument)
{
    struct work *work = argument;
    cleanup(visit_free) struct visit *visit = visit_new(work->scan);
    for (size_t i; (i = atomic_fetch_add(&work->next, 1)) < work->partitions.count;) {
        visit_begin(visit, work->partitions.items[i].name);
        partition_name_parse(visit->name, &visit->partition);
        visit_partition(visit);
        visit->found.partitions_scanned = 1;
        visit_end(visit);
    }
    return NULL;
}

static void visit_in_parallel(struct work *work)
{
    pthread_t helpers[MAX_THREADS];
    size_t wanted = MIN(work->scan->job->threads, 1 + work->partitions.count / PARTITIONS_WORTH_A_THREAD);
    size_t started = 0;
    while (started + 1 < MIN(wanted, MAX_THREADS) &&
           pthread_create(&helpers[started], NULL, visit_partitions, work) == 0)
        started++;

    visit_partitions(work);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

static void scan_partitions(struct scan *scan, struct visit *visit)
{
    cleanup(buffer_done) struct buffer recovery_text = {0}, start_text = {0};
    struct work work = {.scan = scan};

    read_checkpoint(scan, CHECKPOINT_REPLICATION, &recovery_text, NULL);
    read_checkpoint(scan, CHECKPOINT_CLEANER, &recovery_text, NULL);
    read_checkpoint(scan, CHECKPOINT_RECOVERY_POINT, &recovery_text, &scan->recovery_points);
    read_checkpoint(scan, CHECKPOINT_LOG_START, &start_text, &scan->log_starts);
    examine_leftover(visit, CHECKPOINT_REPLICATION);
    examine_leftover(visit, CHECKPOINT_RECOVERY_POINT);
    examine_leftover(visit, CHECKPOINT_LOG_START);
    list_partitions(&work, visit);
    visit_in_parallel(&work);

    for (size_t i = 0; i < work.partitions.count; i++)
        free(work.partitions.items[i].name);
    free(work.partitions.items);
    offset_table_done(&scan->recovery_points);
    offset_table_done(&scan->log_starts);
}

void scan_contents(struct scan *scan)
{
    cleanup(visit_free) struct visit *visit = visit_new(scan);
    if (scan->job->holds_metadata)
        scan_metadata(visit);
    if (scan->job->holds_partitions)
        scan_partitions(scan, visit);

    pthread_mutex_lock(&scan->mutex);
    scan->totals.complete = true;
    pthread_mutex_unlock(&scan->mutex);
    scan_send_totals(scan);
}
