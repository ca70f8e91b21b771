#include "survey/worker.h"
#include "survey/channel.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL_FD 3

struct worker {
    struct crew *crew;
    struct task task;
    struct slot *slot; /* May be NULL. */
    pid_t pid;         /* 0 once it is reaped. */
    int wait_status;
    int fd; /* -1 at the end of the pipe. */
    bool ended;
    int start_error;
    unsigned open_handles;
    struct channel_reader reader;
    uv_poll_t poll;
    uv_timer_t stall;
};

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, "/proc/self/fd");
    for (const struct dirent *entry; dir && (entry = next_entry(dir));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd >= first && fd != dirfd(dir))
            close(fd);
    }
}

/* A worker that hangs must not keep the caller's pipes open, so it gives up stdout and stderr too. */
static _Noreturn void become_worker(const struct task *task, int fd)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    signal(SIGXFSZ, SIG_IGN);

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);

    if (dup2(fd, CHANNEL_FD) < 0)
        _exit(1);
    close_from(CHANNEL_FD + 1);
    int null_fd = open("/dev/null", O_RDWR);
    for (int standard = 0; standard < CHANNEL_FD; standard++)
        if (null_fd < 0 || dup2(null_fd, standard) < 0)
            close(standard);
    close_fd(&null_fd);

    struct channel_writer writer;
    channel_writer_init(&writer, CHANNEL_FD);
    task->work(task->argument, &writer.sink);
    channel_writer_finish(&writer);
    _exit(0);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct worker *worker = handle->data;
    struct crew *crew = worker->crew;
    if (--worker->open_handles > 0)
        return;

    for (size_t i = 0; i < crew->workers.count; i++)
        if (crew->workers.items[i] == worker)
            crew->workers.items[i] = crew->workers.items[--crew->workers.count];
    free(worker);
}

/* The handle goes first, because libuv would otherwise act on whatever gets the descriptor's number next. */
static void stop_reading(struct worker *worker)
{
    if (worker->fd >= 0)
        uv_close((uv_handle_t *)&worker->poll, on_handle_closed);
    close_fd(&worker->fd);
    buffer_done(&worker->reader.unread);
}

static void release(struct worker *worker)
{
    if (worker->slot)
        worker->slot->worker = NULL;
    uv_close((uv_handle_t *)&worker->stall, on_handle_closed);
}

static void abandon(struct worker *worker)
{
    if (worker->pid > 0)
        kill(worker->pid, SIGKILL);
    stop_reading(worker);
    uv_timer_stop(&worker->stall);
    worker->ended = true;
    if (worker->pid == 0)
        release(worker);
}

static void end(struct worker *worker, enum run_state state, const char *failure)
{
    abandon(worker);
    worker->task.run->state = worker->reader.finished ? RUN_DONE : state;
    TEXT_COPY(worker->task.run->failure, failure);
    if (worker->slot)
        worker->slot->on_end(worker->slot->context);
}

static void end_if_gone(struct worker *worker)
{
    if (worker->ended || worker->fd >= 0 || worker->pid > 0 || worker->start_error)
        return;

    char failure[sizeof(worker->task.run->failure)];
    if (WIFSIGNALED(worker->wait_status))
        snprintf(failure, sizeof(failure), "crashed: %s", strsignal(WTERMSIG(worker->wait_status)));
    else
        snprintf(failure, sizeof(failure), "gave up with status %d", WEXITSTATUS(worker->wait_status));
    end(worker, RUN_FAILED, failure);
}

static void on_stall(uv_timer_t *timer);

static bool on_message(void *context, enum fact_type type, const void *data, size_t size)
{
    struct worker *worker = context;
    struct step_fact *step = &worker->task.run->step;
    if (type != FACT_STEP)
        return worker->task.add(worker->task.facts, type, data, size);
    if (size != sizeof(*step))
        return false;

    memcpy(step, data, size);
    uv_timer_start(&worker->stall, on_stall, worker->task.stall_ms, 0);
    return true;
}

static void receive(struct worker *worker)
{
    int r = worker->fd < 0 ? 1 : channel_read(&worker->reader, worker->fd, on_message, worker);
    if (r < 0) {
        end(worker, RUN_FAILED, "sent something that makes no sense");
    } else if (r == 0) {
        stop_reading(worker);
        end_if_gone(worker);
    }
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    receive(poll->data);
}

static void on_stall(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    if (worker->start_error) {
        cleanup(free_pointer) char *failure = xasprintf("could not be started: %s", strerror(worker->start_error));
        end(worker, RUN_FAILED, failure);
        return;
    }

    /* If the parent itself was held up, the progress may be waiting in the pipe. Reading it starts the timer again. */
    receive(worker);
    if (!worker->ended && !uv_is_active((uv_handle_t *)timer))
        end(worker, RUN_HUNG, "");
}

static void bury(struct worker *worker)
{
    worker->pid = 0;
    if (!worker->ended) {
        end_if_gone(worker);
        return;
    }

    release(worker);
    if (worker->slot && worker->slot->on_vacant)
        worker->slot->on_vacant(worker->slot->context);
}

static void on_child_signal(uv_signal_t *signal, int number)
{
    struct crew *crew = signal->data;
    (void)number;
    for (size_t i = 0; i < crew->workers.count; i++) {
        struct worker *worker = crew->workers.items[i];
        if (worker->pid > 0 && waitpid(worker->pid, &worker->wait_status, WNOHANG) != 0)
            bury(worker);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    struct crew *crew = timer->data;
    crew->out_of_time = true;
    for (size_t i = 0; i < crew->workers.count; i++) {
        struct worker *worker = crew->workers.items[i];
        receive(worker);
        if (!worker->ended)
            end(worker, RUN_CUT_SHORT, "");
    }
}

void crew_init(struct crew *crew, uint64_t time_limit_ms)
{
    memset(crew, 0, sizeof(*crew));
    int r = uv_loop_init(&crew->loop);
    if (r == 0)
        r = uv_signal_init(&crew->loop, &crew->child_signal);
    if (r == 0)
        r = uv_signal_start(&crew->child_signal, on_child_signal, SIGCHLD);
    crew->error = -r;
    if (r < 0)
        return;

    uv_timer_init(&crew->loop, &crew->deadline);
    crew->child_signal.data = crew->deadline.data = crew;
    if (time_limit_ms > 0)
        uv_timer_start(&crew->deadline, on_deadline, time_limit_ms, 0);

    /* The wait ends with the last worker's timer, and neither of these may prolong it. */
    uv_unref((uv_handle_t *)&crew->child_signal);
    uv_unref((uv_handle_t *)&crew->deadline);
}

/* Signals are held back so that none reaches the loop's handlers in the child. */
static pid_t spawn(const struct task *task, int fd)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        become_worker(task, fd);

    int error = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid < 0 ? -error : pid;
}

static int start(struct crew *crew, struct worker *worker)
{
    int fds[2];
    if (pipe2(fds, O_CLOEXEC) < 0)
        return -errno;

    pid_t pid = spawn(&worker->task, fds[1]);
    close(fds[1]);
    worker->pid = pid > 0 ? pid : 0;

    int r = pid < 0 ? pid : uv_poll_init(&crew->loop, &worker->poll, fds[0]);
    if (r < 0) {
        close(fds[0]);
        return r;
    }
    worker->fd = fds[0];
    worker->open_handles++;
    worker->poll.data = worker;
    return uv_poll_start(&worker->poll, UV_READABLE, on_readable);
}

static void launch(struct crew *crew, const struct task *task, struct slot *slot)
{
    struct worker *worker = xcalloc(1, sizeof(*worker));
    *worker = (struct worker){.crew = crew, .task = *task, .slot = slot, .fd = -1, .open_handles = 1};
    ARRAY_PUSH(crew->workers, worker);
    if (slot)
        slot->worker = worker;

    /* A failure is reported from the loop too, so that a slot's owner is never called back from its own call. */
    worker->start_error = -start(crew, worker);
    uv_update_time(&crew->loop);
    uv_timer_init(&crew->loop, &worker->stall);
    worker->stall.data = worker;
    uv_timer_start(&worker->stall, on_stall, worker->start_error ? 1 : task->stall_ms, 0);
}

void crew_start(struct crew *crew, const struct task *task)
{
    if (!crew->error && !crew->out_of_time) {
        launch(crew, task, NULL);
        return;
    }
    task->run->state = crew->error ? RUN_FAILED : RUN_CUT_SHORT;
    snprintf(task->run->failure, sizeof(task->run->failure), "could not be started: %s", strerror(crew->error));
}

void slot_start(struct slot *slot, struct crew *crew, const struct task *task)
{
    *task->run = (struct run){0};
    launch(crew, task, slot);
}

bool slot_is_working(const struct slot *slot)
{
    return slot->worker && !slot->worker->ended;
}

void slot_cancel(struct slot *slot)
{
    if (slot_is_working(slot))
        abandon(slot->worker);
}

void crew_wait(struct crew *crew)
{
    if (!crew->error)
        uv_run(&crew->loop, UV_RUN_DEFAULT);
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void crew_done(struct crew *crew)
{
    if (crew->error)
        return;

    for (size_t i = 0; i < crew->workers.count; i++)
        if (!crew->workers.items[i]->ended)
            abandon(crew->workers.items[i]);
    uv_walk(&crew->loop, close_handle, NULL);
    uv_run(&crew->loop, UV_RUN_DEFAULT);
    uv_loop_close(&crew->loop);
    for (size_t i = 0; i < crew->workers.count; i++)
        free(crew->workers.items[i]);
    free(crew->workers.items);
}
