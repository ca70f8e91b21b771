/*
 * The only part of a cure that runs as root. The broker's user can put anything into a log dir, so it changes only
 * plain files and directories, by descriptors that no link has led to, and no file that has a second name.
 */
#include "act/access.h"

#include <fcntl.h>
#include <unistd.h>

bool owners_matter_to(const struct action *action)
{
    return action->kind == ACTION_GIVE_BACK || action->kind == ACTION_DROP_COPY ||
           (action->kind == ACTION_SET_ASIDE && !strchr(action->path, '/'));
}

/* The name is looked at after it was opened, so that a hard link cannot be made for the one and gone for the other. */
static int set_owner(struct dir_entry entry, uid_t from, uid_t uid, gid_t gid)
{
    struct stat opened, named;
    cleanup(close_fd) int fd = openat(entry.dir_fd, entry.name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &opened) < 0 || fstatat(entry.dir_fd, entry.name, &named, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;

    bool is_plain = S_ISDIR(opened.st_mode) || (S_ISREG(opened.st_mode) && opened.st_nlink == 1 && named.st_nlink == 1);
    if (!is_plain || opened.st_ino != named.st_ino || opened.st_uid != from)
        return 0;

    /* An immutable file stays as it is, and is named by the step that follows. */
    return fchownat(fd, "", uid, gid, AT_EMPTY_PATH) < 0 && errno != EPERM ? -errno : 0;
}

/* A disk that is too full for the record must not keep the files closed that would make room. */
static int give(struct site *site, struct location at, struct dir_entry entry, const struct stat *status)
{
    const struct user_fact *user = &site->execution->user->user;
    struct stat parent;
    if (status->st_uid == user->uid || fstat(entry.dir_fd, &parent) < 0 || parent.st_dev != status->st_dev)
        return 0;

    int r = intents_push(site, (struct intent){INTENT_OWNER, at, .number = status->st_uid, .mode = status->st_gid});
    if (r == -ENOSPC || r == -EDQUOT)
        site->result.failure[0] = '\0';
    else if (r < 0)
        return r;
    return site_fail_at(site, set_owner(entry, status->st_uid, user->uid, user->gid), "given back", at);
}

static int give_kafkas_own(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                           void *context)
{
    (void)context;
    bool is_ballast = S_ISREG(status->st_mode) && text_equal(at.path, BALLAST_FILE);
    if (!is_kafkas_own(at.path, status) && !is_ballast)
        return 0;

    int r = give(site, at, entry, status);
    return r < 0 ? r : 1;
}

static int give_subdir(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                       void *context)
{
    (void)context;
    int r = S_ISDIR(status->st_mode) ? give(site, at, entry, status) : 0;
    return r < 0 ? r : 1;
}

/* A mistake in log.dirs can name any directory of the host. */
static int require_log_dir(struct site *site, const struct site_dir *dir)
{
    struct stat status, file;
    if (fstat(dir->fd, &status) < 0)
        return site_fail_at(site, -errno, "examined", (struct location){dir->path, ""});
    if (status.st_uid != 0 && status.st_uid != site->execution->user->user.uid)
        return site_fail(site, -EPERM, "%s belongs to uid %u. If that is the broker's user, pass --user", dir->path,
                         status.st_uid);

    const char *signs[] = {META_FILE, checkpoint_file_name(CHECKPOINT_RECOVERY_POINT)};
    for (size_t i = 0; i < ARRAY_SIZE(signs) && !(status.st_mode & S_ISVTX); i++)
        if (fstatat(dir->fd, signs[i], &file, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(file.st_mode))
            return 0;
    return site_fail(site, -EPERM,
                     "%s is shared, or has none of Kafka's files, so it may not be a log dir at all. If it is, give it "
                     "to the broker's user with chown",
                     dir->path);
}

int owners_give_back(struct site *site, const struct action *action)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    struct location top = site_location(site, action->dir, action->path);
    struct stat status;
    int r = site_find(site, top, &entry);
    if (r < 0 || fstatat(entry.dir_fd, entry.name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode))
        return 0;

    bool is_whole_dir = action->kind == ACTION_GIVE_BACK;
    if (is_whole_dir || status.st_uid != site->execution->user->user.uid)
        r = require_log_dir(site, &site->dirs[action->dir]);
    else
        return 0;
    if (r == 0)
        r = give(site, top, entry, &status);
    if (r == 0)
        r = site_walk(site, top, is_whole_dir ? give_kafkas_own : give_subdir, NULL);
    return r == 0 && syncfs(entry.dir_fd) < 0 ? site_fail_at(site, -errno, "synced", top) : r;
}

/* What has been moved or set aside since stays the broker's. */
int owners_revert(struct site *site, const struct intent *intent)
{
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, intent->at, &entry);
    if (r == 0)
        r = set_owner(entry, site->execution->user->user.uid, (uid_t)intent->number, intent->mode);
    return r == -ENOENT ? 0 : site_fail_at(site, r, "given to its old owner", intent->at);
}
