#include "state/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool claim_is_held(int dir_fd, enum claim_kind kind, int *pid)
{
    struct flock query = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kind, .l_len = 1};
    if (fcntl(dir_fd, F_GETLK, &query) < 0 || query.l_type == F_UNLCK)
        return false;

    *pid = query.l_pid > 0 ? query.l_pid : 0;
    return true;
}

int claim_take(const char *path, enum claim_kind kind, int *pid)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return -errno;

    /* A directory takes only read locks, which do not exclude each other. Of two that race, at least one sees the
     * other. */
    struct flock range = {.l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = kind, .l_len = 1};
    int r = claim_is_held(fd, kind, pid) ? -EBUSY : fcntl(fd, F_SETLK, &range) < 0 ? -errno : 0;
    if (r == 0 && claim_is_held(fd, kind, pid))
        r = -EBUSY;
    if (r < 0)
        close(fd);
    return r < 0 ? r : fd;
}
