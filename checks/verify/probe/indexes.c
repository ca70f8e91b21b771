#include "verify/probe/indexes.h"
#include "format/batch.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <sys/param.h>

#define OFFSET_ENTRY_BYTES 8
#define TIME_ENTRY_BYTES 12

static const char *take_entry(struct index *index)
{
    if (index->at + index->entry_bytes > index->filled) {
        ssize_t n = index->fd < 0 ? 0 : read_at(index->fd, index->buffer, sizeof(index->buffer), (off_t)index->byte);
        index->error = n < 0 ? (int)-n : 0;
        index->filled = (size_t)MAX(n, 0);
        index->at = 0;
    }
    index->at += index->entry_bytes;
    return index->at <= index->filled ? index->buffer + index->at - index->entry_bytes : NULL;
}

/* An index that was never trimmed goes on in zeros. */
static void advance(struct index *index, int64_t base_offset)
{
    static const char zeros[TIME_ENTRY_BYTES];
    bool is_first = !index->has_entry, is_of_times = index->entry_bytes == TIME_ENTRY_BYTES;
    index->byte += is_first ? 0 : index->entry_bytes;
    const char *entry = take_entry(index);
    index->has_entry = entry && memcmp(entry, zeros, index->entry_bytes) != 0;
    if (!entry || !index->has_entry)
        return;

    int64_t offset = (int64_t)((uint64_t)base_offset + big_endian32(entry + (is_of_times ? 8 : 0)));
    int64_t key = is_of_times ? (int64_t)big_endian64(entry) : big_endian32(entry + 4);
    index->is_bad = !is_first && (key <= index->key || offset < index->offset);
    index->has_entry = !index->is_bad;
    index->offset = offset;
    index->key = key;
}

static void condemn(struct index *index)
{
    index->is_bad = true;
    index->has_entry = false;
}

static void aim(struct indexes *indexes)
{
    const struct index *offsets = &indexes->offsets, *times = &indexes->times;
    indexes->next_byte = offsets->has_entry && !indexes->position_was_met ? (uint64_t)offsets->key : UINT64_MAX;
    indexes->next_offset =
        MIN(offsets->has_entry ? offsets->offset : INT64_MAX, times->has_entry ? times->offset : INT64_MAX);
}

static void start(struct index *index, int fd, size_t entry_bytes, int64_t base_offset)
{
    memset(index, 0, offsetof(struct index, buffer));
    index->fd = fd;
    index->entry_bytes = entry_bytes;
    if (fd >= 0)
        posix_fadvise(fd, 0, 0, POSIX_FADV_NOREUSE);
    advance(index, base_offset);
}

void indexes_start(struct indexes *indexes, int64_t base_offset, int offsets_fd, int times_fd)
{
    indexes->base_offset = base_offset;
    indexes->position_was_met = false;
    start(&indexes->offsets, offsets_fd, OFFSET_ENTRY_BYTES, base_offset);
    start(&indexes->times, times_fd, TIME_ENTRY_BYTES, base_offset);
    aim(indexes);
}

/* An entry has the last offset of an append and the position of that append's first batch. */
static void meet_offsets(struct indexes *indexes, const struct batch_mark *batch)
{
    struct index *index = &indexes->offsets;
    if (!index->has_entry)
        return;

    indexes->position_was_met |= batch->byte == (uint64_t)index->key;
    if (!indexes->position_was_met && (batch->byte > (uint64_t)index->key || batch->last_offset >= index->offset)) {
        condemn(index);
    } else if (batch->last_offset >= index->offset) {
        indexes->position_was_met = false;
        if (batch->magic >= 2 && index->offset != batch->last_offset && index->offset != batch->base_offset)
            condemn(index);
        else
            advance(index, indexes->base_offset);
    }
}

void indexes_meet(struct indexes *indexes, const struct batch_mark *batch, int64_t latest)
{
    struct index *times = &indexes->times;
    meet_offsets(indexes, batch);
    while (times->has_entry && batch->last_offset >= times->offset) {
        if (batch->magic >= 2 && times->key != batch->max_timestamp && times->key != latest)
            condemn(times);
        else
            advance(times, indexes->base_offset);
    }
    aim(indexes);
}

/* An entry that is left points beyond the end. */
void indexes_finish(struct indexes *indexes, struct walk *walk)
{
    const struct index *offsets = &indexes->offsets, *times = &indexes->times;
    bool offsets_are_bad = offsets->is_bad || offsets->has_entry || offsets->error;
    if (offsets_are_bad || times->is_bad || times->has_entry || times->error) {
        walk->bad_index = offsets_are_bad ? FILE_INDEX : FILE_TIME_INDEX;
        walk->bad_index_byte = offsets_are_bad ? offsets->byte : times->byte;
    }
}
