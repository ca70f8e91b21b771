/* Where the kernel offers neither, the next round finds the change. */
#include "daemon/triggers.h"
#include "daemon/rounds.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A look keeps the filesystem busy for a moment, so it lets a script that unmounts several get on first. */
#define AFTER_MOUNT_MS 100

/* A host that runs containers can change its mounts all the time. */
#define BETWEEN_MOUNT_ROUNDS_MS 1000

/* Soon enough to see how it stopped before it is started again, and late enough for an umount that follows the stop. */
#define AFTER_EXIT_MS 250

struct triggers {
    int mounts_fd, broker_fd;
    uv_poll_t mounts, broker;
    uint64_t mount_round_ms;
    int32_t broker_pid;
};

static void on_mounts(uv_poll_t *poll, int status, int events)
{
    struct daemon *daemon = poll->data;
    struct triggers *triggers = daemon->triggers;
    uint64_t now_ms = daemon_now_ms(daemon);
    (void)status;
    (void)events;
    if (triggers->mount_round_ms > now_ms) {
        rounds_hasten(daemon, triggers->mount_round_ms - now_ms);
        return;
    }

    bool is_busy = now_ms - triggers->mount_round_ms < BETWEEN_MOUNT_ROUNDS_MS;
    triggers->mount_round_ms = now_ms + (is_busy ? BETWEEN_MOUNT_ROUNDS_MS : AFTER_MOUNT_MS);
    rounds_hasten(daemon, triggers->mount_round_ms - now_ms);
}

static void on_broker_closed(uv_handle_t *handle)
{
    struct daemon *daemon = handle->data;
    close_fd(&daemon->triggers->broker_fd);
}

static void on_broker_exit(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    uv_close((uv_handle_t *)poll, on_broker_closed);
    rounds_hasten(poll->data, AFTER_EXIT_MS);
}

static int open_process(int32_t pid)
{
#ifdef SYS_pidfd_open
    return (int)syscall(SYS_pidfd_open, pid, 0);
#else
    (void)pid;
    return -1;
#endif
}

static void follow(struct daemon *daemon, uv_poll_t *poll, int *fd, int events, uv_poll_cb on_event)
{
    if (*fd < 0 || uv_poll_init(daemon_loop(daemon), poll, *fd) < 0) {
        close_fd(fd);
        return;
    }
    poll->data = daemon;
    uv_poll_start(poll, events, on_event);
}

void triggers_follow_broker(struct daemon *daemon, int32_t pid)
{
    struct triggers *triggers = daemon->triggers;
    if (pid <= 0 || pid == triggers->broker_pid)
        return;

    if (triggers->broker_fd < 0) {
        triggers->broker_pid = pid;
        triggers->broker_fd = open_process(pid);
        follow(daemon, &triggers->broker, &triggers->broker_fd, UV_READABLE, on_broker_exit);
    } else if (!uv_is_closing((uv_handle_t *)&triggers->broker)) {
        uv_close((uv_handle_t *)&triggers->broker, on_broker_closed);
    }
}

void triggers_begin(struct daemon *daemon)
{
    struct triggers *triggers = daemon->triggers = xcalloc(1, sizeof(*triggers));
    triggers->broker_fd = -1;
    triggers->mounts_fd = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
    follow(daemon, &triggers->mounts, &triggers->mounts_fd, UV_PRIORITIZED, on_mounts);
}

void triggers_end(struct daemon *daemon)
{
    close_fd(&daemon->triggers->mounts_fd);
    close_fd(&daemon->triggers->broker_fd);
    free(daemon->triggers);
}
