#include "state/dir_lock.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define FIFO_NAME OWN_FILE_PREFIX "running"
#define FIFO_MODE (S_IFIFO | 0622)
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static const char *const lock_names[] = {
    [STATE_DIR] = OWN_FILE_PREFIX "state.lock",
    [RUN_DIR] = OWN_FILE_PREFIX "run.lock",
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

static int make_files(int dir_fd, enum dir_kind kind)
{
    cleanup(close_fd) int fd = state_open_lock(dir_fd, lock_names[kind]);
    if (fd < 0)
        return fd;
    if (kind != RUN_DIR)
        return 0;

    /* One that cannot be read is left from when the dir had another owner. */
    return has_fifo(dir_fd) && check_access(dir_fd, FIFO_NAME, R_OK) == 0 ? 0 : make_fifo(dir_fd);
}

static void prepare(const void *input, struct fact_sink *sink)
{
    const struct dir_lock *lock = input;
    int r = state_dir_make(lock->path, lock->owner);
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter(lock->path);
    r = fd < 0 ? fd : make_files(fd, lock->kind);
    job_send_result(sink, r, state_error_text(-r));
}

static void release(struct dir_lock *lock)
{
    close_fd(&lock->fifo_fd);
    close_fd(&lock->lock_fd);
    close_fd(&lock->dir_fd);
}

/* The main process opens the files only once a worker has shown that the dir answers. */
static void on_prepared(struct job *job)
{
    struct dir_lock *lock = job->context;
    struct statfs fs;
    if (job_problem(&job->result))
        return;

    release(lock);
    lock->dir_fd = open(lock->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    lock->lock_fd = openat(lock->dir_fd, lock_names[lock->kind], O_WRONLY | OPEN_FLAGS);
    if (fcntl(lock->lock_fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) < 0) {
        lock->is_held_by_other = state_lock_is_held(lock->lock_fd, &lock->holder);
        release(lock);
    } else if (lock->kind == RUN_DIR) {
        lock->fifo_fd = openat(lock->dir_fd, FIFO_NAME, O_RDONLY | OPEN_FLAGS);
    }
    lock->is_in_memory = fstatfs(lock->dir_fd, &fs) == 0 && fs.f_type == TMPFS_MAGIC;
}

void dir_lock_take(struct dir_lock *lock, enum dir_kind kind, const char *path, const struct user_fact *owner)
{
    *lock = (struct dir_lock){kind, xstrdup(path), owner, .dir_fd = -1, .lock_fd = -1, .fifo_fd = -1};
    lock->job = (struct job){.name = "lock_dir",
                             .subject = lock->path,
                             .run = prepare,
                             .input = lock,
                             .on_end = on_prepared,
                             .context = lock};
    job_run(&lock->job);
}

void dir_lock_renew(struct dir_lock *lock)
{
    if (!job_is_busy(&lock->job))
        job_start(&lock->job);
}

void dir_lock_done(struct dir_lock *lock)
{
    job_done(&lock->job);
    if (lock->path)
        release(lock);
    free(lock->path);
}

bool dir_is_unlocked(int dir_fd, enum dir_kind kind)
{
    int pid;
    cleanup(close_fd) int fd = openat(dir_fd, lock_names[kind], O_RDONLY | OPEN_FLAGS);
    if (fd < 0)
        return errno == ENOENT;
    return !state_lock_is_held(fd, &pid) || (kind == RUN_DIR && !run_dir_has_daemon(dir_fd));
}

bool dir_lock_is_intact(const struct dir_lock *lock)
{
    struct stat file, fifo;
    return fstat(lock->lock_fd, &file) == 0 && file.st_nlink > 0 && fstat(lock->fifo_fd, &fifo) == 0 &&
           fifo.st_nlink > 0 && fifo.st_mode == FIFO_MODE;
}

bool run_dir_has_daemon(int dir_fd)
{
    cleanup(close_fd) int fd = has_fifo(dir_fd) ? openat(dir_fd, FIFO_NAME, O_WRONLY | OPEN_FLAGS) : -1;
    return fd >= 0;
}
