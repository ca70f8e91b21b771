/* Reads the segments that Kafka will recover, as it will, to learn where it cuts them and what goes with that. */
#include "node/probe/scan.h"
#include "verify/probe/walk.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <inttypes.h>

struct reading_log {
    struct visit *visit;
    struct reader *reader;
    const struct recovered_log *log;
    size_t at; /* The segment in hand. */
};

static uint64_t bytes_from(const struct recovered_log *log, size_t first)
{
    uint64_t bytes = 0;
    for (size_t i = first; i < log->segments.count; i++)
        bytes += log->segments.items[i].size;
    return bytes;
}

static void note_unread(const struct reading_log *reading, int error)
{
    struct visit *visit = reading->visit;
    if (error != ETIME)
        visit_note_error(visit, file_name_format(FILE_LOG, reading->log->segments.items[reading->at].offset).text,
                         error);
    visit->found.unread_logs = 1;
    visit->found.unread_bytes = bytes_from(reading->log, reading->at);
}

/* Returns whether the segment's damage costs anything. */
static bool note_cut(const struct reading_log *reading, const struct walk *walk)
{
    struct visit *visit = reading->visit;
    const struct recovered_log *log = reading->log;
    const struct recovered_segment *segment = &log->segments.items[reading->at];
    struct file_name_text name = file_name_format(FILE_LOG, segment->offset);

    /* A segment without an index is cut by itself, as it is loaded, and the later ones then stay. */
    bool takes_later_segments = segment->is_unflushed && !segment->lacks_index;

    /* An offset that goes back where an index entry is due makes Kafka give the whole segment up. */
    struct cut cut = {segment->offset, walk->breaks_indexing ? 0 : walk->cut.byte, walk->size, segment->is_unflushed,
                      takes_later_segments || segment->next_offset == INT64_MAX};
    int64_t first_lost = walk->breaks_indexing ? segment->offset : walk->cut.last_good_offset + 1;
    struct search search = walk_search_from(reading->reader, segment->offset, cut.byte, first_lost - 1);
    if (search.is_at_sound_batch || walk_next_sound(reading->reader, &search))
        cut.next_sound_byte = search.batch.byte;
    if (reading->reader->error) {
        note_unread(reading, reading->reader->error);
        return true;
    }

    uint64_t later_bytes = takes_later_segments ? bytes_from(log, reading->at + 1) : 0;
    struct stake stake = {first_lost, later_bytes ? -1 : walk->last_offset, walk->size - cut.byte + later_bytes};
    bool has_sound_records = cut.next_sound_byte < walk->size || later_bytes > 0;
    bool was_flushed = first_lost < log->flushed_offset || (visit->scan->clean && has_sound_records);

    /* Without sound records behind it, this is a torn end. It matters only if the last log had reached further. */
    if (!has_sound_records && was_flushed && segment->next_offset == INT64_MAX)
        visit_note_loss(visit, ANOMALY_END_GONE, (struct stake){first_lost, log->flushed_offset - 1, 0}, "", "%s", "");

    /* This costs no sound record. But a cure that has Kafka recover the segment must own up to the gap it leaves. */
    bool is_for_cure = visit->scan->job->is_for_cures && !segment->is_unflushed;
    if (!has_sound_records && !(is_for_cure && was_flushed && first_lost < segment->next_offset && !cut.ends_log))
        return false;

    const char *why = segment->lacks_index ? "it has no .index" : "its indexes have to be rebuilt";
    struct anomaly_fact *example =
        visit_note_loss(visit, was_flushed ? ANOMALY_FLUSHED_CUT : ANOMALY_UNFLUSHED_CUT, stake, name.text, "%s",
                        segment->is_unflushed ? "the last stop was not clean" : why);
    if (example)
        example->cut = cut;
    return true;
}

static struct walk walk_file(const struct reading_log *reading, struct indexes *indexes, int *fd)
{
    cleanup(pool_done) struct pool pool = {0};
    int64_t offset = reading->log->segments.items[reading->at].offset;
    uint64_t size = 0;
    *fd = open_with_size(reading->visit->scan->dir_fd,
                         path_join(&pool, reading->log->name, file_name_format(FILE_LOG, offset).text), &size);
    if (*fd < 0)
        return (struct walk){.error = -*fd};

    reader_start(reading->reader, *fd, size);
    indexes_start(indexes, offset, -ENOENT, -ENOENT);
    return walk_segment(reading->reader, offset, indexes);
}

void visit_recovery(struct visit *visit, struct reader *reader, const struct recovered_log *log)
{
    cleanup(free_pointer) struct indexes *indexes = xcalloc(1, sizeof(*indexes));
    for (struct reading_log reading = {visit, reader, log, 0}; reading.at < log->segments.count; reading.at++) {
        const struct recovered_segment *segment = &log->segments.items[reading.at];
        cleanup(close_fd) int fd = -1;
        struct walk walk = walk_file(&reading, indexes, &fd);

        /* The time may also run out behind a flaw, in the search for sound batches. */
        if (walk.error) {
            note_unread(&reading, walk.error);
            return;
        }

        bool is_cut = walk.cut.flaw || walk.breaks_indexing;
        if (segment->next_offset == INT64_MAX) {
            struct partition_end_fact end = {log->index, walk.last_offset + (walk.last_offset < INT64_MAX)};
            FACT_SEND(visit->scan->sink, FACT_PARTITION_END, &end);
            if (!is_cut && end.end_offset < log->least_end_offset)
                visit_note_loss(visit, ANOMALY_END_GONE, (struct stake){end.end_offset, log->least_end_offset - 1, 0},
                                "", "%s", "");
        }
        if (is_cut && note_cut(&reading, &walk) && segment->is_unflushed)
            return;
    }
}
