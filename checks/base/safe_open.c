#include <kwarden/safe_open.h>

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct walk {
    int fd;
    const char *rest;
    int links;
    bool diverted;
    struct pool pool;
};

static int enter(struct walk *walk, int fd)
{
    int r = fd < 0 ? -errno : 0;
    close_fd(&walk->fd);
    walk->fd = fd;
    return r;
}

static int step(struct walk *walk, const char *name)
{
    struct stat status;
    char target[PATH_MAX];
    cleanup(close_fd) int fd = openat(walk->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return -errno;
    if (!S_ISLNK(status.st_mode))
        return enter(walk, fcntl(fd, F_DUPFD_CLOEXEC, 0));

    ssize_t size = readlinkat(fd, "", target, sizeof(target));
    if (size <= 0 || ++walk->links > MAX_LINKS)
        return size < 0 ? -errno : -ELOOP;

    walk->diverted |= status.st_uid != 0;
    walk->rest = pool_printf(&walk->pool, "%.*s/%s", (int)size, target, walk->rest);
    return target[0] == '/' ? enter(walk, open("/", O_PATH | O_CLOEXEC)) : 0;
}

int safe_open_dir(const char *path, bool *diverted)
{
    struct walk walk = {.fd = -1, .rest = path};
    int r = enter(&walk, open(path[0] == '/' ? "/" : ".", O_PATH | O_CLOEXEC));
    while (r == 0 && *(walk.rest += strspn(walk.rest, "/"))) {
        size_t size = strcspn(walk.rest, "/");
        const char *name = pool_adopt(&walk.pool, xstrndup(walk.rest, size));
        walk.rest += size;
        r = step(&walk, name);
    }
    if (r == 0)
        r = enter(&walk, openat(walk.fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (r < 0)
        close_fd(&walk.fd);

    pool_done(&walk.pool);
    *diverted = walk.diverted;
    return r < 0 ? r : walk.fd;
}
