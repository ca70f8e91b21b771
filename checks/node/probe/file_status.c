#include "node/probe/file_status.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define STATX_WANTED (STATX_TYPE | STATX_MODE | STATX_UID | STATX_SIZE)

/* Only statx tells of an immutable file. The filters of older container runtimes answer it with EPERM. */
int file_status_get(int dir_fd, const char *name, unsigned more, struct statx *out)
{
    struct stat status;
    int flags = *name ? 0 : AT_EMPTY_PATH;
    if (statx(dir_fd, name, flags, STATX_WANTED | more, out) == 0)
        return 0;
    if (errno != EPERM || fstatat(dir_fd, name, &status, flags) < 0)
        return -errno;

    *out = (struct statx){.stx_mode = (uint16_t)status.st_mode,
                          .stx_uid = status.st_uid,
                          .stx_size = (uint64_t)status.st_size,
                          .stx_ino = status.st_ino,
                          .stx_ctime = {.tv_sec = status.st_ctim.tv_sec, .tv_nsec = (uint32_t)status.st_ctim.tv_nsec}};
    return 0;
}

/* The owner's mode bits settle nearly every file. Groups, ACLs and capabilities are left to the kernel. */
bool file_status_allows(const struct visit *visit, const char *name, const struct statx *status, int access)
{
    unsigned needed = (access & R_OK ? S_IRUSR : 0) | (access & W_OK ? S_IWUSR : 0) | (access & X_OK ? S_IXUSR : 0);
    if (access & W_OK && status->stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
        return false;
    if (status->stx_uid == visit->scan->uid && (status->stx_mode & needed) == needed)
        return true;
    return !error_is_denial(-check_access(visit->fd, name, access));
}

uint64_t file_status_digest(const struct statx *status)
{
    uint64_t parts[] = {status->stx_ino, status->stx_size, (uint64_t)status->stx_ctime.tv_sec,
                        status->stx_ctime.tv_nsec};
    return span_digest((struct span){(const char *)parts, sizeof(parts)});
}
