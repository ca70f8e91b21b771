#include "verify/probe/indexes.h"
#include "format/batch.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#define OFFSET_ENTRY_BYTES 8
#define TIME_ENTRY_BYTES 12
#define WARM_ENTRIES 1024 /* The last ones of an offset index, which Kafka searches first. */

static const char *take_entry(struct index *index)
{
    if (index->at + index->entry_bytes > index->filled) {
        ssize_t n = index->fd == -ENOENT ? 0
                    : index->fd < 0      ? index->fd
                                         : read_at(index->fd, index->buffer, sizeof(index->buffer), (off_t)index->byte);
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
    index->has_zeros = entry && memcmp(entry, zeros, index->entry_bytes) == 0;
    index->has_entry = entry && !index->has_zeros;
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

/*
 * An entry has the position of an append's first batch, and the offset of its last record. After compaction that may
 * be any offset of the last batch.
 */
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
        if (batch->magic >= 2 && index->offset < batch->base_offset)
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

static int64_t count_entries(const struct index *index)
{
    struct stat status;
    return index->fd < 0 || fstat(index->fd, &status) < 0 ? -1 : status.st_size / (off_t)index->entry_bytes;
}

static bool read_entry(const struct index *index, int64_t number, char *entry)
{
    ssize_t size = (ssize_t)index->entry_bytes;
    return number >= 0 && read_at(index->fd, entry, index->entry_bytes, number * size) == size;
}

/* An entry that cannot be read gives -1. */
static int32_t field_of(const struct index *offsets, int64_t number, size_t at)
{
    char entry[OFFSET_ENTRY_BYTES];
    return read_entry(offsets, number, entry) ? (int32_t)big_endian32(entry + at) : -1;
}

/* Kafka looks the last entry's offset up by bisection, which in a damaged index may lead to another entry. */
bool indexes_last_entry(const struct indexes *indexes, int64_t *offset, uint64_t *byte)
{
    const struct index *index = &indexes->offsets;
    int64_t count = count_entries(index), low = MAX(0, count - 1 - WARM_ENTRIES), high = count - 1;
    int32_t target = count == 0 ? 0 : field_of(index, high, 0);
    if (field_of(index, low, 0) >= target) {
        high = low;
        low = 0;
    }
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        int32_t found = field_of(index, middle, 0);
        low = found <= target ? middle : low;
        high = found >= target ? middle - (found > target) : high;
    }

    int32_t position = count == 0 || field_of(index, low, 0) > target ? 0 : field_of(index, low, 4);
    *offset = (int64_t)((uint64_t)indexes->base_offset + (uint64_t)target);
    *byte = (uint64_t)position;
    return target >= 0 && position >= 0;
}

static bool ends_in_zeros(const struct index *times)
{
    char entry[TIME_ENTRY_BYTES];
    return times->has_zeros && read_entry(times, count_entries(times) - 1, entry) && big_endian64(entry) == 0;
}

/* An entry that is left points beyond the end. */
void indexes_finish(struct indexes *indexes, int64_t latest, struct walk *walk)
{
    const struct index *offsets = &indexes->offsets, *times = &indexes->times;
    bool offsets_are_bad = offsets->is_bad || offsets->has_entry || offsets->error;
    walk->is_short = offsets->has_entry && times->has_entry;
    walk->index_ends_in_zeros = !offsets_are_bad && latest > 0 && ends_in_zeros(times);
    if (offsets_are_bad || times->is_bad || times->has_entry || times->error || walk->index_ends_in_zeros) {
        walk->bad_index = offsets_are_bad ? FILE_INDEX : FILE_TIME_INDEX;
        walk->bad_index_byte = offsets_are_bad ? offsets->byte : times->byte;
        walk->index_error = offsets_are_bad ? offsets->error : times->error;
    }
}
