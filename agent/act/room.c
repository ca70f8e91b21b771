#include "act/room.h"
#include "act/checkpoints.h"

#include <kwarden/path.h>

#include <fcntl.h>
#include <unistd.h>

/* The empty file stays, as the sign that there was a ballast. */
int ballast_spend(struct site *site, const struct action *action)
{
    struct location at = site_location(site, action->dir, BALLAST_FILE);
    struct stat status;
    cleanup(close_fd) int fd = site_open_file(site, at, O_WRONLY);
    if (fd < 0 || fstat(fd, &status) < 0)
        return site_fail_at(site, fd < 0 ? fd : -errno, "opened", at);
    if (status.st_nlink > 1)
        return site_fail(site, -EMLINK, "%s has a second hard link, so it may be no ballast", location_text(site, at));
    return ftruncate(fd, 0) < 0 || fsync(fd) < 0 ? site_fail_at(site, -errno, "emptied", at) : 0;
}

int ballast_make(struct site *site, const struct action *action)
{
    struct location at = site_location(site, action->dir, BALLAST_FILE);
    int dir_fd = site->dirs[action->dir].fd;
    cleanup(close_fd) int fd = openat(dir_fd, BALLAST_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    bool is_new = fd >= 0;
    if (!is_new)
        fd = errno == EEXIST ? site_open_file(site, at, O_WRONLY) : -errno;
    if (fd < 0)
        return site_fail_at(site, fd, "made", at);
    if (fallocate(fd, 0, 0, (off_t)action->bytes) == 0 && fsync(fd) == 0 && sync_dir(dir_fd) == 0)
        return 0;

    int r = site_fail_at(site, -errno, "made", at);
    if (is_new)
        unlinkat(dir_fd, BALLAST_FILE, 0);
    else if (ftruncate(fd, 0) < 0)
        r = -errno;
    return r;
}

static int remove_or_note(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                          void *context)
{
    struct words *dirs = context;
    probe_step(site->sink, "removing files");
    if (!S_ISDIR(status->st_mode))
        return unlinkat(entry.dir_fd, entry.name, 0) < 0 ? site_fail_at(site, -errno, "removed", at) : 0;

    ARRAY_PUSH(dirs->all, at.path);
    return 1;
}

int tree_remove(struct site *site, struct location top)
{
    cleanup(words_done) struct words dirs = {0};
    struct stat status;
    if (site_stat(site, top, &status) == -ENOENT)
        return 0;

    ARRAY_PUSH(dirs.all, top.path);
    int r = site_walk(site, top, remove_or_note, &dirs);
    for (size_t i = dirs.all.count; r == 0 && i-- > 0;) {
        cleanup(dir_entry_done) struct dir_entry entry;
        struct location at = {top.root, dirs.all.items[i]};
        r = site_find(site, at, &entry);
        if (r == 0)
            r = unlinkat(entry.dir_fd, entry.name, AT_REMOVEDIR) < 0 ? -errno : entry_sync(entry);
        site_fail_at(site, r, "removed", at);
    }
    return r;
}

struct marked {
    struct words logs, files;
    struct words swapping; /* The partitions that have a .swap. */
};

static int note_if_marked(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                          void *context)
{
    struct marked *marked = context;
    struct partition_name name;
    if (!strchr(at.path, '/')) {
        if (!S_ISDIR(status->st_mode) || !partition_name_parse(at.path, &name))
            return 0;
        if (name.state == LOG_DELETE)
            ARRAY_PUSH(marked->logs.all, at.path);
        return name.state != LOG_DELETE && check_access(entry.dir_fd, entry.name, R_OK | X_OK) == 0;
    }

    struct file_name file = file_name_parse(entry.name);
    if (S_ISREG(status->st_mode) && (file.kind == FILE_DELETED || (file.kind == FILE_CLEANED && file.has_offset)))
        ARRAY_PUSH(marked->files.all, at.path);
    if (file.kind == FILE_SWAP)
        ARRAY_PUSH(marked->swapping.all, path_first_name(&site->pool, at.path));
    return 0;
}

/* Beside a .swap, a .cleaned is what tells Kafka that the swap is incomplete. */
static int delete_file(struct site *site, struct location at, const struct marked *marked)
{
    cleanup(dir_entry_done) struct dir_entry entry = {.dir_fd = -1};
    if (words_contain(&marked->swapping, path_first_name(&site->pool, at.path)))
        return 0;

    probe_step(site->sink, "removing files");
    int r = site_find(site, at, &entry);
    return site_fail_at(site, r == 0 && unlinkat(entry.dir_fd, entry.name, 0) < 0 ? -errno : r, "removed", at);
}

/* On a full disk Kafka could not take the log out of its recovery points, where it would now pass for a lost one. */
static int delete_log(struct site *site, size_t dir, const char *path)
{
    struct partition_name name;
    struct stat status;
    int r = tree_remove(site, site_location(site, dir, path));
    if (r < 0 || !partition_name_parse(path, &name))
        return r;

    const char *current = pool_printf(&site->pool, "%.*s-%d", (int)name.topic.size, name.topic.data, name.partition);
    if (site_stat(site, site_location(site, dir, current), &status) == -ENOENT)
        checkpoint_set(site, dir, CHECKPOINT_RECOVERY_POINT, current, NO_LINE);
    site->result.failure[0] = '\0';
    return 0;
}

int marked_files_delete(struct site *site, const struct action *action)
{
    struct marked marked = {0};
    struct location top = site_location(site, action->dir, "");
    int r = site_walk(site, top, note_if_marked, &marked);
    for (size_t i = 0; r == 0 && i < marked.files.all.count; i++)
        r = delete_file(site, site_location(site, action->dir, marked.files.all.items[i]), &marked);
    for (size_t i = 0; r == 0 && i < marked.logs.all.count; i++)
        r = delete_log(site, action->dir, marked.logs.all.items[i]);

    words_done(&marked.logs);
    words_done(&marked.files);
    words_done(&marked.swapping);

    /* ext4 gives blocks out again only once it has committed their release. */
    return r == 0 && syncfs(site->dirs[action->dir].fd) < 0 ? site_fail_at(site, -errno, "synced", top) : r;
}
