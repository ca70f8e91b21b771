#include "act/access.h"

#include <fcntl.h>
#include <unistd.h>

#define NEEDS_ROOT "It belongs to uid %u, and only root can change that. Run this as root"

/* Kafka keeps its metadata snapshots read-only, and replaces its small files by renaming. */
static mode_t needed_mode(const char *name, const struct stat *status)
{
    if (S_ISDIR(status->st_mode))
        return S_IRWXU;

    bool is_written =
        file_name_parse(name).kind <= FILE_TXN_INDEX || text_equal(name, LOCK_FILE) || text_ends_with(name, ".tmp");
    return is_written ? S_IRUSR | S_IWUSR : S_IRUSR;
}

void access_open_log_dirs(struct site *site)
{
    const struct execution *execution = site->execution;
    for (size_t i = 0; i < execution->actions.count && geteuid() != 0; i++) {
        struct site_dir *dir = &site->dirs[execution->actions.items[i].dir];
        struct stat status;
        if (execution->actions.items[i].kind == ACTION_GIVE_BACK && dir->path && stat(dir->path, &status) == 0 &&
            S_ISDIR(status.st_mode) && (status.st_mode & S_IRWXU) != S_IRWXU &&
            chmod(dir->path, status.st_mode | S_IRWXU) == 0)
            dir->old_mode = status.st_mode;
    }
}

static int open_up(struct site *site, struct location at, const char *name, const struct stat *status)
{
    mode_t needed = needed_mode(name, status);
    bool has_other_name = S_ISREG(status->st_mode) && status->st_nlink > 1;
    if (status->st_uid != geteuid() || (status->st_mode & needed) == needed || has_other_name)
        return 0;
    return change_mode(site, at, status->st_mode, status->st_mode | needed);
}

/* The first file that stays closed is named, once all others have been given back. */
static int give_back_entry(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                           void *obstacle)
{
    if (!is_kafkas_own(at.path, status))
        return 0;

    int r = open_up(site, at, entry.name, status);
    if (r < 0 || check_access(entry.dir_fd, entry.name, (int)(needed_mode(entry.name, status) >> 6)) == 0)
        return r < 0 ? r : 1;

    const char *why = "It is immutable (see lsattr), or an ACL or a security policy forbids it";
    if (S_ISREG(status->st_mode) && status->st_nlink > 1)
        why = "It has a second hard link, so it may be a file from elsewhere";
    else if (status->st_uid != geteuid())
        why = pool_printf(&site->pool, NEEDS_ROOT, status->st_uid);
    if (!*(const char **)obstacle)
        *(const char **)obstacle = pool_printf(&site->pool, "%s was not given back. %s", location_text(site, at), why);
    return 0;
}

int access_give_back(struct site *site, const struct action *action)
{
    struct site_dir *dir = &site->dirs[action->dir];
    struct location top = site_location(site, action->dir, "");
    const char *obstacle = NULL;
    int r = dir->old_mode == NO_MODE ? 0 : intents_push(site, (struct intent){INTENT_MODE, top, .mode = dir->old_mode});
    if (r == 0)
        r = site_walk(site, top, give_back_entry, (void *)&obstacle);
    if (r == 0 && error_is_denial(-check_access(dir->fd, ".", W_OK)))
        obstacle = pool_printf(&site->pool, "%s is still closed to the broker's user. Run this as root", dir->path);

    /* What was given back stays so. */
    if (r == 0 && obstacle && site->intents && site->intents->is_in_step)
        r = intents_push(site, (struct intent){.kind = INTENT_DONE});
    return r == 0 && obstacle ? site_fail(site, -EACCES, "%s", obstacle) : r;
}

static int open_subdir(struct site *site, struct location at, struct dir_entry entry, const struct stat *status,
                       void *context)
{
    (void)context;
    int r = S_ISDIR(status->st_mode) ? open_up(site, at, entry.name, status) : 0;
    return r < 0 ? r : check_access(entry.dir_fd, entry.name, R_OK | X_OK) == 0;
}

int access_open_tree(struct site *site, struct location top)
{
    struct stat status = {0};
    cleanup(dir_entry_done) struct dir_entry entry;
    int r = site_find(site, top, &entry);
    if (r == 0)
        r = site_stat(site, top, &status);
    if (r < 0)
        return r;
    if (status.st_uid != geteuid() && check_access(entry.dir_fd, entry.name, R_OK | W_OK | X_OK) == -EACCES)
        return site_fail(site, -EACCES, "%s cannot be moved. " NEEDS_ROOT, location_text(site, top), status.st_uid);

    r = open_up(site, top, "", &status);
    return r < 0 ? r : site_walk(site, top, open_subdir, NULL);
}
