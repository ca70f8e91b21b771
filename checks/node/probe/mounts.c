#include "node/probe/mounts.h"

#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <stdio.h>

/* A line of the mount table has the mount point after two ids, the device and the root. */
#define FIELDS_BEFORE_TARGET 4

void table_free(struct libmnt_table **table)
{
    if (*table)
        libmount.mnt_unref_table(*table);
}

void iterator_free(struct libmnt_iter **iterator)
{
    libmount.mnt_free_iter(*iterator);
}

/* A unit's sandbox binds directories onto themselves, which attaches nothing that was not there already. */
static bool is_bound_to_itself(struct libmnt_fs *fs, struct libmnt_fs *parent)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *root = libmount.mnt_fs_get_root(fs), *parent_root = libmount.mnt_fs_get_root(parent);
    const char *below = libmount.mnt_fs_get_target(fs) + strlen(libmount.mnt_fs_get_target(parent));
    return root && parent_root && libmount.mnt_fs_get_devno(fs) == libmount.mnt_fs_get_devno(parent) &&
           text_equal(root, path_absolute(&pool, "/", path_join(&pool, parent_root, below)));
}

static struct libmnt_fs *next_mount_down(struct libmnt_table *table, struct libmnt_fs *parent, const char *path)
{
    cleanup(iterator_free) struct libmnt_iter *iterator = libmount.mnt_new_iter(MNT_ITER_FORWARD);
    struct libmnt_fs *fs, *next = NULL;
    while (iterator && libmount.mnt_table_next_fs(table, iterator, &fs) == 0) {
        const char *target = libmount.mnt_fs_get_target(fs);
        bool is_child =
            !parent || (fs != parent && libmount.mnt_fs_get_parent_id(fs) == libmount.mnt_fs_get_id(parent));
        if (is_child && target && path_is_within(path, target) &&
            (!parent || path_is_within(target, libmount.mnt_fs_get_target(parent))) &&
            (!next || strlen(target) < strlen(libmount.mnt_fs_get_target(next))))
            next = fs;
    }
    return next;
}

/* A backslash begins an escape, which libmount undoes later. So this may keep a line too many, but never too few. */
static bool may_lead_to(const char *line, const char *path)
{
    for (int i = 0; i < FIELDS_BEFORE_TARGET && strchr(line, ' '); i++)
        line = strchr(line, ' ') + 1;
    return strncmp(line, path, strcspn(line, " \\")) == 0;
}

/* A host that runs containers has thousands of mounts, and parsing a line costs far more than skipping it. */
static int read_mounts_above(const char *path, struct libmnt_table *table)
{
    cleanup(close_file) FILE *all = fopen(MOUNT_TABLE, "re");
    if (!all)
        return -errno;

    cleanup(buffer_done) struct buffer kept = {0};
    cleanup(free_pointer) char *line = NULL;
    buffer_clear(&kept);
    for (size_t capacity = 0; getline(&line, &capacity, all) > 0;)
        if (may_lead_to(line, path))
            buffer_append_text(&kept, line);
    if (ferror(all))
        return -errno;

    cleanup(close_file) FILE *stream = fmemopen(kept.data, kept.size, "r");
    if (!stream || !table)
        return -ENOMEM;
    return libmount.mnt_table_parse_stream(table, stream, MOUNT_TABLE);
}

int find_mounts(const char *path, struct mounts *out)
{
    *out = (struct mounts){0};
    int r = mount_library_load();
    if (r < 0)
        return r;

    out->table = libmount.mnt_new_table();
    r = read_mounts_above(path, out->table);
    if (r < 0)
        return r;

    for (int depth = 0; depth < libmount.mnt_table_get_nents(out->table); depth++) {
        struct libmnt_fs *next = next_mount_down(out->table, out->top, path);
        if (!next)
            break;
        if (!out->top || !is_bound_to_itself(next, out->top)) {
            out->beneath = out->home;
            out->home = next;
        }
        out->top = next;
    }
    return out->top ? 0 : -ENOENT;
}

void mounts_done(struct mounts *mounts)
{
    table_free(&mounts->table);
}

bool has_option(const char *options, const char *name)
{
    return options && libmount.mnt_optstr_get_option((char *)options, name, NULL, NULL) == 0;
}
