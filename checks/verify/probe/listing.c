#include "verify/probe/listing.h"
#include "base/log_dir_lock.h"
#include "format/checkpoint.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct lister {
    const struct verify_job *job;
    int dir_fd;
    bool is_clean;
    struct reader_counts *counts;
    struct buffer texts[CHECKPOINT_KIND_COUNT];
    struct offset_table tables[CHECKPOINT_KIND_COUNT];
};

bool dir_is_live(int dir_fd)
{
    return lock_examine(dir_fd).held;
}

bool name_is_gone(int dir_fd, const char *path)
{
    struct stat status;
    return fstatat(dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT;
}

static void note_failure(struct listing *out, const char *partition, const char *file, int error)
{
    struct damage_fact failure = {.fate = FATE_UNREADABLE, .error = error};
    TEXT_COPY(failure.partition, partition);
    TEXT_COPY(failure.file, file);
    ARRAY_PUSH(out->failures, failure);
}

static bool is_wanted(const struct verify_job *job, const struct partition_name *partition, bool is_metadata)
{
    bool is_named = job->topics.all.count == 0;
    for (size_t i = 0; i < job->topics.all.count; i++)
        is_named |= span_is(partition->topic, job->topics.all.items[i]);
    return is_named && (job->partition == NOT_KNOWN || job->partition == partition->partition) &&
           (is_metadata ? job->holds_metadata : job->holds_partitions && partition->state <= LOG_FUTURE);
}

static int compare_files(const void *left, const void *right)
{
    const struct log_file *a = left, *b = right;
    if (a->is_snapshot != b->is_snapshot)
        return COMPARE(a->is_snapshot, b->is_snapshot);
    if (a->offset != b->offset)
        return COMPARE(a->offset, b->offset);
    return a->is_snapshot ? COMPARE(a->epoch, b->epoch) : COMPARE(a->has_index, b->has_index);
}

/* An index is listed as a file of its own at first, and sorts right behind its segment. */
static void fold_indexes(struct log *log)
{
    struct log_file *files = log->files.items;
    size_t kept = 0;
    array_sort(files, log->files.count, sizeof(*files), compare_files);
    for (size_t i = 0; i < log->files.count; i++) {
        if (!files[i].has_index)
            files[kept++] = files[i];
        else if (kept > 0 && files[kept - 1].offset == files[i].offset)
            files[kept - 1].has_index = true;
    }
    log->files.count = kept;
    while (log->segment_count < kept && !files[log->segment_count].is_snapshot)
        log->segment_count++;
}

static int list_files(const struct lister *lister, DIR *dir, struct log *log)
{
    for (const struct dirent *entry; (entry = next_entry(dir)); lister->counts->steps++) {
        struct file_name name = file_name_parse(entry->d_name);
        struct snapshot_id id;
        if (log->files.count == VERIFY_MAX_FILES)
            return -E2BIG;
        if (name.canonical && (name.kind == FILE_LOG || name.kind == FILE_INDEX))
            ARRAY_PUSH(log->files, (struct log_file){.offset = name.offset, .has_index = name.kind == FILE_INDEX});
        else if (log->is_metadata && snapshot_name_parse(entry->d_name, &id) == SNAPSHOT_NAME_VALID)
            ARRAY_PUSH(log->files, (struct log_file){.offset = id.end_offset, .epoch = id.epoch, .is_snapshot = true});
    }
    return -errno;
}

/* Recovery begins with the segment that holds the recovery point. The metadata log is always recovered whole. */
static void choose_files(const struct lister *lister, int fd, int64_t recovery_point, struct log *log)
{
    for (size_t i = 0; i < log->files.count; i++) {
        struct log_file *file = &log->files.items[i];
        struct stat status;
        bool is_unflushed = i + 1 >= log->segment_count || file[1].offset > recovery_point;
        file->is_recovered = !file->is_snapshot && (log->is_metadata || (!lister->is_clean && is_unflushed));
        file->was_read = lister->job->reads_all || file->is_recovered ||
                         (file->is_snapshot ? i + 1 == log->files.count : !file->has_index);
        if (file->was_read && fstatat(fd, log_file_name(file, FILE_LOG).text, &status, 0) == 0)
            file->size = (uint64_t)status.st_size;
        lister->counts->steps++;
    }
}

static void list_log(const struct lister *lister, const char *name, struct listing *out)
{
    struct partition_name partition;
    struct log log = {.is_metadata = text_equal(name, METADATA_LOG_NAME), .is_live = out->is_live};
    if (!partition_name_parse(name, &partition) || !is_wanted(lister->job, &partition, log.is_metadata))
        return;

    cleanup(close_dir) DIR *dir = open_dir(lister->dir_fd, name);
    int r = dir ? list_files(lister, dir, &log) : -errno;
    if (r < 0 || !dir) {
        /* Kafka passes over a file with a partition's name, and only a running broker removes a partition. */
        if (r != -ENOTDIR && !(out->is_live && r == -ENOENT && name_is_gone(lister->dir_fd, name)))
            note_failure(out, name, "", -r);
        free(log.files.items);
        return;
    }

    TEXT_COPY(log.name, name);
    log.start_offset = offset_table_find(&lister->tables[CHECKPOINT_LOG_START], partition.topic, partition.partition);
    log.high_watermark =
        offset_table_find(&lister->tables[CHECKPOINT_REPLICATION], partition.topic, partition.partition);
    fold_indexes(&log);
    /* A metadata log that ends before its newest snapshot begins anew there. */
    if (log.files.count > log.segment_count)
        log.start_offset = log.files.items[log.files.count - 1].offset;
    choose_files(lister, dirfd(dir),
                 offset_table_find(&lister->tables[CHECKPOINT_RECOVERY_POINT], partition.topic, partition.partition),
                 &log);
    ARRAY_PUSH(out->logs, log);
}

/* Without a checkpoint, Kafka recovers from offset 0. */
static int read_checkpoint(struct lister *lister, enum checkpoint_kind kind)
{
    struct buffer *text = &lister->texts[kind];
    int r = read_bounded(lister->dir_fd, checkpoint_file_name(kind), CHECKPOINT_MAX_BYTES, text);
    if (r < 0)
        return r == -ENOENT ? 0 : r;

    struct text_verdict verdict =
        checkpoint_parse_offsets((struct span){text->data, text->size}, &lister->tables[kind]);
    return verdict.damage == TEXT_SOUND ? 0 : -EILSEQ;
}

/* These decide which segments are read, and what their damage means. */
static void read_dir_state(struct lister *lister, struct listing *out)
{
    lister->is_clean = faccessat(lister->dir_fd, MARKER_FILE, F_OK, 0) == 0;
    if (!lister->is_clean && errno != ENOENT)
        note_failure(out, "", MARKER_FILE, errno);

    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_CLEANER; kind++) {
        int r = read_checkpoint(lister, kind);
        if (r < 0)
            note_failure(out, "", checkpoint_file_name(kind), -r);
    }

    struct lock_fact lock = lock_examine(lister->dir_fd);
    out->is_live = lock.held;
    if (lock.reading.error && lock.reading.error != ENOENT)
        note_failure(out, "", ".lock", lock.reading.error);
}

int listing_make(const struct verify_job *job, int dir_fd, struct reader_counts *counts, struct listing *out)
{
    struct lister lister = {job, dir_fd, .counts = counts};
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    if (!dir)
        return -errno;

    read_dir_state(&lister, out);
    for (const struct dirent *entry; (entry = next_entry(dir));)
        list_log(&lister, entry->d_name, out);

    int r = -errno;
    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_CLEANER; kind++) {
        offset_table_done(&lister.tables[kind]);
        buffer_done(&lister.texts[kind]);
    }
    return r;
}

void listing_done(struct listing *listing)
{
    for (size_t i = 0; i < listing->logs.count; i++)
        free(listing->logs.items[i].files.items);
    free(listing->logs.items);
    free(listing->failures.items);
}
