#include "act/aside.h"
#include "act/access.h"

#include <kwarden/path.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* With an offset, the mark and those of a temporary file, a name then stays within 255 bytes. */
#define MOST_PATH_BYTES 170
#define MAX_FLATTENED 20000

const char *aside_stamp(struct site *site)
{
    char stamp[24] = "";
    struct tm utc;
    if (gmtime_r(&(time_t){time(NULL)}, &utc))
        strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", &utc);
    return pool_printf(&site->pool, "%s", stamp);
}

/*
 * The path with a + for each slash, the time, and the place in the journal. kafka-dump-log wants a segment's offset
 * before the first dot, and .log at the end.
 */
static const char *name_for(struct site *site, const char *path, bool is_whole)
{
    struct file_name file = file_name_parse(path_last_name(path));
    bool is_segment = is_whole && file.kind == FILE_LOG && file.canonical && strchr(path, '/');
    size_t size = is_segment ? (size_t)(path_last_name(path) - 1 - path) : strlen(path);
    size_t skipped = size - MIN(size, MOST_PATH_BYTES);
    char *flat = pool_adopt(&site->pool, xstrndup(path + skipped, size - skipped));
    for (char *slash; (slash = strchr(flat, '/'));)
        *slash = '+';

    return pool_printf(&site->pool, "%.*s%s" ASIDE_MARK "-%s-%zu%s",
                       is_segment ? (int)strcspn(path_last_name(path), ".") + 1 : 0, path_last_name(path),
                       flat + (flat[0] == '.'), aside_stamp(site), site->intents->all.count, is_segment ? ".log" : "");
}

static bool lies_in_a_log_dir(const struct snapshot *snapshot, const char *path)
{
    for (size_t i = 0; i < snapshot->node.dir_count; i++)
        if (snapshot->dirs[i].place.real_path[0] && path_is_within(path, snapshot->dirs[i].place.real_path))
            return true;
    return false;
}

/* The directory beside the log dir, which is made if need be. Returns 1, 0 if there can be none, or an error. */
static int find_beside(struct site *site, size_t dir, struct location *out)
{
    const struct snapshot *snapshot = site->execution->snapshot;
    const struct dir_facts *facts = &snapshot->dirs[dir];
    const char *real_path = facts->place.real_path, *parent = path_parent(&site->pool, real_path);
    struct stat status;
    *out = (struct location){parent, pool_printf(&site->pool, "%s" ASIDE_MARK, path_last_name(real_path))};
    if (!reading_is_known(facts->place.reading) || text_equal(real_path, facts->place.mount) ||
        lies_in_a_log_dir(snapshot, location_text(site, *out)) || site->result.failure[0])
        return 0;

    int r = 0;
    if (site_stat(site, *out, &status) == -ENOENT && check_access(AT_FDCWD, parent, W_OK | X_OK) == 0 &&
        site_stat(site, (struct location){parent, ""}, &status) == 0 && status.st_dev == facts->dir.device)
        r = change_make_dir(site, *out, (facts->dir.mode & 0755) | S_IRWXU);
    if (r < 0 && r != -ENOSPC && r != -EDQUOT && r != -EACCES && r != -EPERM)
        return r;

    site->result.failure[0] = '\0';
    return site_stat(site, *out, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           status.st_dev == facts->dir.device;
}

void aside_note(struct site *site, struct location kept)
{
    if (site->result.kept_count++ == 0)
        TEXT_COPY(site->result.kept, location_text(site, kept));
}

static int find_home(struct site *site, size_t dir, struct location *out)
{
    int r = find_beside(site, dir, out);
    if (r == 0)
        *out = site_location(site, dir, "");
    return MIN(r, 0);
}

static struct location place_in(struct site *site, struct location home, const char *path, bool is_whole)
{
    struct location place = location_below(site, home, name_for(site, path, is_whole));
    aside_note(site, place);
    return place;
}

int aside_find_place(struct site *site, size_t dir, const char *path, struct location *out)
{
    struct location home = {site->execution->save_to, ""};
    int r = home.root ? 0 : find_home(site, dir, &home);
    if (r == 0)
        *out = place_in(site, home, path, false);
    return r;
}

/* To Kafka a link to a directory is a directory, so a plain file takes its target. */
static int flatten_link(struct site *site, struct location at)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    char target[PATH_MAX] = "";
    int r = site_find(site, at, &entry);
    if (r == 0 && readlinkat(entry.dir_fd, entry.name, target, sizeof(target) - 1) < 0)
        r = -errno;
    if (r < 0)
        return site_fail_at(site, r, "read", at);

    const char *text = pool_printf(&site->pool, "This was a symbolic link to %s\n", target);
    r = change_write(site, place_in(site, (struct location){at.root, ""}, at.path, false), span_of(text));
    return r < 0 ? r : change_remove_link(site, at, target);
}

static int flatten_entry(struct site *site, struct location at)
{
    struct stat status;
    int r = site_fail_at(site, site_stat(site, at, &status), "examined", at);
    probe_step(site->sink, "setting files aside");
    if (r < 0)
        return r;
    if (S_ISDIR(status.st_mode))
        return change_remove_dir(site, at);
    if (S_ISLNK(status.st_mode))
        return flatten_link(site, at);
    return change_rename(site, at, place_in(site, (struct location){at.root, ""}, at.path, true));
}

static int list_entry(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                      void *context)
{
    (void)entry, (void)status;
    struct words *paths = context;
    ARRAY_PUSH(paths->all, at.path);
    if (paths->all.count <= MAX_FLATTENED)
        return 1;
    return site_fail(site, -E2BIG,
                     "It has more than %d files, and there is no place for a directory beside the log dir. Move it "
                     "to another disk",
                     MAX_FLATTENED);
}

static int flatten(struct site *site, struct location top, bool is_dir)
{
    cleanup(words_done) struct words paths = {0};
    ARRAY_PUSH(paths.all, top.path);
    int r = is_dir ? site_walk(site, top, list_entry, &paths) : 0;
    for (size_t i = paths.all.count; r == 0 && i-- > 0;)
        r = flatten_entry(site, (struct location){top.root, paths.all.items[i]});
    return r;
}

int aside_move(struct site *site, size_t dir, const char *path)
{
    struct location at = site_location(site, dir, path), beside = {0};
    struct stat status;
    int r = site_fail_at(site, site_stat(site, at, &status), "set aside", at);
    if (r == 0 && S_ISDIR(status.st_mode))
        r = access_open_tree(site, at);
    if (r == 0)
        r = find_beside(site, dir, &beside);
    if (r < 0)
        return r;
    return r > 0 ? change_rename(site, at, place_in(site, beside, path, true))
                 : flatten(site, at, S_ISDIR(status.st_mode));
}

int aside_replace(struct site *site, size_t dir, const char *path, struct span contents)
{
    cleanup(buffer_done) struct buffer old = {0};
    struct location at = site_location(site, dir, path), home;
    int r = site_read(site, at, &old);
    if (r < 0)
        r = r == -ENOENT ? 0 : aside_move(site, dir, path);
    else if (old.size > 0 && (r = find_home(site, dir, &home)) == 0)
        r = change_write(site, place_in(site, home, path, false), (struct span){old.data, old.size});
    return r < 0 ? r : change_write(site, at, contents);
}
