/* The mount table and fstab, through libmount. */
#pragma once

#include "node/probe/libmount.h"

#include <kwarden/node_facts.h>

struct mounts {
    struct libmnt_table *table; /* Owns the others. */
    struct libmnt_fs *top;      /* The one that a path is on. */
    struct libmnt_fs *home;     /* The one by which that filesystem is attached: `top`, less any binds onto itself. */
    struct libmnt_fs *beneath;  /* The one that the path would be on without `home`, or NULL. */
};

/*
 * Walks down from the root as the kernel does, taking the first mount point on the way each time, so that a mount
 * that another one hides is not found. libmount's own look-ups may touch other mounts, which could hang.
 * Returns 0 or a negative errno. Either way `out` needs mounts_done().
 */
int find_mounts(const char *path, struct mounts *out);

/* Looks for a line of fstab that the dir depends on and that is not mounted. `place` has its real path. */
void find_missing_mount(const struct mounts *mounts, const char *path, struct place_fact *place);

/* libmount must be loaded. */
const char *fstab_path(void);

bool has_option(const char *options, const char *name);

/* For cleanup(). */
void mounts_done(struct mounts *mounts);
void table_free(struct libmnt_table **table);
void iterator_free(struct libmnt_iter **iterator);
