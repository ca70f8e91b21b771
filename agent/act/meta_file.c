#include "act/meta_file.h"
#include "act/aside.h"

#include <kwarden/atomic_file.h>
#include <kwarden/repair.h>

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>

#define NEW_FILE_MODE 0644
#define MAX_BACKUPS_IN_A_SECOND 1000

struct old_file {
    int dir_fd;
    bool exists;
    struct buffer text;
    struct stat status;
    char label[SELINUX_LABEL_MAX_BYTES];
    size_t label_size;
};

static void old_file_done(struct old_file *old)
{
    buffer_done(&old->text);
}

static int read_old(struct site *site, const struct action *action, struct old_file *old)
{
    const struct meta_fact *seen = action->meta->seen;
    *old = (struct old_file){.dir_fd = site->dirs[action->dir].fd};
    cleanup(close_fd) int fd = site_open_file(site, site_location(site, action->dir, META_FILE), O_RDONLY);
    int r = fd < 0 ? fd : fstat(fd, &old->status) < 0 ? -errno : 0;
    if (r == 0)
        r = read_open(fd, (uint64_t)old->status.st_size, META_MAX_BYTES, &old->text);
    if (r < 0 && r != -ENOENT)
        return site_fail(site, r, "The old file cannot be kept: %s",
                         r == -ELOOP ? "It is a symbolic link" : error_text(-r));

    old->exists = r == 0;
    if (old->exists != reading_is_known(seen->reading) ||
        (old->exists && span_digest((struct span){old->text.data, old->text.size}) != seen->contents_digest))
        return site_fail(site, -ESTALE, "The file has changed since it was examined");

    ssize_t size = old->exists ? fgetxattr(fd, SELINUX_XATTR, old->label, sizeof(old->label)) : 0;
    old->label_size = size > 0 ? (size_t)size : 0;
    return 0;
}

int meta_file_check(struct site *site, const struct action *action)
{
    cleanup(old_file_done) struct old_file old;
    return read_old(site, action, &old);
}

/* The old file's attributes carry over only if it was the broker's own. Root writes as any owner. */
static int write_like_old(struct site *site, size_t dir, const struct old_file *old, const char *name,
                          struct span contents)
{
    const struct stat *status = &old->status;
    struct atomic_file file = {old->dir_fd, name, contents, NEW_FILE_MODE, (uid_t)-1, .group = (gid_t)-1};
    struct stat parent;
    if (old->exists && (geteuid() == 0 || geteuid() == status->st_uid)) {
        file.mode = (status->st_mode & 0666) | S_IRUSR;
        file.label = (struct span){old->label, old->label_size};
        file.owner = status->st_uid;
        file.group = geteuid() == 0 || group_member(status->st_gid) ? status->st_gid : (gid_t)-1;
    } else if (geteuid() == 0 && fstat(old->dir_fd, &parent) == 0) {
        file.owner = parent.st_uid;
        file.group = parent.st_gid;
    }

    int r = change_announce_write(site, site_location(site, dir, name));
    return r < 0 ? r : atomic_file_write(&file);
}

/* The temporary file of a backup has the time in its name, so the next write would not come across it. */
static void remove_unfinished_backups(int dir_fd)
{
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));)
        if (text_starts_with(entry->d_name, "." META_FILE ".") &&
            text_ends_with(entry->d_name, ".bak" ATOMIC_FILE_SUFFIX))
            unlinkat(dir_fd, entry->d_name, 0);
}

/* Kafka ignores a plain file in a log dir, whatever its name. */
static int keep_old(struct site *site, size_t dir, const struct old_file *old)
{
    const char *stamp = aside_stamp(site);
    struct stat status;
    for (int count = 0; count < MAX_BACKUPS_IN_A_SECOND; count++) {
        const char *name = pool_printf(&site->pool, META_FILE ".%s-%d.bak", stamp, count);
        if (fstatat(old->dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            continue;
        if (errno != ENOENT)
            return -errno;

        int r = write_like_old(site, dir, old, name, (struct span){old->text.data, old->text.size});
        if (r == 0)
            aside_note(site, site_location(site, dir, name));
        return r;
    }
    return -EEXIST;
}

int meta_file_replace(struct site *site, const struct action *action)
{
    cleanup(old_file_done) struct old_file old;
    int r = read_old(site, action, &old);
    if (r < 0)
        return r;

    remove_unfinished_backups(old.dir_fd);
    r = old.exists ? keep_old(site, action->dir, &old) : 0;
    if (r < 0)
        return site_fail(site, r, "The old bytes could not be kept, so the file is as it was: %s", strerror(-r));

    cleanup(free_pointer) char *text = identity_to_meta_text(&action->meta->identity);
    r = write_like_old(site, action->dir, &old, META_FILE, span_of(text));
    return r < 0 ? site_fail(site, r, "The write failed, and the file is either as it was or wholly new: %s",
                             strerror(-r))
                 : 0;
}
