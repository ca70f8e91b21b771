/*
 * A daemon's lock on its state dir and its run dir, which keeps a second daemon out. It is on a file that only the
 * dir's owner can open. It ends with the process, and is seen from other containers.
 *
 * Other users need to know whether a daemon runs, but could take a lock on any file that they may read. So the daemon
 * also keeps a FIFO in the run dir open for reading. Others may open that only for writing, which fails if it has no
 * reader.
 */
#pragma once

#include "worker/job.h"

/* Each has a file of its own, since one directory may serve as both. */
enum dir_kind {
    STATE_DIR,
    RUN_DIR,
};

struct dir_lock {
    enum dir_kind kind;
    char *path;
    const struct user_fact *owner; /* Of the dir, if it has to be made. */
    struct job job;                /* Makes the dir and the files. */
    int dir_fd, lock_fd, fifo_fd;
    bool is_in_memory;
    bool is_held_by_other; /* Another daemon holds it: */
    int holder;            /* that process, or 0 for one in another pid namespace. */
};

/* Takes the lock if it can, and waits for the outcome. `lock` must not move afterwards. */
void dir_lock_take(struct dir_lock *lock, enum dir_kind kind, const char *path, const struct user_fact *owner);

/* Takes it again without waiting, for a dir that was deleted and recreated. */
void dir_lock_renew(struct dir_lock *lock);
void dir_lock_done(struct dir_lock *lock);

/* Whether the files of a lock on a run dir are still in place. */
bool dir_lock_is_intact(const struct dir_lock *lock);

/* In a worker: whether the dir is known to have no daemon, or has lost one of the lock's files. */
bool dir_is_unlocked(int dir_fd, enum dir_kind kind);

/* In a worker of any user. */
bool run_dir_has_daemon(int dir_fd);
