/* One partition's directory: who may use its files, their names, and its two small text files. */
#include "node/probe/file_status.h"
#include "node/probe/known.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TOPIC_ID_MAX_BYTES 65536
#define MAX_SEGMENT_FILES 5000000 /* A million segments with every index and a snapshot each. */

static const struct uuid metadata_topic_id = {{[15] = 1}};

/* What the listing showed of one. */
struct small_file {
    bool is_there, is_readable;
    uint64_t size;
    int fd; /* -1 if it has not been opened. */
};

struct small_files {
    struct small_file topic_id, epochs;
    uint64_t digest; /* With that of their directory. */
};

static void small_files_done(struct small_files *small)
{
    close_fd(&small->topic_id.fd);
    close_fd(&small->epochs.fd);
}

/*
 * A file that will be read is opened first, and then its descriptor is asked, which saves a lookup of its name. That is
 * only a short cut. If this returns -1, as for another user's file, the way by its name finds what is wrong.
 */
static int open_first(const struct visit *visit, const struct dirent64 *entry)
{
    if (entry->d_type != DT_REG || visit->scan->live)
        return -1;
    return openat(visit->fd, entry->d_name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOATIME | O_CLOEXEC);
}

static enum index_end peek_at_end(int fd, uint64_t size)
{
    char last[TIME_INDEX_ENTRY_BYTES];
    uint64_t entries = size / sizeof(last);
    if (fd < 0 || entries == 0 ||
        read_at(fd, last, sizeof(last), (off_t)((entries - 1) * sizeof(last))) != sizeof(last))
        return END_UNSEEN;
    return big_endian64(last) != 0 ? END_HAS_TIME : END_HAS_NO_TIME;
}

static void keep_segment_file(struct visit *visit, const char *name, struct file_name parsed,
                              const struct statx *status, enum index_end end)
{
    if (visit->files.count == MAX_SEGMENT_FILES) {
        visit_note(visit, ANOMALY_NOT_EXAMINED, "", "It has more than %d files", MAX_SEGMENT_FILES);
        return;
    }

    if (parsed.kind != FILE_LOG && status->stx_size > INT32_MAX)
        visit_note_read_error(visit, name, EFBIG, INT32_MAX);

    struct segment_file file = {parsed.offset, (uint32_t)MIN(status->stx_size, UINT32_MAX), parsed.kind, .end = end};
    file.unwritable = parsed.kind != FILE_PRODUCER_SNAPSHOT && !file_status_allows(visit, name, status, W_OK);
    ARRAY_PUSH(visit->files, file);
}

static void note_unpadded(struct visit *visit, const char *name, int64_t offset)
{
    visit_note(visit, ANOMALY_UNPADDED_NAME, name, "%s", file_name_format(FILE_LOG, offset).text);
    if (visit->unpadded.count < MAX_SEGMENT_FILES)
        ARRAY_PUSH(visit->unpadded, offset);
}

static void examine_name(struct visit *visit, const char *name, struct file_name parsed, const struct statx *status,
                         enum index_end end)
{
    if (parsed.kind == FILE_DELETED || parsed.kind == FILE_CLEANED) {
        visit->found.reclaimable_bytes += status->stx_size;
        visit->found.reclaimable_files++;
    }
    visit->has_swap |= parsed.kind == FILE_SWAP;
    visit->has_meta_file |= parsed.kind == FILE_OTHER && text_equal(name, META_FILE);

    if (file_kind_needs_offset(parsed.kind) && !parsed.has_offset)
        visit_note(visit, ANOMALY_BAD_FILE_NAME, name, "%s", strrchr(name, '.'));
    else if (parsed.kind <= FILE_PRODUCER_SNAPSHOT && parsed.canonical)
        keep_segment_file(visit, name, parsed, status, end);
    else if (parsed.kind == FILE_LOG)
        note_unpadded(visit, name, parsed.offset);
}

static bool is_link(int dir_fd, const char *name)
{
    char target;
    return readlinkat(dir_fd, name, &target, 1) >= 0;
}

static void examine_file(struct visit *visit, const struct dirent64 *entry, struct small_files *small)
{
    const char *name = entry->d_name;
    struct file_name parsed = file_name_parse(name);
    struct small_file *seen = parsed.kind != FILE_OTHER         ? NULL
                              : text_equal(name, TOPIC_ID_FILE) ? &small->topic_id
                              : text_equal(name, EPOCHS_FILE)   ? &small->epochs
                                                                : NULL;
    if (seen)
        seen->is_there = true;

    struct statx status = {0};
    bool will_be_read = seen || (parsed.kind == FILE_TIME_INDEX && !scan_is_late(visit->scan));
    cleanup(close_fd) int fd = will_be_read ? open_first(visit, entry) : -1;
    unsigned more = seen ? STATX_FOR_DIGEST : 0;
    int r = fd >= 0 ? file_status_get(fd, "", more, &status) : file_status_get(visit->fd, name, more, &status);
    if (r == 0)
        r = require_regular(status.stx_mode);
    bool is_no_file = r == -EISDIR || r == -ERROR_IS_FIFO || r == -ERROR_IS_DEVICE || r == -ELOOP || r == -ENOTDIR;

    bool is_of_segment = parsed.kind <= FILE_TXN_INDEX && parsed.canonical;

    /* Kafka passes over what is not a regular file, unless it opens that name by itself. */
    if (is_no_file && is_of_segment)
        visit_note(visit, ANOMALY_NOT_A_FILE, name, "%s", error_text(-r));
    else if (r == -ENOENT && is_of_segment && is_link(visit->fd, name))
        visit_note(visit, ANOMALY_NOT_A_FILE, name, "It is a dangling symbolic link");
    else if (r < 0 && (seen || !is_no_file))
        visit_note_error(visit, name, -r);
    if (r < 0)
        return;

    if (!file_status_allows(visit, name, &status, R_OK)) {
        visit_note_error(visit, name, EACCES);
    } else if (seen && !seen->is_readable) {
        *seen = (struct small_file){true, true, status.stx_size, fd};
        small->digest += file_status_digest(&status);
        fd = -1;
    }
    examine_name(visit, name, parsed, &status, peek_at_end(fd, status.stx_size));
}

/* Not readdir(), which costs two more system calls and an allocation for each of thousands of directories. */
static int examine_files(struct visit *visit, struct small_files *small)
{
    _Alignas(struct dirent64) char entries[32768];
    for (;;) {
        ssize_t size = syscall(SYS_getdents64, visit->fd, entries, sizeof(entries));
        if (size <= 0)
            return size < 0 ? -errno : 0;

        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (entry->d_name[0] != '.' || !(text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..")))
                examine_file(visit, entry, small);
            at += entry->d_reclen;
            scan_advance(visit->scan);
        }
    }
}

static bool read_small_file(struct visit *visit, const char *name, const struct small_file *seen, size_t max_bytes,
                            struct span *out)
{
    if (!seen->is_readable)
        return false;

    int r = seen->fd >= 0 ? read_open(seen->fd, seen->size, max_bytes, &visit->text)
                          : read_bounded(visit->fd, name, max_bytes, &visit->text);
    if (r < 0)
        visit_note_read_error(visit, name, -r, max_bytes);
    else
        *out = (struct span){visit->text.data, visit->text.size};
    return r == 0;
}

static void examine_epochs(struct visit *visit, const struct small_file *seen)
{
    struct span text;
    if (!read_small_file(visit, EPOCHS_FILE, seen, EPOCHS_MAX_BYTES, &text))
        return;

    struct text_verdict verdict = checkpoint_parse_epochs(text, &visit->epochs);
    if (verdict.damage != TEXT_SOUND)
        visit_note(visit, verdict.damage == TEXT_MALFORMED ? ANOMALY_EPOCHS_MALFORMED : ANOMALY_EPOCHS_BAD_VALUE,
                   EPOCHS_FILE, "line %u %s", verdict.line, verdict.reason);
}

/* Returns whether Kafka can go on with what it finds. */
static bool examine_topic_id(struct visit *visit, const struct small_file *seen, struct uuid *topic_id)
{
    /* A live broker writes the file some time after it has made the directory. */
    bool in_use = visit->partition.state == LOG_CURRENT || visit->partition.state == LOG_FUTURE;
    if (!seen->is_there && in_use && !visit->is_metadata && !visit->scan->live) {
        struct stake stake = visit->partition.state == LOG_CURRENT ? visit_whole_log(visit) : (struct stake){0, -1, 0};
        visit_note_loss(visit, ANOMALY_TOPIC_ID_MISSING, stake, TOPIC_ID_FILE, "%s", "");
    }

    struct span text;
    if (!read_small_file(visit, TOPIC_ID_FILE, seen, TOPIC_ID_MAX_BYTES, &text))
        return !seen->is_there;

    struct partition_metadata file = {0};
    struct text_verdict verdict = partition_metadata_parse(text, &file);
    *topic_id = file.topic_id;
    if (file.version != 0)
        visit_note(visit, ANOMALY_TOPIC_ID_ODD, TOPIC_ID_FILE, "%d", file.version);
    if (verdict.damage == TEXT_SOUND && visit->is_metadata && !uuid_equal(topic_id, &metadata_topic_id))
        verdict = (struct text_verdict){TEXT_BAD_VALUE, 2, "holds another topic's id"};
    if (verdict.damage != TEXT_SOUND)
        visit_note(visit, verdict.damage == TEXT_MALFORMED ? ANOMALY_TOPIC_ID_MALFORMED : ANOMALY_TOPIC_ID_BAD_VALUE,
                   TOPIC_ID_FILE, "line %u %s", verdict.line, verdict.reason);
    return verdict.damage == TEXT_SOUND;
}

/* Its segments are read once every partition has been listed, which matters more. */
static void queue_for_reading(struct visit *visit, uint32_t index)
{
    struct recovered_log log = visit->recovered;
    log.name = xstrdup(visit->name);
    log.index = index;
    ARRAY_PUSH(visit->scan->recovered, log);
    visit->recovered = (struct recovered_log){0};
}

static void send_partition(struct visit *visit, const struct uuid *topic_id, uint64_t digest, bool loads)
{
    struct scan *scan = visit->scan;
    visit->found.partitions = visit->partition.state == LOG_CURRENT;
    visit->extent.first_epoch = visit->epochs.first;
    visit->extent.last_epoch = visit->epochs.last;
    visit->extent.last_epoch_offset = visit->epochs.last_offset;
    const struct offset_entry *noted =
        offset_table_entry(&scan->recovery_points, visit->partition.topic, visit->partition.partition);
    bool ends_as_noted = noted && visit->extent.end_is_exact && noted->offset == visit->extent.end_offset;
    union {
        struct partition_fact fact;
        char room[sizeof(struct partition_fact) + NAME_MAX + 1];
    } message = {.fact = {visit->extent, *topic_id, known_files(visit, digest), visit->partition.partition,
                          visit->partition.state == LOG_FUTURE, loads, noted != NULL, ends_as_noted,
                          (uint8_t)visit->partition.topic.size}};

    size_t header_size = offsetof(struct partition_fact, name), name_size = strlen(visit->name) + 1;
    memcpy(message.room + header_size, visit->name, name_size);

    pthread_mutex_lock(&scan->mutex);
    scan->sink->send(scan->sink, FACT_PARTITION, &message, header_size + name_size);
    if (scan->job->read_until_ms && visit->recovered.segments.count > 0)
        queue_for_reading(visit, scan->partitions_sent);
    scan->partitions_sent++;
    pthread_mutex_unlock(&scan->mutex);
}

static int open_partition(struct visit *visit, uint64_t *digest)
{
    struct statx status = {0};
    visit->fd = openat(visit->scan->dir_fd, visit->name, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    int r = visit->fd < 0 ? -errno : file_status_get(visit->fd, "", STATX_FOR_DIGEST, &status);
    if (r < 0)
        return r;

    *digest = file_status_digest(&status);
    if (!file_status_allows(visit, ".", &status, X_OK))
        return -EACCES;

    /* Kafka writes into the directory as soon as it leads or follows the partition. */
    bool in_use = visit->partition.state == LOG_CURRENT || visit->partition.state == LOG_FUTURE;
    if (in_use && !file_status_allows(visit, ".", &status, W_OK))
        visit_note(visit, ANOMALY_DENIED_DIR, "", "owner uid %u, mode %04o", status.stx_uid, status.stx_mode & 07777);
    return 0;
}

void visit_partition(struct visit *visit)
{
    cleanup(small_files_done) struct small_files small = {.topic_id.fd = -1, .epochs.fd = -1};
    struct uuid topic_id = {0};

    int r = open_partition(visit, &small.digest);
    const struct partition_fact *known = r == 0 ? known_take_over(visit, small.digest) : NULL;
    if (known) {
        send_partition(visit, &known->topic_id, known->files.digest, true);
        return;
    }

    if (r == 0)
        r = examine_files(visit, &small);
    if (r == -ENOENT)
        return;
    if (visit->has_meta_file && !small.topic_id.is_there && !small.epochs.is_there && !visit->is_metadata)
        visit_note(visit, ANOMALY_NESTED_LOG_DIR, "", "%s", "");

    bool loads = false;
    if (r < 0) {
        visit_note_error(visit, "", -r);
    } else {
        examine_epochs(visit, &small.epochs);
        visit_segments(visit);
        loads = examine_topic_id(visit, &small.topic_id, &topic_id) && !visit_is_blocked(visit);
    }

    if (!visit->is_metadata && visit->partition.state != LOG_DELETE && visit->partition.state != LOG_STRAY)
        send_partition(visit, &topic_id, small.digest, loads);
}
