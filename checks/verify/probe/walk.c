#include "verify/probe/walk.h"
#include "base/crc32c.h"
#include "format/batch.h"

#include <sys/param.h>

#define LEAST_BYTES (BATCH_PREFIX_BYTES + BATCH_SMALLEST_LENGTH)
#define LEGACY_CRC_AT 12
#define LEGACY_V1_LEAST_BYTES 34
#define CONTROL_FLAG 0x20
#define NO_TIMESTAMP (-1)
#define NO_LEAP INT64_MIN

/* The default of index.interval.bytes. A topic's own value is not on the disk. */
#define INDEX_INTERVAL_BYTES 4096

/* Records can be made to look like batches, and each look costs a checksum. */
#define MOST_FALSE_STARTS 64

static bool sum_matches(struct reader *reader, uint64_t from, uint64_t to, bool is_legacy, uint32_t expected)
{
    uint32_t crc = 0;
    while (from < to) {
        const char *bytes = reader_at(reader, from, 1);
        if (!bytes)
            return false;

        size_t size = MIN(to, reader->end) - from;
        crc = is_legacy ? crc32_ieee_piece(crc, bytes, size) : crc32c(crc, bytes, size);
        from += size;
    }
    return crc == expected;
}

/* Sets the batch's size unless its frame is broken. Kafka takes a format above 2 for 2, and any below for 1 or 0. */
static inline enum flaw read_batch(struct reader *reader, uint64_t byte, struct batch_mark *out)
{
    uint64_t left = reader->size - byte;
    const char *header = left > BATCH_MAGIC_AT + 1 ? reader_at(reader, byte, MIN(left, BATCH_HEADER_BYTES)) : NULL;
    int32_t length = header ? (int32_t)big_endian32(header + BATCH_LENGTH_AT) : 0;
    out->size = 0;
    if (!header || length < BATCH_SMALLEST_LENGTH || BATCH_PREFIX_BYTES + (uint64_t)length > left)
        return header && length < BATCH_SMALLEST_LENGTH ? FLAW_LENGTH : FLAW_TORN;

    uint64_t size = BATCH_PREFIX_BYTES + (uint64_t)length, offset = big_endian64(header);
    *out = (struct batch_mark){
        byte, size, (int64_t)offset, (int64_t)offset, NO_TIMESTAMP, (signed char)header[BATCH_MAGIC_AT]};
    if (out->magic < 2) {
        if (out->magic == 1 && size >= LEGACY_V1_LEAST_BYTES)
            out->max_timestamp = (int64_t)big_endian64(header + LEGACY_TIMESTAMP_AT);
        return sum_matches(reader, byte + BATCH_MAGIC_AT, byte + size, true, big_endian32(header + LEGACY_CRC_AT))
                   ? FLAW_NONE
                   : FLAW_CHECKSUM;
    }
    if (size < BATCH_HEADER_BYTES)
        return FLAW_LENGTH;

    out->last_offset =
        (int64_t)(offset + (uint64_t)(int64_t)(int32_t)big_endian32(header + BATCH_LAST_OFFSET_DELTA_AT));
    out->max_timestamp = (int64_t)big_endian64(header + BATCH_MAX_TIMESTAMP_AT);
    uint32_t expected = big_endian32(header + BATCH_CRC_AT);
    bool matches = byte + size <= reader->end
                       ? crc32c(0, header + BATCH_CRC_START, size - BATCH_CRC_START) == expected
                       : sum_matches(reader, byte + BATCH_CRC_START, byte + size, false, expected);
    return matches ? FLAW_NONE : FLAW_CHECKSUM;
}

static bool fits_segment(int64_t offset, int64_t base_offset)
{
    return offset >= base_offset && (uint64_t)offset - (uint64_t)base_offset <= INT32_MAX;
}

static bool only_zeros_follow(struct reader *reader, uint64_t byte)
{
    for (const char *bytes; byte < reader->size && (bytes = reader_at(reader, byte, 1));
         byte = reader_skip_hole(reader))
        if (bytes[0] != 0 || memcmp(bytes, bytes + 1, reader->end - byte - 1) != 0)
            return false;
    return byte >= reader->size;
}

/* Where a batch with a later offset seems to start, from `byte` on, or else the end of the file. */
static uint64_t find_frame(struct reader *reader, uint64_t byte, int64_t base_offset, int64_t after_offset,
                           unsigned least_magic)
{
    for (const char *bytes; byte + LEAST_BYTES <= reader->size && (bytes = reader_at(reader, byte, LEAST_BYTES));) {
        for (; byte + LEAST_BYTES <= reader->end; byte++, bytes++) {
            unsigned magic = (unsigned char)bytes[BATCH_MAGIC_AT];
            if (magic < least_magic || magic > 2)
                continue;

            int64_t offset = (int64_t)big_endian64(bytes);
            uint64_t length = big_endian32(bytes + BATCH_LENGTH_AT);
            if (offset > after_offset && fits_segment(offset, base_offset) && length >= BATCH_SMALLEST_LENGTH &&
                byte + BATCH_PREFIX_BYTES + length <= reader->size)
                return byte;
        }
        byte = MAX(byte, MIN(reader_skip_hole(reader), reader->size) - (LEAST_BYTES - 1));
    }
    return reader->size;
}

bool walk_next_sound(struct reader *reader, struct search *search)
{
    struct batch_mark *batch = &search->batch;
    uint64_t byte = batch->byte, next = byte + batch->size;
    if (search->is_at_sound_batch && next == reader->size)
        return false;

    /* The length may be what is damaged, so it is trusted only if a sound batch follows. */
    bool is_found = batch->size > 0 && next < reader->size && read_batch(reader, next, batch) == FLAW_NONE;
    for (next = byte; !is_found; search->false_starts_left -= !is_found) {
        if (search->false_starts_left == 0 || reader->error)
            return false;
        next = find_frame(reader, next + 1, search->base_offset, search->last_offset, search->least_magic);
        if (next >= reader->size)
            return false;
        is_found = read_batch(reader, next, batch) == FLAW_NONE;
    }

    search->is_at_sound_batch = true;
    if (fits_segment(batch->last_offset, search->base_offset))
        search->last_offset = MAX(search->last_offset, batch->last_offset);
    return true;
}

struct search walk_search_from(struct reader *reader, int64_t base_offset, uint64_t byte, int64_t last_offset)
{
    struct search search = {.base_offset = base_offset, .last_offset = last_offset, .false_starts_left = UINT64_MAX};
    search.is_at_sound_batch = byte < reader->size && read_batch(reader, byte, &search.batch) == FLAW_NONE;
    search.batch.byte = byte;
    if (search.is_at_sound_batch && fits_segment(search.batch.last_offset, base_offset))
        search.last_offset = MAX(last_offset, search.batch.last_offset);
    return search;
}

/* What lies behind the cut tells a torn tail from a loss. `batch` is the one that failed. */
static void look_beyond(struct reader *reader, int64_t base_offset, struct batch_mark batch, unsigned least_magic,
                        struct walk *walk)
{
    struct search search = {base_offset, walk->last_offset, least_magic, MOST_FALSE_STARTS, batch, false};
    search.batch.byte = walk->cut.byte;
    while (walk_next_sound(reader, &search))
        walk->has_sound_batch_after_cut = true;
    walk->last_offset = search.last_offset;
}

/* Recovery builds both indexes anew, and gives the whole segment up if either refuses an entry. */
struct rebuild {
    uint64_t indexed_byte;
    int64_t indexed_offset, timed_offset, timed;
    int64_t latest, offset_of_latest;
};

static bool index_time(struct rebuild *rebuild)
{
    if (rebuild->timed > NO_TIMESTAMP && rebuild->offset_of_latest < rebuild->timed_offset)
        return false;
    if (rebuild->latest > rebuild->timed) {
        rebuild->timed = rebuild->latest;
        rebuild->timed_offset = rebuild->offset_of_latest;
    }
    return true;
}

static inline bool rebuild_with(struct rebuild *rebuild, const struct batch_mark *batch)
{
    if (batch->max_timestamp > rebuild->latest) {
        rebuild->latest = batch->max_timestamp;
        rebuild->offset_of_latest = batch->last_offset;
    }
    if (batch->byte - rebuild->indexed_byte <= INDEX_INTERVAL_BYTES)
        return true;

    bool ascends = batch->last_offset > rebuild->indexed_offset;
    rebuild->indexed_byte = batch->byte;
    rebuild->indexed_offset = batch->last_offset;
    return ascends && index_time(rebuild);
}

/* If the batch before had leapt ahead, that is the damaged one. */
static void note_hidden(const struct batch_mark *batch, int64_t base_offset, int64_t before_last, struct walk *walk)
{
    bool overflows = !fits_segment(batch->last_offset, base_offset);
    struct spot spot = {overflows          ? FLAW_OVERFLOW
                        : batch->magic > 2 ? FLAW_MAGIC
                                           : FLAW_ORDER,
                        batch->byte, walk->last_offset};
    if (spot.flaw == FLAW_ORDER && before_last != NO_LEAP && batch->base_offset > before_last + 1)
        spot = (struct spot){FLAW_ORDER, walk->last_byte, before_last};
    if (!walk->hidden.flaw)
        walk->hidden = spot;
    walk->overflows |= overflows && !walk->breaks_indexing;
}

struct walk walk_segment(struct reader *reader, int64_t base_offset, struct indexes *indexes)
{
    struct walk walk = {.size = reader->size, .last_offset = base_offset - 1, .unrecovered_end = NOT_KNOWN};
    struct rebuild rebuild = {0, INT64_MIN, 0, NO_TIMESTAMP, NO_TIMESTAMP, base_offset};
    struct batch_mark batch = {0};
    int64_t before_leap = NO_LEAP;
    uint64_t byte = 0;
    int magic = 0;
    for (; byte < walk.size && (walk.cut.flaw = read_batch(reader, byte, &batch)) == FLAW_NONE; byte += batch.size) {
        if (batch.base_offset <= walk.last_offset || batch.magic > 2 || !fits_segment(batch.last_offset, base_offset))
            note_hidden(&batch, base_offset, before_leap, &walk);
        walk.breaks_indexing |= !rebuild_with(&rebuild, &batch);
        if (byte >= indexes->next_byte || batch.last_offset >= indexes->next_offset)
            indexes_meet(indexes, &batch, rebuild.latest);

        bool leaps = walk.last_offset < INT64_MAX && batch.base_offset > walk.last_offset + 1;
        before_leap = leaps ? walk.last_offset : NO_LEAP;
        walk.last_offset = batch.last_offset;
        walk.last_byte = byte;
        magic = batch.magic;
    }
    walk.breaks_indexing = (walk.breaks_indexing || !index_time(&rebuild)) && walk.hidden.flaw;
    walk.ends_below_index = walk.last_offset < rebuild.indexed_offset;
    walk.cut.byte = byte;
    walk.cut.last_good_offset = walk.last_offset;

    if (walk.cut.flaw && batch.size == 0 && !reader->error && only_zeros_follow(reader, byte))
        walk.cut.flaw = FLAW_ZEROS;
    else if (walk.cut.flaw)
        look_beyond(reader, base_offset, batch, magic < 2 ? 0 : 2, &walk);
    else if (!walk.hidden.flaw)
        indexes_finish(indexes, rebuild.latest, &walk);
    walk.error = reader->error;
    if (walk.error)
        walk.cut.byte = reader->end;
    return walk;
}

static bool is_control(struct reader *reader, uint64_t byte)
{
    const char *header = reader_at(reader, byte, BATCH_HEADER_BYTES);
    return header && header[BATCH_ATTRIBUTES_AT + 1] & CONTROL_FLAG;
}

int64_t walk_tail(struct reader *reader, int64_t base_offset, const struct indexes *indexes)
{
    int64_t indexed_offset, last_offset = 0;
    uint64_t byte;
    bool has_reached_it = false, has_passed_it = false, has_bad_marker = false;
    if (!indexes_last_entry(indexes, &indexed_offset, &byte))
        return NOT_KNOWN;

    for (struct batch_mark batch; byte < reader->size; byte += batch.size) {
        enum flaw flaw = read_batch(reader, byte, &batch);

        /* Kafka 4 unpacks a batch of an old format to learn its first offset, and any markers if the end has moved. */
        if (reader->error || flaw == FLAW_LENGTH || (flaw == FLAW_CHECKSUM && batch.magic < 2) ||
            (flaw == FLAW_TORN && has_bad_marker))
            return NOT_KNOWN;
        if (flaw == FLAW_TORN)
            break;
        has_bad_marker |= flaw == FLAW_CHECKSUM && is_control(reader, byte);
        last_offset = batch.last_offset;
        has_reached_it |= last_offset >= indexed_offset;
        has_passed_it |= batch.base_offset >= indexed_offset;
    }
    if (!has_reached_it)
        return base_offset;

    /* Kafka 3 seeks by last offsets, and Kafka 4 by first ones. Where those are out of order, the two disagree. */
    if (!has_passed_it && last_offset < indexed_offset)
        return NOT_KNOWN;
    return fits_segment(last_offset, base_offset) && last_offset < INT64_MAX ? last_offset + 1 : NOT_KNOWN;
}

static int control_type_at(struct reader *reader, uint64_t byte)
{
    struct batch batch;
    size_t size = MIN(reader->size - byte, BATCH_PEEK_BYTES);
    const char *bytes = reader_at(reader, byte, size);
    return bytes && batch_parse((struct span){bytes, size}, reader->size - byte, &batch) == BATCH_COMPLETE
               ? batch.control_type
               : CONTROL_NONE;
}

struct walk walk_snapshot(struct reader *reader, bool may_be_empty)
{
    struct walk walk = {.size = reader->size, .cut.last_good_offset = NOT_KNOWN};
    struct batch_mark batch;
    if (walk.size == 0 && may_be_empty)
        return walk;

    bool has_header = walk.size > 0 && control_type_at(reader, 0) == CONTROL_SNAPSHOT_HEADER;
    for (; walk.cut.byte < walk.size && (walk.cut.flaw = read_batch(reader, walk.cut.byte, &batch)) == FLAW_NONE;
         walk.cut.byte += batch.size)
        walk.last_byte = walk.cut.byte;
    if (!walk.cut.flaw && !has_header)
        walk.cut = (struct spot){FLAW_NO_HEADER, 0, NOT_KNOWN};
    else if (!walk.cut.flaw && control_type_at(reader, walk.last_byte) != CONTROL_SNAPSHOT_FOOTER)
        walk.cut.flaw = FLAW_NO_FOOTER;
    walk.error = reader->error;
    return walk;
}
