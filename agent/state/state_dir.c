#include "state/state_dir.h"
#include "host/safe_open.h"
#include "host/user.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

int state_dir_make(const char *path, const struct user_fact *owner)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *name = path_last_name(path);
    bool diverted;
    if (access(path, F_OK) == 0)
        return 0;

    cleanup(close_fd) int parent = safe_open_dir(path_parent(&pool, path), &diverted);
    if (parent < 0 || (diverted && geteuid() == 0))
        return parent < 0 ? parent : -ERROR_DIVERTED;
    if (mkdirat(parent, name, 0755) < 0)
        return errno == EEXIST ? 0 : -errno;
    if (geteuid() == 0 && fchownat(parent, name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) < 0)
        return -errno;
    return fsync(parent) < 0 ? -errno : 0;
}

static int require_own_files(int dir_fd)
{
    cleanup(close_dir) DIR *dir = open_dir(dir_fd, ".");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));)
        if (!strstr(entry->d_name, ".json") && !text_equal(entry->d_name, "lost+found"))
            return -ERROR_SHARED;
    return -errno;
}

int state_dir_hand_over(const char *path, const struct user_fact *owner)
{
    bool diverted;
    cleanup(close_fd) int fd = safe_open_dir(path, &diverted);
    if (fd < 0 || diverted)
        return fd < 0 ? fd : -ERROR_DIVERTED;

    int r = require_own_files(fd);
    return r < 0 ? r : fchown(fd, owner->uid, owner->gid) < 0 ? -errno : 0;
}

int state_dir_enter(const char *path)
{
    struct stat status;
    bool diverted;
    int fd = safe_open_dir(path, &diverted);
    if (fd < 0 || geteuid() != 0)
        return fd;

    int r = fstat(fd, &status) < 0 ? -errno : status.st_uid == 0 && diverted ? -ERROR_DIVERTED : 0;
    if (r < 0) {
        close(fd);
        return r;
    }
    user_assume(&(struct user_fact){.uid = status.st_uid, .gid = status.st_gid});
    return fd;
}

int state_dir_enter_locked(const char *path)
{
    int fd = state_dir_enter(path);
    if (fd < 0 || flock(fd, LOCK_EX) == 0)
        return fd;

    int r = -errno;
    close(fd);
    return r;
}

int state_load(int dir_fd, const char *name, size_t max_bytes, int newest_format, json_t **out)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(dir_fd, name, max_bytes, &text);
    if (r == -ERROR_IS_FIFO || r == -ERROR_IS_DEVICE || r == -EFBIG || r == -ELOOP || r == -EISDIR)
        return -ERROR_DAMAGED;
    if (r < 0)
        return r;

    cleanup(json_decrefp) json_t *document = json_loadb(text.data, text.size, 0, NULL);
    json_int_t format = json_integer_value(json_object_get(document, "format"));
    if (format < 1 || format > newest_format)
        return format < 1 ? -ERROR_DAMAGED : -ERROR_NEWER;

    *out = json_incref(document);
    return 0;
}

int state_save(int dir_fd, const char *name, const json_t *document)
{
    cleanup(free_pointer) char *json = json_dumps(document, JSON_INDENT(1));
    if (!json)
        return -ENOMEM;

    cleanup(free_pointer) char *text = xasprintf("%s\n", json);
    return atomic_file_write(
        &(struct atomic_file){dir_fd, name, span_of(text), 0644, (uid_t)-1, (gid_t)-1, {0}, false});
}

const char *state_error_text(int error)
{
    switch (error) {
    case ERROR_DAMAGED:
        return "it is damaged";
    case ERROR_NEWER:
        return "a newer kwarden wrote it";
    case ERROR_DIVERTED:
        return "the way to it leads through a link that root does not own";
    case ERROR_SHARED:
        return "it is another user's, and holds more than kwarden's files. Name a dir of its own";
    default:
        return error_text(error);
    }
}
