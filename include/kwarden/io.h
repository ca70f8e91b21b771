/* Bounded reads of files that somebody else controls. Failures are negative errnos. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>

/* What the readers return, negated, in place of opening something that could block or act when opened. */
#define ERROR_IS_FIFO ESPIPE
#define ERROR_IS_DEVICE ENODEV

/* The largest that kwarden reads of a broker's, a client's or a provider's. */
#define PROPERTIES_MAX_BYTES ((size_t)1 << 20)

/* For cleanup(). */
void close_fd(int *fd);
void close_dir(DIR **dir);
void close_file(FILE **file);

/* Whether the kernel lets this process use the file so: 0, or a negative errno. `access` is as for access(2). */
int check_access(int dir_fd, const char *name, int access);

/* Whether an errno says that the user may not do it. */
static inline bool error_is_denial(int error)
{
    return error == EACCES || error == EPERM;
}

/* 0 for a regular file; else -EISDIR, -ERROR_IS_FIFO or -ERROR_IS_DEVICE. */
int require_regular(mode_t mode);

/* Opens a regular file for reading, following symlinks, and returns its descriptor. */
int open_regular(int dir_fd, const char *name);
int open_with_size(int dir_fd, const char *name, uint64_t *size);

/* The same without the look beforehand, for a caller that has just seen a regular file under that name. */
int open_seen(int dir_fd, const char *name);

/* Opens a directory for listing. Returns NULL and sets errno on failure. */
DIR *open_dir(int dir_fd, const char *name);

/* The next entry other than "." and "..". Returns NULL at the end, with errno 0 unless the listing failed. */
struct dirent *next_entry(DIR *dir);

/* Replaces the contents of `out` with a whole regular file, or returns -EFBIG. Works on /proc and /sys too. */
int read_bounded(int dir_fd, const char *name, size_t max_bytes, struct buffer *out);

/* The same in fewer system calls, for a regular file that the caller has open, and has just seen to be of that size. */
int read_open(int fd, uint64_t size, size_t max_bytes, struct buffer *out);

/* Reads the decimal number that a file of /proc or /sys starts with. */
int read_number(int dir_fd, const char *name, uint64_t *out);

/* Returns how many bytes were read, which is fewer than `size` only at the end of the file. */
ssize_t read_at(int fd, void *data, size_t size, off_t position);

int write_all(int fd, const void *data, size_t size);

/* Puts the directory's entries on the disk. A bare fsync() may pass on an XFS that has shut down. */
int sync_dir(int dir_fd);

/* Returns a descriptor of a file that has these contents and no name, and is on no disk. It is closed on exec. */
int memory_file(struct span contents);

/* strerror() for a positive errno, with plain words for what the readers above report. */
const char *error_text(int error);

/* The same for a bounded read. For EFBIG it gives the limit. */
const char *read_error_text(struct pool *pool, int error, size_t max_bytes);

/* Whether an errno speaks of the file or the disk, and so would meet Kafka too, and not of this process. */
bool error_blames_storage(int error);
