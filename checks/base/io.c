#include <kwarden/io.h>
#include <kwarden/memory.h>
#include <kwarden/text.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_INTERRUPTIONS 100

void close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void close_file(FILE **file)
{
    if (*file)
        fclose(*file);
    *file = NULL;
}

void close_dir(DIR **dir)
{
    if (*dir)
        closedir(*dir);
    *dir = NULL;
}

int check_access(int dir_fd, const char *name, int access)
{
    /*
     * glibc would ask with faccessat2, which the filters of older container runtimes answer with EPERM. The old call
     * overlooks the capabilities of a user other than root, so a denial is asked about again.
     */
    int r = syscall(SYS_faccessat, dir_fd, name, access) < 0 ? -errno : 0;
    return r == -EACCES && faccessat(dir_fd, name, access, AT_EACCESS) == 0 ? 0 : r;
}

int require_regular(mode_t mode)
{
    if (S_ISREG(mode))
        return 0;
    if (S_ISDIR(mode))
        return -EISDIR;
    return S_ISFIFO(mode) ? -ERROR_IS_FIFO : -ERROR_IS_DEVICE;
}

int open_seen(int dir_fd, const char *name)
{
    /* O_NONBLOCK keeps a FIFO that was swapped in since the look from holding the caller. */
    int fd = openat(dir_fd, name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int open_with_size(int dir_fd, const char *name, uint64_t *size)
{
    struct stat status;
    if (fstatat(dir_fd, name, &status, 0) < 0)
        return -errno;

    int r = require_regular(status.st_mode);
    if (r < 0)
        return r;

    *size = (uint64_t)status.st_size;
    return open_seen(dir_fd, name);
}

int open_regular(int dir_fd, const char *name)
{
    uint64_t size;
    return open_with_size(dir_fd, name, &size);
}

DIR *open_dir(int dir_fd, const char *name)
{
    int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;

    DIR *dir = fdopendir(fd);
    if (!dir) {
        int error = errno;
        close(fd);
        errno = error;
    }
    return dir;
}

struct dirent *next_entry(DIR *dir)
{
    for (;;) {
        errno = 0;
        struct dirent *entry = readdir(dir);
        if (!entry || (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0))
            return entry;
    }
}

int read_bounded(int dir_fd, const char *name, size_t max_bytes, struct buffer *out)
{
    uint64_t size = 0;
    cleanup(close_fd) int fd = open_with_size(dir_fd, name, &size);
    if (fd < 0)
        return fd;
    if (size > max_bytes)
        return -EFBIG;

    /* The size is only a hint: a file may grow, and those of /proc claim to be empty. */
    buffer_clear(out);
    for (size_t chunk = size + 4096;; chunk = 65536) {
        ssize_t n = read_at(fd, buffer_reserve(out, chunk), chunk, (off_t)out->size);
        if (n < 0)
            return (int)n;
        buffer_commit(out, (size_t)n);
        if (out->size > max_bytes)
            return -EFBIG;
        if ((size_t)n < chunk)
            return 0;
    }
}

int read_open(int fd, uint64_t size, size_t max_bytes, struct buffer *out)
{
    if (size > max_bytes)
        return -EFBIG;

    buffer_clear(out);
    ssize_t n = read_at(fd, buffer_reserve(out, size), size, 0);
    if (n < 0)
        return (int)n;

    buffer_commit(out, (size_t)n);
    return 0;
}

int read_number(int dir_fd, const char *name, uint64_t *out)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(dir_fd, name, 65536, &text);
    if (r < 0)
        return r;
    if (text.size == 0 || text.data[0] < '0' || text.data[0] > '9')
        return -EINVAL;

    *out = strtoull(text.data, NULL, 10);
    return 0;
}

ssize_t read_at(int fd, void *data, size_t size, off_t position)
{
    size_t done = 0;
    while (done < size) {
        ssize_t n = pread(fd, (char *)data + done, size - done, position + (off_t)done);
        if (n < 0 && errno != EINTR)
            return -errno;
        if (n == 0)
            break;
        if (n > 0)
            done += (size_t)n;
    }
    return (ssize_t)done;
}

int write_all(int fd, const void *data, size_t size)
{
    size_t done = 0;
    for (int interruptions = 0; done < size;) {
        ssize_t n = write(fd, (const char *)data + done, size - done);
        if (n < 0 && (errno != EINTR || ++interruptions > MAX_INTERRUPTIONS))
            return -errno;
        if (n == 0)
            return -EIO;
        if (n > 0)
            done += (size_t)n;
    }
    return 0;
}

int sync_dir(int dir_fd)
{
    struct stat status;
    return fsync(dir_fd) < 0 || fstat(dir_fd, &status) < 0 ? -errno : 0;
}

const char *error_text(int error)
{
    switch (error) {
    case ERROR_IS_FIFO:
        return "It is a FIFO, not a file";
    case ERROR_IS_DEVICE:
        return "It is a device or a socket, not a file";
    case EFBIG:
        return "It is far larger than any such file should be";
    case ELOOP:
        return "It is a loop of symbolic links";
    default:
        return strerror(error);
    }
}

const char *read_error_text(struct pool *pool, int error, size_t max_bytes)
{
    if (error != EFBIG)
        return error_text(error);
    return pool_printf(pool, "It is larger than kwarden's limit of %s", text_bytes(pool, max_bytes));
}

bool error_blames_storage(int error)
{
    /* XFS and ext4 report damaged metadata as EUCLEAN, and a failed checksum as EBADMSG. */
    static const int errors[] = {EIO,    EUCLEAN, EBADMSG, ENXIO,    ENODATA,      ESTALE,
                                 EISDIR, ENOTDIR, ELOOP,   ENOTCONN, ENAMETOOLONG, EREMOTEIO};
    for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
        if (error == errors[i])
            return true;
    return false;
}

int memory_file(struct span contents)
{
    int fd = memfd_create("kwarden", MFD_CLOEXEC);
    int r = fd < 0 ? -errno : write_all(fd, contents.data, contents.size);
    if (r == 0 && lseek(fd, 0, SEEK_SET) < 0)
        r = -errno;
    if (r < 0)
        close_fd(&fd);
    return r < 0 ? r : fd;
}
