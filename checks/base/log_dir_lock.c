#include "base/log_dir_lock.h"
#include "base/process_files.h"

#include <kwarden/io.h>
#include <kwarden/names.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Kafka locks the whole file. A repair locks this many bytes, and is known by that even from another container. */
#define REPAIR_LOCK_BYTES 0x6b776172

static uint64_t hard_open_files_limit(const char *limits)
{
    static const char label[] = "Max open files";
    const char *line = strstr(limits, label);
    if (!line)
        return 0;

    char *after_soft;
    (void)strtoull(line + strlen(label), &after_soft, 10);
    return strtoull(after_soft, NULL, 10);
}

static void describe_holder(struct lock_fact *lock)
{
    cleanup(buffer_done) struct buffer text = {0};
    if (process_read(lock->pid, "comm", &text) < 0)
        return;

    snprintf(lock->holder_name, sizeof(lock->holder_name), "%.*s", (int)strcspn(text.data, "\n"), text.data);
    if (process_read(lock->pid, "limits", &text) == 0)
        lock->holder_open_files = hard_open_files_limit(text.data);

    /* Vendors have main classes of their own, and the native image is not called java. */
    if (!text_equal(lock->holder_name, "java") && process_read(lock->pid, "cmdline", &text) == 0 && text.size > 0)
        lock->holder_is_not_kafka = !memmem(text.data, text.size, "kafka.Kafka", strlen("kafka.Kafka"));
}

struct lock_fact lock_examine_again(int dir_fd, const struct lock_fact *earlier)
{
    struct lock_fact lock = {0};
    lock.denied = error_is_denial(-check_access(dir_fd, LOCK_FILE, R_OK | W_OK));

    cleanup(close_fd) int fd = open_regular(dir_fd, LOCK_FILE);
    struct flock query = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    lock.reading = reading_of(fd < 0 ? fd : fcntl(fd, F_GETLK, &query) < 0 ? -errno : 0);
    if (lock.reading.error || query.l_type == F_UNLCK)
        return lock;

    lock.held = true;
    lock.pid = query.l_pid > 0 ? query.l_pid : 0;
    if (earlier && earlier->pid == lock.pid && !earlier->holder_is_not_kafka) {
        TEXT_COPY(lock.holder_name, earlier->holder_name);
        lock.holder_open_files = earlier->holder_open_files;
        lock.holder_version = earlier->holder_version;
    } else if (lock.pid > 0) {
        describe_holder(&lock);
    }

    /* Whoever may read the file can take a shared lock. That stops Kafka too, but is neither Kafka's nor a repair's. */
    lock.held_for_repair = query.l_type == F_WRLCK && query.l_len == REPAIR_LOCK_BYTES;
    lock.holder_is_not_kafka |= query.l_type != F_WRLCK;
    return lock;
}

struct lock_fact lock_examine(int dir_fd)
{
    return lock_examine_again(dir_fd, NULL);
}

/* One that belonged to root would keep the dir's owner from locking it. Returns -1 and sets errno on failure. */
static int create_lock_file(int dir_fd)
{
    struct stat dir;
    int fd = openat(dir_fd, LOCK_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0 || geteuid() != 0 || (fstat(dir_fd, &dir) == 0 && fchown(fd, dir.st_uid, dir.st_gid) == 0))
        return fd;

    int error = errno;
    unlinkat(dir_fd, LOCK_FILE, 0);
    close(fd);
    errno = error;
    return -1;
}

int lock_take_for_repair(int dir_fd, bool create)
{
    struct stat status;
    int fd = create ? create_lock_file(dir_fd) : -1;
    if (fd < 0 && (!create || errno == EEXIST))
        fd = openat(dir_fd, LOCK_FILE, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int r = fd < 0 || fstat(fd, &status) < 0 ? -errno : require_regular(status.st_mode);

    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = REPAIR_LOCK_BYTES};
    if (r == 0 && fcntl(fd, F_SETLK, &range) < 0)
        r = errno == EACCES || errno == EAGAIN ? -EBUSY : -errno;
    if (r < 0)
        close_fd(&fd);
    return r < 0 ? r : fd;
}
