/*
 * Usage: driver DIR NAME CONTENTS MODE UID GID LABEL SECONDS. Calls atomic_file_write() once, and exits with its errno.
 *
 * The linker sends the writer's system calls here. Each is printed as "CALL TARGET ERRNO", and may meet a fault:
 *   FAULT=once|onwards|kill-before|kill-after, at call number FAULT_AT (from 1), with the errno FAULT_ERROR
 *   FAULT=stop-before, at that call, for the test to do something meanwhile
 *   EXCLUSIVE=1, to replace nothing, and with ONLY_LINKS=1 as on NFS, which has no rename for that
 *   WRITE_LIMIT=BYTES, the most that one write takes
 *   DEFAULT_LABEL=LABEL, which a new file then gets, as under an SELinux policy
 */
#include <kwarden/atomic_file.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* It stands in for the SELinux label, so that the tests need neither a policy nor root. */
#define LABEL_XATTR "user.label"

/* Far more than any write needs: a writer that gets here would go on for ever. */
#define MAX_CALLS 5000

#define WRAP(type, name, ...)                                                                                          \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                                            \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                                            \
    type wrap_##name(__VA_ARGS__)

static struct atomic_file file;
static long calls;

static long number_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static bool fault_is(const char *kind)
{
    const char *fault = getenv("FAULT");
    long at = number_from("FAULT_AT", 0);
    return fault && text_equal(fault, kind) && (text_equal(kind, "onwards") ? calls >= at : calls == at);
}

/* Returns whether the call is to be made, and sets errno if not. */
static bool begin(void)
{
    if (++calls > MAX_CALLS)
        abort();
    if (fault_is("kill-before"))
        raise(SIGKILL);
    if (fault_is("stop-before"))
        raise(SIGSTOP);
    if (!fault_is("once") && !fault_is("onwards"))
        return true;

    errno = (int)number_from("FAULT_ERROR", EIO);
    return false;
}

static long end(const char *call, const char *target, long result)
{
    int error = result < 0 ? errno : 0;
    printf("%s %s %d\n", call, target, error);
    fflush(stdout);
    if (fault_is("kill-after"))
        raise(SIGKILL);
    errno = error;
    return result;
}

static const char *role_of_fd(int fd)
{
    return fd == file.dir_fd ? "dir" : "file";
}

static const char *role_of_name(const char *name)
{
    return text_equal(name, file.name) ? "target" : "temporary";
}

WRAP(int, unlinkat, int dir_fd, const char *name, int flags)
{
    return (int)end("unlink", role_of_name(name), begin() ? real_unlinkat(dir_fd, name, flags) : -1);
}

WRAP(int, openat, int dir_fd, const char *name, int flags, mode_t mode)
{
    int fd = begin() ? real_openat(dir_fd, name, flags, mode) : -1;
    const char *label = getenv("DEFAULT_LABEL");
    if (fd >= 0 && label && setxattr(xasprintf("/proc/self/fd/%d", fd), LABEL_XATTR, label, strlen(label), 0) < 0)
        abort();
    return (int)end("open", role_of_name(name), fd);
}

WRAP(int, fchown, int fd, uid_t owner, gid_t group)
{
    return (int)end("chown", role_of_fd(fd), begin() ? real_fchown(fd, owner, group) : -1);
}

WRAP(int, fchmod, int fd, mode_t mode)
{
    return (int)end("chmod", role_of_fd(fd), begin() ? real_fchmod(fd, mode) : -1);
}

static const char *stand_in(const char *name)
{
    return text_equal(name, "security.selinux") ? LABEL_XATTR : name;
}

WRAP(ssize_t, fgetxattr, int fd, const char *name, void *value, size_t size)
{
    return end("getxattr", role_of_fd(fd), begin() ? real_fgetxattr(fd, stand_in(name), value, size) : -1);
}

WRAP(int, fsetxattr, int fd, const char *name, const void *value, size_t size, int flags)
{
    return (int)end("setxattr", role_of_fd(fd), begin() ? real_fsetxattr(fd, stand_in(name), value, size, flags) : -1);
}

WRAP(ssize_t, write, int fd, const void *data, size_t size)
{
    size_t limit = (size_t)number_from("WRITE_LIMIT", (long)size);
    return end("write", role_of_fd(fd), begin() ? real_write(fd, data, MIN(size, limit)) : -1);
}

WRAP(int, futimens, int fd, const struct timespec *times)
{
    return (int)end("utimens", role_of_fd(fd), begin() ? real_futimens(fd, times) : -1);
}

WRAP(int, fsync, int fd)
{
    return (int)end("fsync", role_of_fd(fd), begin() ? real_fsync(fd) : -1);
}

/* Linux gives up the descriptor even where close fails. */
WRAP(int, close, int fd)
{
    bool succeeds = begin();
    int result = real_close(fd);
    return (int)end("close", role_of_fd(fd), succeeds ? result : -1);
}

WRAP(int, renameat, int from_fd, const char *from, int to_fd, const char *to)
{
    return (int)end("rename", role_of_name(to), begin() ? real_renameat(from_fd, from, to_fd, to) : -1);
}

WRAP(int, renameat2, int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
    errno = EINVAL;
    if (number_from("ONLY_LINKS", 0))
        return -1;
    return (int)end("rename", role_of_name(to), begin() ? real_renameat2(from_fd, from, to_fd, to, flags) : -1);
}

WRAP(int, linkat, int from_fd, const char *from, int to_fd, const char *to, int flags)
{
    return (int)end("link", role_of_name(to), begin() ? real_linkat(from_fd, from, to_fd, to, flags) : -1);
}

int main(int argc, char **argv)
{
    if (argc != 9)
        abort();

    static struct timespec written;
    written.tv_sec = strtol(argv[8], NULL, 10);
    file = (struct atomic_file){.dir_fd = open(argv[1], O_RDONLY | O_DIRECTORY),
                                .name = argv[2],
                                .contents = span_of(argv[3]),
                                .mode = (mode_t)strtol(argv[4], NULL, 8),
                                .owner = (uid_t)strtol(argv[5], NULL, 10),
                                .group = (gid_t)strtol(argv[6], NULL, 10),
                                .label = span_of(argv[7]),
                                .written = written.tv_sec ? &written : NULL,
                                .is_exclusive = number_from("EXCLUSIVE", 0)};
    return -atomic_file_write(&file);
}
