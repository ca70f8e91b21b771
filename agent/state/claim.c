#include "state/claim.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIFO_NAME OWN_FILE_PREFIX "running"
#define FIFO_MODE (S_IFIFO | 0622)
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static const char *const lock_names[] = {
    [CLAIM_STATE_DIR] = OWN_FILE_PREFIX "state.lock",
    [CLAIM_RUN_DIR] = OWN_FILE_PREFIX "run.lock",
};

static bool has_fifo(int dir_fd)
{
    struct stat status;
    return fstatat(dir_fd, FIFO_NAME, &status, AT_SYMLINK_NOFOLLOW) == 0 && status.st_mode == FIFO_MODE;
}

static int make_fifo(int dir_fd)
{
    unlinkat(dir_fd, FIFO_NAME, 0);
    mode_t mask = umask(0);
    int r = mknodat(dir_fd, FIFO_NAME, FIFO_MODE, 0) < 0 ? -errno : 0;
    umask(mask);
    return r;
}

int claim_prepare(int dir_fd, enum claim_kind kind)
{
    cleanup(close_fd) int fd = state_open_lock(dir_fd, lock_names[kind]);
    if (fd < 0)
        return fd;
    if (kind != CLAIM_RUN_DIR)
        return 0;

    /* One that cannot be read is left from when the dir had another owner. */
    return has_fifo(dir_fd) && check_access(dir_fd, FIFO_NAME, R_OK) == 0 ? 0 : make_fifo(dir_fd);
}

static int open_and_lock(const char *path, enum claim_kind kind, struct claim *claim, int *pid)
{
    claim->dir_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (claim->dir_fd < 0)
        return -errno;
    claim->lock_fd = openat(claim->dir_fd, lock_names[kind], O_WRONLY | OPEN_FLAGS);
    if (claim->lock_fd < 0)
        return -errno;

    if (fcntl(claim->lock_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0) {
        int r = -errno;
        return state_lock_is_held(claim->lock_fd, pid) ? -EBUSY : r;
    }
    if (kind == CLAIM_RUN_DIR)
        claim->fifo_fd = openat(claim->dir_fd, FIFO_NAME, O_RDONLY | OPEN_FLAGS);
    return 0;
}

int claim_take(const char *path, enum claim_kind kind, struct claim *out, int *pid)
{
    *out = NO_CLAIM;
    int r = open_and_lock(path, kind, out, pid);
    if (r < 0)
        claim_release(out);
    return r;
}

void claim_release(struct claim *claim)
{
    close_fd(&claim->fifo_fd);
    close_fd(&claim->lock_fd);
    close_fd(&claim->dir_fd);
}

bool claim_is_vacant(int dir_fd, enum claim_kind kind)
{
    int pid;
    cleanup(close_fd) int fd = openat(dir_fd, lock_names[kind], O_RDONLY | OPEN_FLAGS);
    if (fd < 0)
        return errno == ENOENT;
    return !state_lock_is_held(fd, &pid) || (kind == CLAIM_RUN_DIR && !claim_shows_daemon(dir_fd));
}

bool claim_is_intact(const struct claim *claim)
{
    struct stat lock, fifo;
    return fstat(claim->lock_fd, &lock) == 0 && lock.st_nlink > 0 && fstat(claim->fifo_fd, &fifo) == 0 &&
           fifo.st_nlink > 0 && fifo.st_mode == FIFO_MODE;
}

bool claim_shows_daemon(int dir_fd)
{
    cleanup(close_fd) int fd = has_fifo(dir_fd) ? openat(dir_fd, FIFO_NAME, O_WRONLY | OPEN_FLAGS) : -1;
    return fd >= 0;
}
