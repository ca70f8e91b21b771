#include "verify/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

struct prediction {
    const struct log *log;
    struct damage_fact by_fate[FATE_COUNT];
    int64_t end_offset;
};

struct log_file_name log_file_name(const struct log_file *file, enum file_kind kind)
{
    struct log_file_name name;
    if (file->is_snapshot)
        snprintf(name.text, sizeof(name.text), "%020" PRId64 "-%010d.checkpoint", file->offset, file->epoch);
    else
        TEXT_COPY(name.text, file_name_format(kind, file->offset).text);
    return name;
}

static int64_t after(int64_t offset)
{
    return offset == INT64_MAX ? offset : offset + 1;
}

bool walk_is_flawed(const struct walk *walk)
{
    return walk->cut.flaw || walk->hidden.flaw || walk->bad_index != FILE_LOG;
}

bool log_ends_with(const struct log *log, const struct log_file *file)
{
    return (size_t)(file - log->files.items) + 1 == log->segment_count;
}

/* Only in a preallocated file can half a batch have its whole length, and it is then not yet committed. */
bool log_is_growing(const struct log *log, const struct log_file *file)
{
    const struct walk *walk = &file->walk;
    bool is_committed = walk->cut.flaw == FLAW_CHECKSUM && after(walk->cut.last_good_offset) < log->high_watermark;
    return log->is_live && log_ends_with(log, file) && !walk->has_sound_batch_after_cut && !walk->hidden.flaw &&
           !is_committed;
}

/* Returns the fact if this is the first file with that fate. */
static struct damage_fact *note(struct prediction *prediction, enum fate fate, const struct log_file *file,
                                struct spot spot)
{
    struct damage_fact *damage = &prediction->by_fate[fate];
    if (damage->flaw) {
        damage->others++;
        return NULL;
    }

    *damage = (struct damage_fact){.fate = fate,
                                   .flaw = spot.flaw,
                                   .byte = spot.byte,
                                   .file_size = file->walk.size,
                                   .last_good_offset = spot.last_good_offset,
                                   .last_lost_offset = file->walk.last_offset,
                                   .high_watermark = prediction->log->high_watermark};
    TEXT_COPY(damage->partition, prediction->log->name);
    TEXT_COPY(
        damage->file,
        log_file_name(file, fate == FATE_INDEX || fate == FATE_UNREADABLE ? file->walk.bad_index : FILE_LOG).text);
    return damage;
}

/* With log.preallocate an open segment ends in zeros. Those are a loss only where records are known to have been. */
static bool ends_in_harmless_zeros(const struct log *log, const struct walk *walk)
{
    return walk->cut.flaw == FLAW_ZEROS && after(walk->cut.last_good_offset) >= log->high_watermark;
}

static void cut_log(struct prediction *prediction, size_t index)
{
    const struct log *log = prediction->log;
    const struct log_file *file = &log->files.items[index], *last = &log->files.items[log->segment_count - 1];
    const struct walk *walk = &file->walk;
    int64_t last_kept = walk->breaks_indexing ? file->offset - 1 : walk->cut.last_good_offset;
    int64_t last_lost = MAX(walk->last_offset, last->was_read ? last->walk.last_offset : last->offset - 1);
    prediction->end_offset = after(last_kept);
    if (!walk->breaks_indexing && last_lost <= last_kept && ends_in_harmless_zeros(log, walk))
        return;

    bool is_tail = !walk->breaks_indexing && !walk->has_sound_batch_after_cut && last_lost <= last_kept;
    struct damage_fact *damage = note(prediction, is_tail ? FATE_TAIL_CUT : FATE_DROPPED, file,
                                      walk->breaks_indexing ? walk->hidden : walk->cut);
    damage->last_good_offset = last_kept;
    damage->last_lost_offset = last_lost;
    damage->later_segments = (uint32_t)(last - file);
    damage->empties_segment = walk->breaks_indexing;
}

/* A padded time index and the last segment's index can cost records, so either takes the place of a milder one. */
static void note_index(struct prediction *prediction, const struct log_file *file)
{
    const struct walk *walk = &file->walk;
    struct spot spot = {walk->index_ends_in_zeros ? FLAW_INDEX_ZEROS : FLAW_INDEX_ENTRY, walk->bad_index_byte,
                        walk->last_offset};
    if (walk->index_error) {
        struct damage_fact *failure = note(prediction, FATE_UNREADABLE, file, spot);
        if (failure)
            failure->error = walk->index_error;
        return;
    }

    struct damage_fact *named = &prediction->by_fate[FATE_INDEX];
    uint32_t others = named->flaw ? named->others + 1 : 0;
    if (named->flaw == FLAW_INDEX_ENTRY && (walk->index_ends_in_zeros || log_ends_with(prediction->log, file)))
        named->flaw = FLAW_NONE;
    note(prediction, FATE_INDEX, file, spot);
    named->others = others;
}

static void follow_unrecovered(struct prediction *prediction, const struct log_file *file)
{
    const struct log *log = prediction->log;
    const struct walk *walk = &file->walk;
    struct spot spot = walk->is_short ? (struct spot){FLAW_SHORT, walk->size, walk->last_offset} : walk->cut;
    bool ends_badly = false;
    if (log_ends_with(log, file) && !log->is_live && walk_is_flawed(walk)) {
        prediction->end_offset = walk->unrecovered_end;
        ends_badly = walk->unrecovered_end <= walk->last_offset ||
                     (spot.flaw != FLAW_CHECKSUM && !walk->has_sound_batch_after_cut);
    }

    if (spot.flaw && ends_badly)
        note(prediction, FATE_BAD_END, file, spot);
    else if (spot.flaw && !walk->hidden.flaw && !log_is_growing(log, file))
        note(prediction, FATE_SERVED, file, spot);

    /* A follower that truncates its log makes an old segment the active one, whose indexes have room to spare. */
    if (walk->bad_index != FILE_LOG && !walk->is_short && !(walk->index_ends_in_zeros && log->is_live))
        note_index(prediction, file);
}

/* Returns whether later segments survive it. */
static bool follow_segment(struct prediction *prediction, size_t index)
{
    const struct log *log = prediction->log;
    const struct log_file *file = &log->files.items[index];
    const struct walk *walk = &file->walk;
    bool is_last = log_ends_with(log, file), is_recovered = !log->is_live && (file->is_recovered || !file->has_index);
    prediction->end_offset = after(walk->last_offset);

    if (is_recovered && (walk->overflows || (walk->breaks_indexing && !file->has_index))) {
        note(prediction, FATE_UNCERTAIN, file, walk->hidden);
        prediction->end_offset = NOT_KNOWN;
        return false;
    }
    if (is_recovered && walk->breaks_indexing) {
        cut_log(prediction, index);
        return false;
    }
    if (walk->hidden.flaw)
        note(prediction, FATE_SERVED, file, walk->hidden);
    else if (!is_last && !walk->cut.flaw && walk->last_offset >= file[1].offset && !log->is_live)
        note(prediction, FATE_SERVED, file, (struct spot){FLAW_ORDER, walk->last_byte, file[1].offset - 1});

    bool survives = true;
    if (!is_recovered) {
        follow_unrecovered(prediction, file);
    } else if (walk->cut.flaw && !file->has_index && !is_last) {
        struct damage_fact *damage = note(prediction, FATE_CUT_ALONE, file, walk->cut);
        if (damage)
            damage->last_lost_offset = file[1].offset - 1;
    } else if (walk->cut.flaw) {
        cut_log(prediction, index);
        survives = false;
    }
    if (is_recovered && walk->ends_below_index && (is_last || !survives))
        prediction->end_offset = NOT_KNOWN;
    return survives;
}

void log_predict(const struct log *log, struct fact_sink *sink)
{
    struct prediction prediction = {.log = log, .end_offset = NOT_KNOWN};
    bool is_certain = true;
    for (size_t i = 0; i < log->segment_count; i++) {
        const struct log_file *file = &log->files.items[i];
        prediction.end_offset = NOT_KNOWN;
        is_certain &= !(file->walk.error && (file->is_recovered || !file->has_index));
        if (file->was_read && !file->walk.error && !follow_segment(&prediction, i))
            break;
    }
    for (size_t i = log->segment_count; i < log->files.count; i++) {
        const struct log_file *file = &log->files.items[i];
        if (file->was_read && !file->walk.error && file->walk.cut.flaw)
            note(&prediction, i + 1 == log->files.count ? FATE_SNAPSHOT : FATE_OLD_SNAPSHOT, file, file->walk.cut);
    }

    /* Kafka drops a log that ends before its recorded start, and begins anew there. */
    bool is_emptied = prediction.end_offset != NOT_KNOWN && prediction.end_offset < log->start_offset;
    for (struct damage_fact *damage = prediction.by_fate; damage < prediction.by_fate + FATE_COUNT; damage++) {
        damage->empties_log = is_emptied;
        damage->log_end_offset = !is_certain || log->is_live ? NOT_KNOWN
                                 : is_emptied                ? log->start_offset
                                                             : prediction.end_offset;
        if (damage->flaw)
            FACT_SEND(sink, FACT_DAMAGE, damage);
    }
}
