#include "node/probe/batch_file.h"
#include "base/crc32c.h"

#include <kwarden/io.h>

#include <errno.h>
#include <sys/param.h>

/* Most walks cover one index interval, 4 KiB, so reads start small and grow. */
#define FIRST_READ_BYTES 4096

void batch_file_start(struct batch_file *file, int fd, uint64_t size, atomic_ulong *progress)
{
    file->fd = fd;
    file->size = size;
    file->progress = progress;
    file->position = file->window_start = file->window_size = 0;
    file->read_ahead = FIRST_READ_BYTES;
}

int batch_file_open(struct batch_file *file, int dir_fd, const char *name, atomic_ulong *progress)
{
    uint64_t size = 0;
    int fd = open_with_size(dir_fd, name, &size);
    batch_file_start(file, fd, size, progress);
    return fd;
}

/* Shows the bytes from `position` on: at least `wanted`, unless the file ends first. */
static int look_at(struct batch_file *file, uint64_t position, size_t wanted, struct span *out)
{
    wanted = MIN(wanted, file->size - position);
    if (position < file->window_start || position + wanted > file->window_start + file->window_size) {
        size_t size = MIN(file->read_ahead, file->size - position);
        ssize_t n = read_at(file->fd, file->window, size, (off_t)position);
        if (n < 0)
            return (int)n;

        file->window_start = position;
        file->window_size = (size_t)n;
        file->read_ahead = MIN(2 * file->read_ahead, sizeof(file->window));
        atomic_fetch_add_explicit(file->progress, 1, memory_order_relaxed);
    }

    size_t skip = position - file->window_start;
    *out = (struct span){file->window + skip, file->window_size - skip};
    return 0;
}

int batch_file_next(struct batch_file *file, struct batch *out)
{
    struct span start;
    if (file->position >= file->size)
        return BATCH_END;

    int r = look_at(file, file->position, BATCH_PEEK_BYTES, &start);
    if (r < 0)
        return r;

    enum batch_status status = batch_parse(start, file->size - file->position, out);
    if (status == BATCH_COMPLETE)
        file->position += out->size;
    return (int)status;
}

int batch_file_checksum_matches(struct batch_file *file, const struct batch *batch)
{
    uint32_t crc = 0;
    for (uint64_t at = file->position - batch->size + BATCH_CRC_START; at < file->position;) {
        struct span piece;
        int r = look_at(file, at, 1, &piece);
        if (r < 0)
            return r;
        if (piece.size == 0)
            return -ENOENT;

        size_t size = MIN(piece.size, file->position - at);
        crc = crc32c(crc, piece.data, size);
        at += size;
    }
    return batch->magic == 2 && crc == batch->crc;
}
