#include "base/crc32c.h"

#include <kwarden/clock.h>
#include <kwarden/copy.h>
#include <kwarden/io.h>

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define PIECE_BYTES ((size_t)1 << 20)
#define BLOCK_BYTES ((size_t)4096)

/* Writing back begins after each window, and the copy runs no further ahead of the disk than this. */
#define WINDOW_BYTES ((uint64_t)8 << 20)
#define MOST_AHEAD_BYTES (8 * WINDOW_BYTES)

static size_t without_final_zeros(const char *bytes, size_t size)
{
    static const char zeros[BLOCK_BYTES];
    while (size >= BLOCK_BYTES && memcmp(bytes + size - BLOCK_BYTES, zeros, BLOCK_BYTES) == 0)
        size -= BLOCK_BYTES;
    return size;
}

static void keep_to_rate(const struct copier *copier)
{
    uint64_t due_us =
        copier->began_us + (uint64_t)(1e6 * (double)copier->done_bytes / (double)copier->bytes_per_second);
    uint64_t now_us = clock_now_us();
    if (due_us > now_us)
        usleep((useconds_t)(due_us - now_us));
}

static int write_back(int fd, uint64_t from, uint64_t to)
{
    if (sync_file_range(fd, (off_t)from, (off_t)(to - from), SYNC_FILE_RANGE_WRITE) < 0)
        return -errno;
    if (to > MOST_AHEAD_BYTES &&
        sync_file_range(fd, 0, (off_t)(to - MOST_AHEAD_BYTES), SYNC_FILE_RANGE_WAIT_BEFORE) < 0)
        return -errno;
    return 0;
}

static int copy_piece(struct copier *copier, int from_fd, uint64_t from, size_t size, char *piece, int to_fd)
{
    ssize_t n = read_at(from_fd, piece, size, (off_t)from);
    if (n < 0 || (size_t)n < size)
        return n < 0 ? (int)n : -ESTALE;

    size_t used = without_final_zeros(piece, size);
    int r = write_all(to_fd, piece, used);
    if (r == 0 && used < size && lseek(to_fd, (off_t)(size - used), SEEK_CUR) < 0)
        r = -errno;

    copier->checksum = crc32c(copier->checksum, piece, size);
    copier->done_bytes += used;
    probe_step(copier->sink, copier->doing);
    if (copier->on_progress)
        copier->on_progress(copier);
    if (copier->bytes_per_second)
        keep_to_rate(copier);
    return r;
}

int copy_append(struct copier *copier, int from_fd, struct byte_range range, int to_fd)
{
    size_t most = MIN(PIECE_BYTES, range.to - range.from);
    if (copier->bytes_per_second)
        most = MIN(most, copier->bytes_per_second / 4);
    if (!copier->began_us)
        copier->began_us = clock_now_us();

    off_t start = lseek(to_fd, 0, SEEK_END);
    if (start < 0)
        return -errno;

    cleanup(free_pointer) char *piece = xreallocarray(NULL, most + 1, 1);
    uint64_t end = (uint64_t)start, written_back = end;
    for (uint64_t from = range.from; from < range.to;) {
        size_t size = MIN(most, range.to - from);
        int r = copy_piece(copier, from_fd, from, size, piece, to_fd);
        from += size;
        end += size;
        if (r == 0 && (end - written_back >= WINDOW_BYTES || from == range.to)) {
            r = write_back(to_fd, written_back, end);
            written_back = end;
        }
        if (r < 0)
            return r;
    }
    return ftruncate(to_fd, (off_t)end) < 0 ? -errno : 0;
}

int copy_read_back(int fd, atomic_ulong *reads, uint32_t *checksum)
{
    if (fsync(fd) < 0)
        return -errno;

    cleanup(free_pointer) char *piece = xreallocarray(NULL, PIECE_BYTES, 1);
    uint32_t crc = 0;
    ssize_t size = PIECE_BYTES;
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    for (off_t at = 0; size == PIECE_BYTES; at += size) {
        size = read_at(fd, piece, PIECE_BYTES, at);
        if (size < 0)
            return (int)size;
        crc = crc32c(crc, piece, (size_t)size);
        atomic_fetch_add(reads, 1);
    }
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    *checksum = crc;
    return 0;
}
