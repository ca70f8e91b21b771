/* Volumes that fstab lists above a log dir, and that are not mounted. */
#include "node/probe/mounts.h"
#include "node/probe/resolve.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#define MAX_BINDS 4
#define MAX_BAD_LINES 100
#define SEPARATORS " \t\r\xc2\xa0" /* With the bytes of a no-break space. */

struct search {
    struct libmnt_table *fstab;
    const char *path;
    struct place_fact *place;
    struct buffer text;
    unsigned bad_lines;
    struct pool pool;
};

static bool is_bind(struct libmnt_fs *line)
{
    return has_option(libmount.mnt_fs_get_options(line), "bind") ||
           has_option(libmount.mnt_fs_get_options(line), "rbind");
}

/* libmount takes the type "none", which a bind usually has, for a pseudo filesystem. */
static bool is_storage(struct libmnt_fs *line)
{
    const char *target = libmount.mnt_fs_get_target(line);
    return target && target[0] == '/' && !libmount.mnt_fs_is_swaparea(line) &&
           (is_bind(line) || !libmount.mnt_fs_is_pseudofs(line));
}

/* Whether a line, once it is mounted, looks like the directory bound to itself that `top` is at or below its target. */
static bool attaches_nothing(struct pool *pool, struct libmnt_fs *line, const char *target, struct libmnt_fs *top)
{
    const char *source = libmount.mnt_fs_get_srcpath(line), *top_target = libmount.mnt_fs_get_target(top),
               *top_root = libmount.mnt_fs_get_root(top);
    char *subvolume;
    size_t size;
    if (!path_is_within(top_target, target))
        return false;
    if (is_bind(line))
        return source &&
               text_equal(path_absolute(pool, "/", source), path_absolute(pool, "/", libmount.mnt_fs_get_target(line)));
    if (libmount.mnt_fs_get_option(line, "subvol", &subvolume, &size) != 0 || !subvolume || !top_root)
        return has_option(libmount.mnt_fs_get_options(line), "subvolid") && libmount.mnt_fs_match_fstype(top, "btrfs");

    const char *expected = pool_printf(pool, "/%.*s/%s", (int)size, subvolume, top_target + strlen(target));
    return text_equal(top_root, path_absolute(pool, "/", expected));
}

/* Returns the path that a mounted bind line takes the dir from, which may itself lie on a missing volume, or NULL. */
static const char *search_above(struct search *search, const struct mounts *mounts, const char *path,
                                const char *real_path)
{
    cleanup(iterator_free) struct libmnt_iter *iterator = libmount.mnt_new_iter(MNT_ITER_FORWARD);
    struct place_fact *place = search->place;
    const char *origin = NULL;

    for (struct libmnt_fs *line; iterator && libmount.mnt_table_next_fs(search->fstab, iterator, &line) == 0;) {
        if (!is_storage(line))
            continue;

        /* Only a path on the way to this dir is resolved: any other may lie on a disk that hangs. */
        const char *target = path_absolute(&search->pool, "/", libmount.mnt_fs_get_target(line)),
                   *home = libmount.mnt_fs_get_target(mounts->home);
        if (path_is_within(path, target))
            target = resolve_links(&search->pool, target);
        if (!path_is_within(real_path, target))
            continue;

        if (text_equal(target, home) && is_bind(line) && libmount.mnt_fs_get_srcpath(line))
            origin =
                path_absolute(&search->pool, "/",
                              path_join(&search->pool, libmount.mnt_fs_get_srcpath(line), real_path + strlen(target)));
        if (strlen(target) > strlen(home) && strlen(target) > strlen(place->missing_mount) &&
            !attaches_nothing(&search->pool, line, target, mounts->top)) {
            TEXT_COPY(place->missing_mount, target);
            place->missing_mount_is_manual = has_option(libmount.mnt_fs_get_options(line), "noauto");
        }
    }
    return origin;
}

/* libmount honours its variable only for root, and the gate is seldom root. */
const char *fstab_path(void)
{
    const char *path = secure_getenv("LIBMOUNT_FSTAB");
    return path ? path : libmount.mnt_get_fstab_path();
}

/* Whether a word of the line is a directory between the dir's mount point and the dir. */
static bool concerns_dir(struct search *search, int number)
{
    const char *start = search->text.data;
    for (int i = 1; i < number && strchr(start, '\n'); i++)
        start = strchr(start, '\n') + 1;

    char *line = pool_printf(&search->pool, "%.*s", (int)strcspn(start, "\n"), start), *rest;
    for (const char *word; (word = strtok_r(line, SEPARATORS, &rest)); line = NULL) {
        const char *target = path_absolute(&search->pool, "/", word);
        if (word[0] == '/' && strlen(target) > strlen(search->place->mount) &&
            (path_is_within(search->path, target) || path_is_within(search->place->real_path, target)))
            return true;
    }
    return false;
}

static int on_bad_line(struct libmnt_table *fstab, const char *file, int number)
{
    struct search *search = libmount.mnt_table_get_userdata(fstab);
    (void)file;
    if (search->bad_lines++ < MAX_BAD_LINES && !search->place->fstab_bad_line && concerns_dir(search, number))
        search->place->fstab_bad_line = number;
    return 1; /* Go on with the next. */
}

static int read_fstab(struct search *search)
{
    struct stat status;
    cleanup(close_fd) int fd = open_regular(AT_FDCWD, fstab_path());
    if (fd < 0 || fstat(fd, &status) < 0)
        return fd < 0 ? fd : -errno;

    int r = read_open(fd, (uint64_t)status.st_size, FSTAB_MAX_BYTES, &search->text);
    if (r < 0 || !search->fstab)
        return r < 0 ? r : -ENOMEM;

    search->place->fstab_written_ms = clock_ms_of(status.st_mtim);
    libmount.mnt_table_set_userdata(search->fstab, search);
    libmount.mnt_table_set_parser_errcb(search->fstab, on_bad_line);
    return libmount.mnt_table_parse_fstab(search->fstab, fstab_path());
}

static void search_done(struct search *search)
{
    buffer_done(&search->text);
    pool_done(&search->pool);
}

void find_missing_mount(const struct mounts *mounts, const char *path, struct place_fact *place)
{
    cleanup(table_free) struct libmnt_table *fstab = libmount.mnt_new_table();
    cleanup(search_done) struct search search = {fstab, path, .place = place};
    int r = read_fstab(&search);
    TEXT_COPY(place->fstab_path, fstab_path());
    place->fstab = reading_of(r == -ENOENT ? 0 : r);
    if (r < 0)
        return;

    const char *origin = search_above(&search, mounts, path, place->real_path);
    for (int binds = 0; origin && !place->missing_mount[0] && binds < MAX_BINDS; binds++) {
        cleanup(mounts_done) struct mounts of_origin = {0};
        const char *real_origin = resolve_links(&search.pool, origin);
        if (find_mounts(real_origin, &of_origin) < 0)
            return;
        origin = search_above(&search, &of_origin, origin, real_origin);
    }
}
