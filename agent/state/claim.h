/*
 * A daemon's claim on its state dir and its run dir: a read lock on the directory itself. It needs no file, so it works
 * on a full disk; it ends with the process; and it is seen from other containers.
 */
#pragma once

#include <stdbool.h>

/* Each locks another byte, since one directory may serve as both. */
enum claim_kind {
    CLAIM_STATE_DIR,
    CLAIM_RUN_DIR,
    CLAIM_KIND_COUNT,
};

/* Whether another process holds it. `*pid` is 0 for one in another pid namespace. */
bool claim_is_held(int dir_fd, enum claim_kind kind, int *pid);

/* Returns the descriptor that holds the claim, or a negative errno: -EBUSY, and `*pid`, if it is held. */
int claim_take(const char *path, enum claim_kind kind, int *pid);
