/* A partition's segments: which of them a start reads, and what it finds at the end of the last one. */
#include "node/probe/scan.h"

#include <kwarden/io.h>

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#define INDEX_ENTRY_BYTES 8
#define TXN_ENTRY_BYTES 34
#define TXN_LAST_OFFSET_AT 18
#define TXN_ENTRIES_READ 256

/* The files that share a base offset. */
struct segment {
    int64_t offset;
    int64_t next_offset; /* Of the next .log file, or INT64_MAX. */
    const struct segment_file *files[FILE_PRODUCER_SNAPSHOT + 1];
};

/* The base offsets at which a start treats segments differently. */
struct bounds {
    int64_t active;
    int64_t first_recovered; /* INT64_MAX if none is. */
    int64_t first_replayed;  /* From here on, segments are read to rebuild the producers' state. */
};

static int compare_files(const void *left, const void *right)
{
    const struct segment_file *a = left, *b = right;
    return a->offset != b->offset ? COMPARE(a->offset, b->offset) : COMPARE(a->kind, b->kind);
}

static bool next_segment(const struct visit *visit, size_t *at, struct segment *out)
{
    if (*at == visit->files.count)
        return false;

    *out = (struct segment){.offset = visit->files.items[*at].offset, .next_offset = INT64_MAX};
    for (; *at < visit->files.count && visit->files.items[*at].offset == out->offset; ++*at)
        out->files[visit->files.items[*at].kind] = &visit->files.items[*at];
    for (size_t i = *at; out->files[FILE_LOG] && i < visit->files.count && out->next_offset == INT64_MAX; i++)
        if (visit->files.items[i].kind == FILE_LOG)
            out->next_offset = visit->files.items[i].offset;
    return true;
}

/* The greatest offset of a file of that kind that is not above `limit`, or 0. */
static int64_t floor_offset(const struct visit *visit, enum file_kind kind, int64_t limit)
{
    for (size_t i = visit->files.count; i > 0; i--)
        if (visit->files.items[i - 1].kind == kind && visit->files.items[i - 1].offset <= limit)
            return visit->files.items[i - 1].offset;
    return 0;
}

static int64_t checkpointed(const struct visit *visit, const struct offset_table *table)
{
    return offset_table_find(table, visit->partition.topic, visit->partition.partition);
}

static bool is_served(const struct visit *visit)
{
    return visit->partition.state == LOG_CURRENT && !visit->is_metadata;
}

/* Kafka flushes a segment as it rolls it, so without a recovery point only the newest ones are in doubt. */
static int64_t flushed_offset(const struct visit *visit)
{
    const struct offset_entry *entry =
        offset_table_entry(&visit->scan->recovery_points, visit->partition.topic, visit->partition.partition);
    if (entry && !visit->scan->lacks_recovery_points)
        return entry->offset;

    /* A file that does not list the partition may be older than it, and a segment may just have rolled. */
    int64_t active = floor_offset(visit, FILE_LOG, INT64_MAX);
    return visit->scan->lacks_recovery_points ? active : floor_offset(visit, FILE_LOG, active - 1);
}

/*
 * A follower that is killed as it truncates its log leaves a recovery point beyond the end, but it cuts no committed
 * record. Those below the start had been purged.
 */
static int64_t least_end_offset(const struct visit *visit)
{
    int64_t end = flushed_offset(visit);
    if (visit->scan->clean)
        return end;

    end = MIN(end, checkpointed(visit, &visit->scan->high_watermarks));
    return end > checkpointed(visit, &visit->scan->log_starts) ? end : 0;
}

static struct bounds find_bounds(const struct visit *visit)
{
    struct bounds bounds = {floor_offset(visit, FILE_LOG, INT64_MAX), INT64_MAX, INT64_MAX};
    if (visit->is_metadata) {
        bounds.first_recovered = bounds.first_replayed = 0;
    } else if (!visit->scan->clean && !visit->scan->live && visit->partition.state != LOG_DELETE) {
        bounds.first_recovered = floor_offset(visit, FILE_LOG, checkpointed(visit, &visit->scan->recovery_points));
        int64_t snapshot = floor_offset(visit, FILE_PRODUCER_SNAPSHOT, bounds.first_recovered);
        bounds.first_replayed = floor_offset(visit, FILE_LOG, snapshot);
    }
    return bounds;
}

/* Reads part of one of a segment's files. Returns false, having noted why, if not all of it is there. */
static bool read_part(struct visit *visit, const struct segment_file *file, uint64_t position, void *data, size_t size)
{
    struct file_name_text name = file_name_format(file->kind, file->offset);
    cleanup(close_fd) int fd = open_seen(visit->fd, name.text);
    ssize_t n = fd < 0 ? fd : read_at(fd, data, size, (off_t)position);

    /* The listing has already noted a file that may not be read. */
    if (n < 0 && n != -EACCES)
        visit_note_error(visit, name.text, (int)-n);
    return n >= 0 && (size_t)n == size;
}

static void examine_access(struct visit *visit, const struct segment *segment, bool indexes_opened)
{
    for (enum file_kind kind = FILE_LOG; kind <= FILE_TXN_INDEX; kind++) {
        if (!segment->files[kind] || !segment->files[kind]->unwritable)
            continue;

        struct file_name_text name = file_name_format(kind, segment->offset);
        if (kind == FILE_LOG || kind == FILE_TXN_INDEX || indexes_opened)
            visit_note_error(visit, name.text, EACCES);
        else
            visit_note(visit, ANOMALY_DENIED_LATER, name.text, "%s", "");
    }
}

static void examine_txn_index(struct visit *visit, const struct segment_file *file)
{
    char entries[TXN_ENTRIES_READ][TXN_ENTRY_BYTES];
    size_t count = MIN(file->size / TXN_ENTRY_BYTES, TXN_ENTRIES_READ);
    if (count == 0 || !read_part(visit, file, 0, entries, count * TXN_ENTRY_BYTES))
        return;

    for (size_t i = 0; i < count; i++) {
        int16_t version = (int16_t)big_endian16(entries[i]);
        if (version != 0)
            visit_note(visit, version > UINT8_MAX ? ANOMALY_TXN_INDEX_DAMAGED : ANOMALY_TXN_INDEX_ODD,
                       file_name_format(FILE_TXN_INDEX, file->offset).text, "entry %zu claims to be of version %d",
                       i + 1, version);

        /* Kafka rebuilds an index whose entry ends before the segment starts, and reads no further. */
        if (version != 0 || (int64_t)big_endian64(entries[i] + TXN_LAST_OFFSET_AT) < file->offset)
            return;
    }
}

static struct stake stake_of(const struct visit *visit, const struct segment *segment)
{
    int64_t end = segment->next_offset;
    if (end == INT64_MAX)
        end = visit->extent.end_is_exact ? visit->extent.end_offset : 0;
    return (struct stake){segment->offset, end - 1, segment->files[FILE_LOG]->size};
}

/* A producer may really stamp its records with 0, and the one entry of the index is then all zeros. */
static bool starts_in_1970(struct visit *visit, const struct segment *segment)
{
    char header[BATCH_HEADER_BYTES];
    if (!read_part(visit, segment->files[FILE_LOG], 0, header, sizeof(header)))
        return false;
    return big_endian64(header + (header[BATCH_MAGIC_AT] < 2 ? LEGACY_TIMESTAMP_AT : BATCH_MAX_TIMESTAMP_AT)) == 0;
}

/*
 * Retention begins with the oldest segment. An entry stands for 4 KiB of log, so an index with ten times its share has
 * probably kept the padding of an active one.
 */
static bool is_urgent(const struct visit *visit, const struct segment *segment)
{
    const struct segment_file *file = segment->files[FILE_TIME_INDEX];
    uint32_t entries = file->size / TIME_INDEX_ENTRY_BYTES;
    return segment->offset == visit->extent.start_offset || file->end == END_HAS_NO_TIME || file->size >= (1U << 20) ||
           (entries > 8 && entries > segment->files[FILE_LOG]->size / 400);
}

/* Retention takes a segment's age from the last entry. */
static void examine_time_index(struct visit *visit, const struct segment *segment)
{
    static const char zeros[TIME_INDEX_ENTRY_BYTES];
    char last[TIME_INDEX_ENTRY_BYTES];
    const struct segment_file *file = segment->files[FILE_TIME_INDEX];
    uint32_t entries = file ? file->size / TIME_INDEX_ENTRY_BYTES : 0;
    if (entries == 0 || file->end == END_HAS_TIME || segment->files[FILE_LOG]->size == 0)
        return;

    if (scan_is_late(visit->scan) && !is_urgent(visit, segment)) {
        visit->found.unread_time_indexes++;
        return;
    }
    if (!read_part(visit, file, (uint64_t)(entries - 1) * sizeof(last), last, sizeof(last)) ||
        memcmp(last, zeros, sizeof(last)) != 0 || (entries == 1 && starts_in_1970(visit, segment)))
        return;

    visit_note_loss(visit, ANOMALY_TIME_INDEX_PADDED, stake_of(visit, segment),
                    file_name_format(FILE_TIME_INDEX, file->offset).text, "%s", "");
}

/* Returns the status that ended the walk, or a negative errno. */
static int walk_to_end(struct batch_file *file, uint64_t position, int64_t *end_offset)
{
    struct batch batch;
    int status;
    file->position = position;
    while ((status = batch_file_next(file, &batch)) == BATCH_COMPLETE)
        *end_offset = (int64_t)((uint64_t)batch.last_offset + 1);
    return status;
}

static bool last_indexed_position(struct visit *visit, const struct segment_file *index, uint32_t *out)
{
    char entry[INDEX_ENTRY_BYTES] = {0};
    uint32_t entries = index ? index->size / INDEX_ENTRY_BYTES : 0;
    if (entries > 0 && !read_part(visit, index, (uint64_t)(entries - 1) * sizeof(entry), entry, sizeof(entry)))
        return false;

    *out = big_endian32(entry + 4);
    return true;
}

static void note_tail(struct visit *visit, const struct segment *segment, int status, bool index_misleads)
{
    const struct batch_file *file = &visit->batches;
    struct file_name_text name = file_name_format(FILE_LOG, segment->offset);
    int64_t end = visit->extent.end_offset, flushed = checkpointed(visit, &visit->scan->recovery_points);
    if (status == BATCH_CORRUPT)
        visit_note(visit, ANOMALY_TAIL_CORRUPT, name.text, "at byte %" PRIu64 " of %" PRIu64, file->position,
                   file->size);
    if (!is_served(visit))
        return;

    if (status == BATCH_TORN)
        visit_note_loss(visit, ANOMALY_TAIL_TORN, (struct stake){end, -1, 0}, name.text,
                        "at byte %" PRIu64 " of %" PRIu64, file->position, file->size);
    if (status == BATCH_END && index_misleads)
        visit_note_loss(visit, ANOMALY_INDEX_DAMAGED, stake_of(visit, segment),
                        file_name_format(FILE_INDEX, segment->offset).text, "%s", "");

    /* A clean stop flushes the whole log, and then writes its end down. */
    if (status == BATCH_END && end < flushed)
        visit_note_loss(visit, ANOMALY_END_GONE, (struct stake){end, flushed - 1, 0}, "", "%s", "");
}

/*
 * DeleteRecords moves a log's start at once, and flushes none of its records, so a power cut can take the end to below
 * it. Kafka moves the start only up to the high watermark, and cuts the leader epochs to it. Either is its witness.
 */
static bool start_was_moved_by_kafka(const struct visit *visit, int64_t start)
{
    return !visit->scan->clean &&
           (checkpointed(visit, &visit->scan->high_watermarks) >= start || visit->epochs.first_offset >= start);
}

/* Does what Kafka does to find the end of a log: it walks the batch headers from the last index entry on. */
static void examine_tail(struct visit *visit, const struct segment *segment, bool recovered)
{
    const struct segment_file *log = segment->files[FILE_LOG];
    int64_t end = segment->offset;
    int64_t start = checkpointed(visit, &visit->scan->log_starts);
    uint32_t position = 0;
    if ((recovered && (start <= end || start_was_moved_by_kafka(visit, start))) ||
        (!recovered && !last_indexed_position(visit, segment->files[FILE_INDEX], &position)))
        return;

    struct file_name_text name = file_name_format(FILE_LOG, segment->offset);
    int status = BATCH_END;
    bool index_misleads = position > 0 && position >= log->size;
    if (log->size > 0) {
        cleanup(close_fd) int fd = open_seen(visit->fd, name.text);
        batch_file_start(&visit->batches, fd, log->size, &visit->scan->progress);
        status = fd < 0 ? fd : walk_to_end(&visit->batches, position, &end);

        /* If the very first step fails, only a walk from the start tells a bad index from a bad log. */
        index_misleads |= status > BATCH_END && position > 0 && visit->batches.position == position;
        if (status >= 0 && index_misleads)
            status = walk_to_end(&visit->batches, 0, &end);
    }

    if (status < 0) {
        visit_note_error(visit, name.text, -status);
        return;
    }

    visit->extent.end_offset = end;
    visit->extent.end_is_exact = true;
    if (!recovered)
        note_tail(visit, segment, status, index_misleads);
    if (start > end && is_served(visit) && !start_was_moved_by_kafka(visit, start))
        visit_note_loss(visit, ANOMALY_START_BEYOND_END, visit_whole_log(visit), "", "%" PRId64, start);
}

/* Kafka makes an empty segment under the padded name, and looks there for every offset from its own on. */
static void examine_phantoms(struct visit *visit, const struct segment *segment)
{
    struct stake stake = stake_of(visit, segment);
    for (size_t i = 0; i < visit->unpadded.count; i++) {
        int64_t offset = visit->unpadded.items[i];
        if (offset > segment->offset && (offset <= stake.last_offset || stake.last_offset < stake.first_offset))
            visit_note_loss(visit, ANOMALY_PHANTOM_SEGMENT, (struct stake){offset, stake.last_offset, stake.bytes}, "",
                            "%" PRId64, offset);
    }
}

static void count_segment(struct visit *visit, const struct segment *segment, bool read_at_start)
{
    uint32_t size = segment->files[FILE_LOG]->size;
    if (visit->is_metadata) {
        visit->found.metadata_segments++;
        visit->found.metadata_bytes += size;
        return;
    }

    if (visit->found.segments++ == 0)
        visit->extent.start_offset = segment->offset;
    visit->extent.end_offset = segment->offset;
    visit->extent.bytes += size;
    visit->active_bytes = size;
    visit->found.txn_indexes += segment->files[FILE_TXN_INDEX] != NULL;
    visit->found.recovery_bytes += read_at_start ? size : 0;
    if (visit->partition.state == LOG_DELETE) {
        visit->found.reclaimable_bytes += size;
        for (enum file_kind kind = 0; kind <= FILE_TXN_INDEX; kind++)
            visit->found.reclaimable_files += segment->files[kind] != NULL;
    }
}

/* The cure for each of these has Kafka recover the segment. */
static uint64_t count_flaws_of_segments(const struct visit *visit)
{
    static const enum anomaly_kind kinds[] = {ANOMALY_TXN_INDEX_DAMAGED, ANOMALY_TXN_INDEX_ODD,
                                              ANOMALY_TAIL_CORRUPT,      ANOMALY_TAIL_TORN,
                                              ANOMALY_INDEX_DAMAGED,     ANOMALY_TIME_INDEX_PADDED};
    uint64_t count = 0;
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
        count += visit->found.anomalies[SCOPE_DATA][kinds[i]];
    return count;
}

static void examine_segment(struct visit *visit, const struct segment *segment, const struct bounds *bounds)
{
    const struct segment_file *log = segment->files[FILE_LOG];
    bool active = segment->offset == bounds->active && visit->partition.state != LOG_DELETE;

    /* A live broker has segments that are not whole yet. So has a swap, but the cleaner leaves the newest ones alone.
     */
    bool may_be_swapped = visit->has_swap && segment->offset < MIN(bounds->active, bounds->first_recovered);
    bool settled = !visit->scan->live && !may_be_swapped;
    bool lacks_index = settled && !visit->has_swap && !segment->files[FILE_INDEX];
    bool recovered = lacks_index || segment->offset >= bounds->first_recovered;
    uint64_t earlier_flaws = count_flaws_of_segments(visit);

    count_segment(visit, segment, lacks_index || segment->offset >= bounds->first_replayed);
    examine_access(visit, segment, active || recovered);
    if (log->size > INT32_MAX) {
        visit_note(visit, ANOMALY_SEGMENT_TOO_LARGE, file_name_format(FILE_LOG, segment->offset).text, "%s", "");
        return;
    }
    if (segment->files[FILE_TXN_INDEX] && !lacks_index && !visit->has_swap)
        examine_txn_index(visit, segment->files[FILE_TXN_INDEX]);
    if (!settled || visit->is_metadata || visit->partition.state == LOG_DELETE)
        return;

    /* An index is made when it is first written to, so an empty segment need not have one. */
    if (lacks_index && segment->offset < bounds->first_recovered && log->size > 0 && !visit_is_blocked(visit))
        visit_note(visit, ANOMALY_INDEX_MISSING, file_name_format(FILE_INDEX, segment->offset).text, "%s", "");
    if (active && !visit_is_blocked(visit))
        examine_tail(visit, segment, recovered);
    if (!is_served(visit) || visit_is_blocked(visit))
        return;

    /* Recovery first deletes the snapshots that lie beyond the segment's start, and so can use their room again. */
    if (active && recovered && log->size > 0)
        visit->found.new_snapshots = floor_offset(visit, FILE_PRODUCER_SNAPSHOT, INT64_MAX) <= segment->offset;

    examine_phantoms(visit, segment);
    if (!recovered)
        examine_time_index(visit, segment);
    if (recovered || (visit->scan->job->is_for_cures && count_flaws_of_segments(visit) > earlier_flaws))
        ARRAY_PUSH(visit->recovered.segments,
                   (struct recovered_segment){segment->offset, segment->next_offset, log->size, lacks_index,
                                              segment->offset >= bounds->first_recovered});
}

/* Kafka never leaves a partition without a segment. One that it stopped on with no record has lost none. */
static void examine_empty_partition(struct visit *visit)
{
    const struct scan *scan = visit->scan;
    const struct offset_entry *flushed =
        offset_table_entry(&scan->recovery_points, visit->partition.topic, visit->partition.partition);
    if (scan->live || visit->has_swap || !is_served(visit) || visit_is_blocked(visit))
        return;

    visit->extent.end_is_exact = true;
    if (flushed && (flushed->offset > 0 || !scan->clean))
        visit_note_loss(visit, ANOMALY_END_GONE, (struct stake){0, flushed->offset - 1, 0}, "", "It has no segment");
}

void visit_segments(struct visit *visit)
{
    array_sort(visit->files.items, visit->files.count, sizeof(struct segment_file), compare_files);
    struct bounds bounds = find_bounds(visit);
    visit->found.open_logs = visit->partition.state != LOG_DELETE;

    struct segment segment;
    for (size_t at = 0; next_segment(visit, &at, &segment); scan_advance(visit->scan))
        if (segment.files[FILE_LOG])
            examine_segment(visit, &segment, &bounds);

    if (visit->found.segments == 0)
        examine_empty_partition(visit);
    visit->found.recovered_logs = visit->recovered.segments.count > 0;
    if (visit->found.recovered_logs) {
        visit->recovered.flushed_offset = flushed_offset(visit);
        visit->recovered.least_end_offset = least_end_offset(visit);
    }
}
