/* Where a log dir really is: its mount, the devices beneath, and the mount that fstab says it should be on. */
#include "node/probe/devices.h"
#include "node/probe/resolve.h"

#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <fcntl.h>
#include <libmount.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define FSTAB_MAX_BYTES ((size_t)4 << 20)
#define MAX_LOST_FOUND 100000

static void table_free(struct libmnt_table **table)
{
    mnt_unref_table(*table);
}

static void iterator_free(struct libmnt_iter **iterator)
{
    mnt_free_iter(*iterator);
}

/* The mount that a path is on, and the one beneath it by which that filesystem is attached. */
struct mounts {
    struct libmnt_fs *top, *home;
};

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

/*
 * Walks down from the root as the kernel does, taking the first mount point on the way each time, so that a mount
 * that another one hides is not found. libmount's own look-ups may touch other mounts, which could hang.
 */
static struct mounts find_mounts(struct libmnt_table *table, const char *path)
{
    struct mounts found = {0};
    struct libmnt_fs *next;
    for (int depth = 0; depth < mnt_table_get_nents(table) && (next = next_mount_down(table, found.top, path));
         depth++) {
        if (!found.top || !is_bound_to_itself(next, found.top))
            found.home = next;
        found.top = next;
    }
    return found;
}

static bool has_option(const char *options, const char *name)
{
    return options && mnt_optstr_get_option((char *)options, name, NULL, NULL) == 0;
}

static void describe_mount(struct pool *pool, struct mounts mounts, struct place_fact *place)
{
    struct libmnt_fs *fs = mounts.top;
    const char *source = mnt_fs_get_source(fs), *type = mnt_fs_get_fstype(fs);
    TEXT_COPY(place->mount, mnt_fs_get_target(mounts.home));
    TEXT_COPY(place->source, source ? source : "");
    TEXT_COPY(place->fs_type, type ? type : "");
    place->read_only = has_option(mnt_fs_get_vfs_options(fs), "ro") || has_option(mnt_fs_get_fs_options(fs), "ro") ||
                       has_option(mnt_fs_get_fs_options(fs), "emergency_ro");

    /* btrfs gives each mount a number that belongs to no block device. */
    struct stat status;
    dev_t number = mnt_fs_get_devno(fs);
    if (major(number) == 0 && text_starts_with(place->source, "/dev/") && stat(place->source, &status) == 0)
        number = status.st_rdev;
    devices_list(pool, number, place);
}

/* libmount honours its variable only for root, and the gate is seldom root. */
static const char *fstab_path(void)
{
    const char *path = secure_getenv("LIBMOUNT_FSTAB");
    return path ? path : mnt_get_fstab_path();
}

/* Whether a line of fstab, once it is mounted, may look like a directory that is bound to itself. */
static bool attaches_nothing(struct pool *pool, struct libmnt_fs *line, const struct place_fact *place)
{
    const char *source = mnt_fs_get_srcpath(line), *options = mnt_fs_get_options(line);
    if (has_option(options, "subvol") || has_option(options, "subvolid"))
        return text_equal(place->fs_type, "btrfs");
    return source && text_equal(path_absolute(pool, "/", source), path_absolute(pool, "/", mnt_fs_get_target(line)));
}

/* `top_size` is the length of the deepest mount point on the way to the dir, of whatever kind. */
static void find_missing_mount(struct pool *pool, const char *path, size_t top_size, struct place_fact *place)
{
    cleanup(table_free) struct libmnt_table *fstab = mnt_new_table();
    cleanup(iterator_free) struct libmnt_iter *iterator = mnt_new_iter(MNT_ITER_FORWARD);
    const char *file = fstab_path();
    uint64_t size = 0;
    cleanup(close_fd) int fd = open_with_size(AT_FDCWD, file, &size);
    if (fd < 0 || size > FSTAB_MAX_BYTES || !fstab || !iterator || mnt_table_parse_fstab(fstab, file) < 0)
        return;

    for (struct libmnt_fs *fs; mnt_table_next_fs(fstab, iterator, &fs) == 0;) {
        const char *listed = mnt_fs_get_target(fs);
        if (!listed || listed[0] != '/' || mnt_fs_is_swaparea(fs) || mnt_fs_is_pseudofs(fs))
            continue;

        /* Only a path on the way to this dir is resolved: any other may lie on a disk that hangs. */
        const char *target = path_absolute(pool, "/", listed);
        if (path_is_within(path, target))
            target = resolve_links(pool, target);
        if (path_is_within(place->real_path, target) && strlen(target) > strlen(place->mount) &&
            strlen(target) > strlen(place->missing_mount) &&
            !(strlen(target) <= top_size && attaches_nothing(pool, fs, place))) {
            TEXT_COPY(place->missing_mount, target);
            place->missing_mount_is_manual = has_option(mnt_fs_get_options(fs), "noauto");
        }
    }
}

static int count_lost_found(const char *path, uint32_t *count)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return -errno;
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;

    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, path);
    if (!dir) {
        /* Its link count still shows any user the directories in it. */
        *count = status.st_nlink > 2 ? (uint32_t)status.st_nlink - 2 : 0;
        return *count > 0 ? 0 : -errno;
    }
    while (*count < MAX_LOST_FOUND && next_entry(dir))
        ++*count;
    return 0;
}

static int locate(struct pool *pool, const char *path, struct place_fact *place)
{
    cleanup(table_free) struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
    struct mounts mounts = table ? find_mounts(table, place->real_path) : (struct mounts){0};
    if (!mounts.top)
        return -ENOENT;

    describe_mount(pool, mounts, place);
    find_missing_mount(pool, path, strlen(mnt_fs_get_target(mounts.top)), place);
    return 0;
}

void probe_place(const char *path, struct fact_sink *sink, struct place_fact *out)
{
    cleanup(pool_done) struct pool pool = {0};
    memset(out, 0, sizeof(*out));

    probe_step(sink, "looking up its path");
    if (strlen(path) >= PATH_MAX) {
        out->reading = reading_of(-ENAMETOOLONG);
        FACT_SEND(sink, FACT_PLACE, out);
        return;
    }

    /* Stepping into the dir makes an automounter mount it, which must happen before the mounts are read. */
    struct stat status;
    (void)stat(path_join(&pool, path, "."), &status);
    TEXT_COPY(out->real_path, resolve_links(&pool, path));

    out->reading = reading_of(locate(&pool, path, out));
    if (out->reading.error == 0) {
        probe_step(sink, "looking into lost+found");
        out->lost_found =
            reading_of(count_lost_found(path_join(&pool, out->mount, "lost+found"), &out->lost_found_count));
    }
    FACT_SEND(sink, FACT_PLACE, out);
}
