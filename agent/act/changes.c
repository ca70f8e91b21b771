#include "act/changes.h"

#include <kwarden/atomic_file.h>
#include <kwarden/clock.h>

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define NEW_FILE_MODE 0644
#define PERMISSIONS 07777

static int result_of(int returned)
{
    return returned < 0 ? -errno : 0;
}

int entry_sync(struct dir_entry entry)
{
    return sync_dir(entry.dir_fd);
}

int location_sync(struct site *site, struct location at)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, at, &entry);
    return r < 0 ? r : entry_sync(entry);
}

/* No call changes a mode without following a link, but a descriptor's own name under /proc leads nowhere else. */
int entry_set_mode(struct dir_entry entry, mode_t mode)
{
    struct stat status;
    cleanup(close_fd) int fd = openat(entry.dir_fd, entry.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;

    cleanup(free_pointer) char *self = xasprintf("/proc/self/fd/%d", fd);
    return S_ISLNK(status.st_mode) ? -ELOOP : result_of(chmod(self, mode & PERMISSIONS));
}

static int remove_entry(struct dir_entry entry, int flags)
{
    return unlinkat(entry.dir_fd, entry.name, flags) < 0 && errno != ENOENT ? -errno : 0;
}

static int remove_temporary(struct dir_entry entry)
{
    cleanup(free_pointer) char *name = xasprintf(".%s" ATOMIC_FILE_SUFFIX, entry.name);
    return remove_entry((struct dir_entry){entry.dir_fd, name}, 0);
}

static int write_file(struct dir_entry entry, struct span contents, mode_t mode, const struct timespec *written)
{
    return atomic_file_write(
        &(struct atomic_file){entry.dir_fd, entry.name, contents, mode, (uid_t)-1, (gid_t)-1, .written = written});
}

static int announce_write(struct site *site, struct location at, struct intent *out)
{
    cleanup(buffer_done) struct buffer old = {0};
    struct stat status;
    int r = site_stat(site, at, &status);
    if (r == 0)
        r = site_read(site, at, &old);
    if (r < 0 && r != -ENOENT)
        return site_fail_at(site, r, "replaced", at);

    *out = (struct intent){INTENT_WRITE, at, .mode = NO_MODE, .time = NOT_BY_KAFKA};
    if (r == 0) {
        out->mode = status.st_mode & 0777;
        out->time = status.st_mtim;
        out->old.size = old.size;
        out->old.data = pool_adopt(&site->pool, buffer_take(&old));
    }
    return intents_push(site, *out);
}

int change_announce_write(struct site *site, struct location at)
{
    struct intent intent;
    return site->intents ? announce_write(site, at, &intent) : 0;
}

int change_write(struct site *site, struct location at, struct span contents)
{
    cleanup(dir_entry_done) struct dir_entry entry = {.dir_fd = -1};
    struct intent intent = {0};
    int r = announce_write(site, at, &intent);
    if (r == 0)
        r = site_find(site, at, &entry);

    bool is_new = intent.mode == NO_MODE, is_witness = is_kafkas_own(at.path, &(struct stat){.st_mode = S_IFREG});
    if (r == 0)
        r = write_file(entry, contents, is_new ? NEW_FILE_MODE : intent.mode,
                       is_new && (!is_witness || strchr(at.path, '/')) ? NULL : &intent.time);
    return site_fail_at(site, r, "written", at);
}

/* The intent has the time of the file that it has replaced: for a marker, that of the broker's stop. */
static bool has_accepted_since(const struct snapshot *snapshot, const struct intent *intent)
{
    for (size_t i = 0; i < snapshot->pins.accepted.count; i++)
        if (snapshot->pins.accepted.items[i].time_ms >= clock_ms_of(intent->time))
            return true;
    return false;
}

static int revert_write(struct site *site, const struct intent *intent, struct dir_entry entry)
{
    cleanup(buffer_done) struct buffer now = {0};
    int r = remove_temporary(entry);
    if (r == 0 && intent->mode == NO_MODE)
        return remove_entry(entry, 0);

    /* What `accept` has done since is not taken back. */
    if (r == 0 && text_equal(intent->at.path, MARKER_FILE) && has_accepted_since(site->execution->snapshot, intent))
        return 0;

    /* A write that has failed for want of room would fail again. */
    if (r < 0 ||
        (site_read(site, intent->at, &now) == 0 && span_compare((struct span){now.data, now.size}, intent->old) == 0))
        return r;
    return write_file(entry, intent->old, intent->mode, &intent->time);
}

/* The locks keep Kafka out, and not every filesystem has RENAME_NOREPLACE. */
static int rename_entry(struct dir_entry from, struct dir_entry to)
{
    struct stat status;
    if (fstatat(to.dir_fd, to.name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return -EEXIST;

    int r = errno == ENOENT ? result_of(renameat(from.dir_fd, from.name, to.dir_fd, to.name)) : -errno;
    if (r == 0)
        r = entry_sync(to);
    return r < 0 ? r : entry_sync(from);
}

static int rename_location(struct site *site, struct location from, struct location to)
{
    cleanup(dir_entry_done) struct dir_entry source = {.dir_fd = -1}, target = {.dir_fd = -1};
    int r = site_find(site, from, &source);
    if (r >= 0)
        r = site_find(site, to, &target);
    return r < 0 ? r : rename_entry(source, target);
}

int change_rename(struct site *site, struct location from, struct location to)
{
    struct stat status;
    if (site_stat(site, to, &status) == 0)
        return site_fail_at(site, -EEXIST, "made", to);

    int r = intents_push(site, (struct intent){INTENT_RENAME, from, .to = to});
    return r < 0 ? r : site_fail_at(site, rename_location(site, from, to), "renamed", from);
}

struct tail {
    struct copier copier;
    int fd;
    struct byte_range range;
};

static int write_tail(int fd, void *context)
{
    struct tail *tail = context;
    return copy_append(&tail->copier, tail->fd, tail->range, fd);
}

/* Leaves the file's first bytes, and appends those ranges of the saved rest. Retention may go by the file's time. */
static int rebuild_tail(struct site *site, const struct intent *cut, const struct byte_range *ranges, size_t count)
{
    struct copier copier = {site->sink, .doing = "mending a segment"};
    uint64_t byte = (uint64_t)cut->number;
    cleanup(close_fd) int fd = site_open_file(site, cut->at, O_WRONLY),
                          saved_fd = site_open_file(site, cut->to, O_RDONLY);
    if (fd < 0 || saved_fd < 0)
        return fd < 0 ? fd : saved_fd;

    int r = result_of(ftruncate(fd, (off_t)byte));
    for (size_t i = 0; r == 0 && i < count; i++)
        r = copy_append(&copier, saved_fd, (struct byte_range){ranges[i].from - byte, ranges[i].to - byte}, fd);
    if (r == 0 && futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, cut->time}) < 0 && errno != EPERM)
        r = -errno;
    return r < 0 ? r : result_of(fsync(fd));
}

int change_cut(struct site *site, struct location at, uint64_t byte, struct location saved,
               const struct byte_range *keep, size_t keep_count)
{
    cleanup(dir_entry_done) struct dir_entry entry = {.dir_fd = -1};
    cleanup(close_fd) int fd = site_open_file(site, at, O_RDWR);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return site_fail_at(site, fd < 0 ? fd : -errno, "opened", at);
    if (status.st_nlink > 1)
        return site_fail(site, -EMLINK, "%s has a second hard link, perhaps a backup, which a cut would change too",
                         location_text(site, at));

    struct intent cut = {INTENT_CUT, at, saved, (int64_t)byte, .time = status.st_mtim};
    struct tail tail = {{site->sink, .doing = "saving a tail"}, fd, {byte, (uint64_t)status.st_size}};
    int r = site_fail_at(site, site_find(site, saved, &entry), "written", saved);
    if (r == 0)
        r = intents_push(site, cut);
    if (r < 0)
        return r;

    struct atomic_file file = {entry.dir_fd,          entry.name, span_of(""),
                               status.st_mode & 0666, (uid_t)-1,  .group = (gid_t)-1};
    r = atomic_file_write_more(&file, (struct more_contents){write_tail, &tail});
    if (r < 0)
        return site_fail_at(site, r, "written", saved);
    return site_fail_at(site, rebuild_tail(site, &cut, keep, keep_count), "cut", at);
}

/* The saved file is whole if it is there at all. It is on the disk before the segment is cut, and until that is whole.
 */
static int revert_cut(struct site *site, const struct intent *cut)
{
    cleanup(dir_entry_done) struct dir_entry saved;
    struct stat status;
    int r = site_find(site, cut->to, &saved);
    if (r == 0)
        r = remove_temporary(saved);
    if (r == 0)
        r = entry_sync(saved);
    if (r < 0 || fstatat(saved.dir_fd, saved.name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return r < 0 || errno == ENOENT ? r : -errno;

    uint64_t byte = (uint64_t)cut->number;
    r = rebuild_tail(site, cut, &(struct byte_range){byte, byte + (uint64_t)status.st_size}, 1);
    if (r == 0)
        r = remove_entry(saved, 0);
    return r < 0 ? r : entry_sync(saved);
}

static int make_dir(struct dir_entry entry, mode_t mode)
{
    if (mkdirat(entry.dir_fd, entry.name, S_IRWXU) < 0 && errno != EEXIST)
        return -errno;
    return entry_set_mode(entry, mode);
}

/* The changes that concern one name, forwards or backwards. A directory that others have come to use stays. */
static int change_entry(struct site *site, const struct intent *intent, struct dir_entry entry, bool reverts)
{
    int r;
    switch (intent->kind) {
    case INTENT_WRITE:
        return revert_write(site, intent, entry);
    case INTENT_MAKE_DIR:
        r = reverts ? remove_entry(entry, AT_REMOVEDIR) : make_dir(entry, intent->mode);
        return reverts && r == -ENOTEMPTY ? 0 : r;
    case INTENT_REMOVE_DIR:
        return reverts ? make_dir(entry, intent->mode) : remove_entry(entry, AT_REMOVEDIR);
    case INTENT_REMOVE_LINK:
        r = reverts ? result_of(symlinkat(intent->old.data, entry.dir_fd, entry.name)) : remove_entry(entry, 0);
        return r == -EEXIST ? 0 : r;
    default:
        return -EINVAL;
    }
}

static int change_durably(struct site *site, const struct intent *intent, bool reverts)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, intent->at, &entry);
    if (r == 0)
        r = change_entry(site, intent, entry, reverts);
    return r < 0 ? r : entry_sync(entry);
}

static int change(struct site *site, struct intent intent, const char *doing)
{
    int r = intents_push(site, intent);
    return r < 0 ? r : site_fail_at(site, change_durably(site, &intent, false), doing, intent.at);
}

int change_make_dir(struct site *site, struct location at, mode_t mode)
{
    return change(site, (struct intent){INTENT_MAKE_DIR, at, .mode = mode}, "made");
}

int change_remove_dir(struct site *site, struct location at)
{
    struct stat status;
    int r = site_fail_at(site, site_stat(site, at, &status), "removed", at);
    return r < 0 ? r : change(site, (struct intent){INTENT_REMOVE_DIR, at, .mode = status.st_mode}, "removed");
}

int change_remove_link(struct site *site, struct location at, const char *target)
{
    return change(site, (struct intent){INTENT_REMOVE_LINK, at, .old = span_of(target)}, "removed");
}

static int set_mode(struct site *site, struct location at, mode_t mode)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    struct stat status;
    int r = site_find(site, at, &entry);
    if (r < 0 || fstatat(entry.dir_fd, entry.name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return r < 0 ? r : -errno;
    return (status.st_mode & PERMISSIONS) == (mode & PERMISSIONS) ? 0 : entry_set_mode(entry, mode);
}

int change_mode(struct site *site, struct location at, mode_t old, mode_t mode)
{
    int r = intents_push(site, (struct intent){INTENT_MODE, at, .mode = old});
    return r < 0 ? r : site_fail_at(site, set_mode(site, at, mode), "given its mode", at);
}

static int revert_rename(struct site *site, const struct intent *intent)
{
    struct stat status;
    int r = site_stat(site, intent->to, &status);
    if (r != -ENOENT)
        return r < 0 ? r : rename_location(site, intent->to, intent->at);

    /* A killed run may have renamed it back, and not synced that. */
    return location_sync(site, intent->at);
}

int change_revert(struct site *site, const struct intent *intent)
{
    int r;
    if (intent->kind == INTENT_RENAME)
        r = revert_rename(site, intent);
    else if (intent->kind == INTENT_CUT)
        r = revert_cut(site, intent);
    else if (intent->kind == INTENT_MODE)
        r = set_mode(site, intent->at, intent->mode);
    else
        r = change_durably(site, intent, true);
    return site_fail_at(site, r, "put back", intent->at);
}
