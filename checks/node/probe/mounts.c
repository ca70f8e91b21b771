#include "node/probe/mounts.h"

#include <kwarden/path.h>

void table_free(struct libmnt_table **table)
{
    mnt_unref_table(*table);
}

void iterator_free(struct libmnt_iter **iterator)
{
    mnt_free_iter(*iterator);
}

/* A unit's sandbox binds directories onto themselves, which attaches nothing that was not there already. */
static bool is_bound_to_itself(struct libmnt_fs *fs, struct libmnt_fs *parent)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *root = mnt_fs_get_root(fs), *parent_root = mnt_fs_get_root(parent);
    const char *below = mnt_fs_get_target(fs) + strlen(mnt_fs_get_target(parent));
    return root && parent_root && mnt_fs_get_devno(fs) == mnt_fs_get_devno(parent) &&
           text_equal(root, path_absolute(&pool, "/", path_join(&pool, parent_root, below)));
}

static struct libmnt_fs *next_mount_down(struct libmnt_table *table, struct libmnt_fs *parent, const char *path)
{
    cleanup(iterator_free) struct libmnt_iter *iterator = mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *fs, *next = NULL;
    while (iterator && mnt_table_next_fs(table, iterator, &fs) == 0) {
        const char *target = mnt_fs_get_target(fs);
        bool is_child = !parent || (fs != parent && mnt_fs_get_parent_id(fs) == mnt_fs_get_id(parent));
        if (is_child && target && path_is_within(path, target) &&
            (!parent || path_is_within(target, mnt_fs_get_target(parent))) &&
            (!next || strlen(target) < strlen(mnt_fs_get_target(next))))
            next = fs;
    }
    return next;
}

struct mounts find_mounts(struct libmnt_table *table, const char *path)
{
    struct mounts found = {0};
    struct libmnt_fs *next;
    for (int depth = 0; depth < mnt_table_get_nents(table) && (next = next_mount_down(table, found.top, path));
         depth++) {
        if (!found.top || !is_bound_to_itself(next, found.top)) {
            found.beneath = found.home;
            found.home = next;
        }
        found.top = next;
    }
    return found;
}

bool has_option(const char *options, const char *name)
{
    return options && mnt_optstr_get_option((char *)options, name, NULL, NULL) == 0;
}
