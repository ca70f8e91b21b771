#include <kwarden/atomic_file.h>
#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static int result_of(int returned)
{
    return returned < 0 ? -errno : 0;
}

static int create(int dir_fd, const char *name)
{
    /* One that a killed writer left behind is removed, never opened: it could be a link to anything. */
    if (unlinkat(dir_fd, name, 0) < 0 && errno != ENOENT)
        return -errno;

    int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : fd;
}

static int set_label(int fd, struct span label)
{
    /* A policy may forbid relabelling, even to the label that the file has. */
    char current[SELINUX_LABEL_MAX_BYTES];
    ssize_t size = fgetxattr(fd, SELINUX_XATTR, current, sizeof(current));
    if (size == (ssize_t)label.size && memcmp(current, label.data, label.size) == 0)
        return 0;
    int r = result_of(fsetxattr(fd, SELINUX_XATTR, label.data, label.size, 0));

    /* A policy's refusal is EACCES. These mean that SELinux is off, and a leftover label is then worth nothing. */
    return r == -EPERM || r == -EOPNOTSUPP ? 0 : r;
}

static int fill(int fd, const struct atomic_file *file, struct more_contents more)
{
    int r = file->owner == (uid_t)-1 && file->group == (gid_t)-1 ? 0 : result_of(fchown(fd, file->owner, file->group));
    if (r == 0 && file->label.size > 0)
        r = set_label(fd, file->label);
    if (r == 0)
        r = result_of(fchmod(fd, file->mode));
    if (r == 0)
        r = write_all(fd, file->contents.data, file->contents.size);
    if (r == 0 && more.write)
        r = more.write(fd, more.context);
    if (r == 0 && file->written)
        r = result_of(futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, *file->written}));

    /* A failed fsync is never tried again: the kernel may have dropped the pages, and would then report success. */
    if (r == 0 && !file->is_fleeting)
        r = result_of(fsync(fd));
    return r;
}

static int put_in_place(const struct atomic_file *file, const char *temporary)
{
    int fd = file->dir_fd;
    if (!file->is_exclusive)
        return result_of(renameat(fd, temporary, fd, file->name));

    /* NFS has no such rename, and FAT has no links. */
    int r = result_of(renameat2(fd, temporary, fd, file->name, RENAME_NOREPLACE));
    if (r != -EINVAL)
        return r;
    r = result_of(linkat(fd, temporary, fd, file->name, 0));
    return r < 0 ? r : result_of(unlinkat(fd, temporary, 0));
}

int atomic_file_write_more(const struct atomic_file *file, struct more_contents more)
{
    cleanup(free_pointer) char *temporary = xasprintf(".%s" ATOMIC_FILE_SUFFIX, file->name);
    int fd = create(file->dir_fd, temporary);
    if (fd < 0)
        return fd;

    int r = fill(fd, file, more);
    if (close(fd) < 0 && r == 0)
        r = -errno;
    if (r == 0)
        r = put_in_place(file, temporary);
    if (r < 0) {
        unlinkat(file->dir_fd, temporary, 0);
        return r;
    }
    return file->is_fleeting ? 0 : sync_dir(file->dir_fd);
}

int atomic_file_write(const struct atomic_file *file)
{
    return atomic_file_write_more(file, (struct more_contents){0});
}
