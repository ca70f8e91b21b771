#include "act/site.h"

#include <kwarden/path.h>
#include <kwarden/probe.h>
#include <kwarden/safe_open.h>

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define ENTRIES_TO_A_STEP 512

struct site *site_new(const struct execution *execution, struct fact_sink *sink)
{
    struct site *site = xcalloc(1, sizeof(*site));
    site->execution = execution;
    site->sink = sink;
    site->dir_count = execution->dirs.all.count;
    for (size_t i = 0; i < site->dir_count; i++)
        site->dirs[i] = (struct site_dir){execution->dirs.all.items[i], -1, -1, .old_mode = NO_MODE};
    return site;
}

void site_free(struct site **site)
{
    site_unlock(*site);
    for (size_t i = 0; i < (*site)->dir_count; i++)
        close_fd(&(*site)->dirs[i].fd);
    pool_done(&(*site)->pool);
    free(*site);
}

static int open_root(const char *path)
{
    bool diverted;
    int fd = safe_open_dir(path, &diverted);
    if (fd < 0 || !diverted || geteuid() != 0)
        return fd;

    close(fd);
    return -EXDEV;
}

static const char *open_log_dir(struct site *site, struct site_dir *dir)
{
    struct stat status;
    dir->fd = open_root(dir->path);
    if (dir->fd == -EXDEV)
        return "The way to the dir leads through a link that root does not own, and root does not follow it";
    if (dir->fd < 0 || fstat(dir->fd, &status) < 0)
        return pool_printf(&site->pool, "The dir cannot be opened: %s", error_text(dir->fd < 0 ? -dir->fd : errno));
    if (geteuid() != 0 && geteuid() != status.st_uid && site->execution->user->viewpoint != VIEW_BROKER)
        return pool_printf(
            &site->pool,
            "The dir belongs to uid %u, and what this user writes would not. Run this as root, or pass --user",
            status.st_uid);
    return NULL;
}

void site_open_dirs(struct site *site)
{
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++) {
        probe_step(site->sink, "opening a log dir");
        dir->problem = dir->path ? open_log_dir(site, dir) : "The dir is listed twice, or cannot be used";
        if (dir->problem)
            close_fd(&dir->fd);
    }
}

int site_lock(struct site *site)
{
    int r = 0;
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++) {
        if (dir->fd < 0 || dir->lock_fd >= 0)
            continue;

        probe_step(site->sink, "taking its lock");
        bool is_new = check_access(dir->fd, LOCK_FILE, F_OK) == -ENOENT;
        dir->lock_fd = lock_take_for_repair(dir->fd, site->execution->may_create_locks);
        dir->lock_error = dir->lock_fd < 0 ? -dir->lock_fd : 0;
        dir->made_lock = is_new && dir->lock_fd >= 0;
        if (dir->lock_error == EBUSY)
            r = site_fail(site, -EBUSY, "Another process has taken the lock of %s. Stop the broker first", dir->path);
    }
    return r;
}

void site_unlock(struct site *site)
{
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++) {
        if (dir->made_lock && site->execution->is_journaled)
            unlinkat(dir->fd, LOCK_FILE, 0);
        dir->made_lock = false;
        close_fd(&dir->lock_fd);
    }
}

int site_fail(struct site *site, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!site->result.failure[0])
        TEXT_COPY(site->result.failure, pool_vprintf(&site->pool, format, arguments));
    va_end(arguments);
    return error;
}

int site_fail_at(struct site *site, int error, const char *doing, struct location at)
{
    if (error >= 0)
        return error;

    const char *why = error == -ELOOP ? "A symbolic link is in the way, and kwarden follows none" : error_text(-error);
    return site_fail(site, error, "%s cannot be %s: %s", location_text(site, at), doing, why);
}

struct location site_location(const struct site *site, size_t dir, const char *path)
{
    return (struct location){site->dirs[dir].path, path};
}

struct location location_below(struct site *site, struct location parent, const char *name)
{
    return (struct location){parent.root,
                             pool_printf(&site->pool, "%s%s%s", parent.path, *parent.path ? "/" : "", name)};
}

const char *location_text(struct site *site, struct location at)
{
    return *at.path ? path_join(&site->pool, at.root, at.path) : at.root;
}

static int open_subdir(int dir_fd, const char *name)
{
    struct stat status;
    int fd = openat(dir_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), error = errno;
    if (fd >= 0)
        return fd;
    return fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(status.st_mode) ? -ELOOP : -error;
}

/* Root has no business outside the log dirs, unless it is the broker's user itself. */
static int open_known_root(const struct site *site, const char *root)
{
    for (const struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
        if (dir->path && text_equal(dir->path, root))
            return dir->fd < 0 ? -ENODATA : open_subdir(dir->fd, ".");
    return geteuid() == site->execution->user->user.uid ? open_root(root) : -EPERM;
}

void dir_entry_done(struct dir_entry *entry)
{
    close_fd(&entry->dir_fd);
}

int site_find(struct site *site, struct location at, struct dir_entry *out)
{
    *out = (struct dir_entry){open_known_root(site, at.root), *at.path ? at.path : "."};
    for (const char *slash; out->dir_fd >= 0 && (slash = strchr(out->name, '/')); out->name = slash + 1) {
        cleanup(free_pointer) char *name = xstrndup(out->name, (size_t)(slash - out->name));
        int fd = text_equal(name, "..") ? -EINVAL : open_subdir(out->dir_fd, name);
        close(out->dir_fd);
        out->dir_fd = fd;
    }
    if (out->dir_fd < 0)
        return out->dir_fd;
    return text_equal(out->name, "..") ? -EINVAL : 0;
}

int site_stat(struct site *site, struct location at, struct stat *out)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, at, &entry);
    return r == 0 && fstatat(entry.dir_fd, entry.name, out, AT_SYMLINK_NOFOLLOW) < 0 ? -errno : r;
}

int site_open_dir(struct site *site, struct location at)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, at, &entry);
    return r < 0 ? r : open_subdir(entry.dir_fd, entry.name);
}

int site_open_file(struct site *site, struct location at, int access)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    struct stat status;
    int r = site_find(site, at, &entry);
    if (r == 0 && fstatat(entry.dir_fd, entry.name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        r = -errno;
    else if (r == 0)
        r = S_ISLNK(status.st_mode) ? -ELOOP : require_regular(status.st_mode);
    if (r < 0)
        return r;

    int fd = openat(entry.dir_fd, entry.name, access | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

int site_read(struct site *site, struct location at, struct buffer *out)
{
    struct stat status;
    cleanup(close_fd) int fd = site_open_file(site, at, O_RDONLY);
    if (fd < 0 || fstat(fd, &status) < 0)
        return fd < 0 ? fd : -errno;
    return read_open(fd, (uint64_t)status.st_size, CHECKPOINT_MAX_BYTES, out);
}

struct walker {
    visitor visit;
    void *context;
    struct words waiting; /* The paths of the directories that are yet to be listed. */
    size_t entries;
};

static int walk_dir(struct site *site, struct location at, struct walker *walker)
{
    struct stat parent, status;
    cleanup(close_fd) int fd = site_open_dir(site, at);
    cleanup(close_dir) DIR *dir = fd < 0 ? NULL : open_dir(fd, ".");
    if (!dir || fstat(fd, &parent) < 0)
        return site_fail_at(site, fd < 0 ? fd : -errno, "listed", at);

    for (const struct dirent *entry; (entry = next_entry(dir));) {
        struct location below = location_below(site, at, entry->d_name);
        if (walker->entries++ % ENTRIES_TO_A_STEP == 0)
            probe_step(site->sink, "listing a directory");
        if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return site_fail_at(site, -errno, "examined", below);

        int r = walker->visit(site, below, (struct dir_entry){fd, entry->d_name}, &status, walker->context);
        if (r < 0)
            return r;
        if (r > 0 && S_ISDIR(status.st_mode) && status.st_dev == parent.st_dev)
            ARRAY_PUSH(walker->waiting.all, below.path);
    }
    return site_fail_at(site, -errno, "listed", at);
}

int site_walk(struct site *site, struct location top, visitor visit, void *context)
{
    struct walker walker = {visit, context, .entries = 0};
    int r = walk_dir(site, top, &walker);
    for (size_t i = 0; r == 0 && i < walker.waiting.all.count; i++)
        r = walk_dir(site, (struct location){top.root, walker.waiting.all.items[i]}, &walker);
    words_done(&walker.waiting);
    return r;
}

static bool is_file_of_log_dir(const char *name)
{
    static const char *const names[] = {META_FILE, LOCK_FILE, MARKER_FILE, BOOTSTRAP_FILE};
    cleanup(free_pointer) char *stem = xstrndup(name, strlen(name) - (text_ends_with(name, ".tmp") ? 4 : 0));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        if (text_equal(stem, names[i]))
            return true;
    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_KIND_COUNT; kind++)
        if (text_equal(stem, checkpoint_file_name(kind)))
            return true;
    return false;
}

bool is_kafkas_own(const char *path, const struct stat *status)
{
    struct partition_name name;
    if (strchr(path, '/'))
        return S_ISREG(status->st_mode);
    if (S_ISDIR(status->st_mode))
        return partition_name_parse(path, &name) || text_equal(path, REMOTE_CACHE_DIR);
    return S_ISREG(status->st_mode) && is_file_of_log_dir(path);
}

int site_list_segments(struct site *site, struct location at, struct segment_list *out)
{
    cleanup(close_fd) int fd = site_open_dir(site, at);
    return site_fail_at(site, fd < 0 ? fd : segments_list(fd, out), "listed", at);
}
