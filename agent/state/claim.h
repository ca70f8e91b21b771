/*
 * A daemon's claim on its state dir and its run dir: a lock on a file that only the dir's owner can open. It ends with
 * the process, and is seen from other containers.
 *
 * Other users need to know whether a daemon runs, but could take a lock on any file that they may read. So the daemon
 * also keeps a FIFO in the run dir open for reading. Others may open that only for writing, which fails if it has no
 * reader.
 */
#pragma once

#include <stdbool.h>

/* Each has a file of its own, since one directory may serve as both. */
enum claim_kind {
    CLAIM_STATE_DIR,
    CLAIM_RUN_DIR,
    CLAIM_KIND_COUNT,
};

struct claim {
    int dir_fd, lock_fd, fifo_fd;
};

#define NO_CLAIM ((struct claim){-1, -1, -1})

/* In a worker that has entered the dir: makes the files that claim_take() opens. They hold no data, and stay. */
int claim_prepare(int dir_fd, enum claim_kind kind);

/* Returns a negative errno, or 0. With -EBUSY, `*pid` is the holder, or 0 for one in another pid namespace. */
int claim_take(const char *path, enum claim_kind kind, struct claim *out, int *pid);
void claim_release(struct claim *claim);

/* In a worker: whether the dir is known to have no daemon, or has lost a file of its claim. */
bool claim_is_vacant(int dir_fd, enum claim_kind kind);

/* Whether the files of a claim on a run dir are still in place. */
bool claim_is_intact(const struct claim *claim);

/* Whether a daemon holds this run dir. Any user may ask. */
bool claim_shows_daemon(int dir_fd);
