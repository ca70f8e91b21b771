#include "survey/worker.h"
#include "survey/channel.h"
#include "survey/process.h"

#include <kwarden/io.h>

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Most of the daemon's workers are done by then, and are read in one go. Waking for each fact would double their cost.
 */
#define UNATTENDED_MS 50

struct worker {
    struct crew *crew;
    struct task task;
    struct slot *slot; /* May be NULL. */
    pid_t pid;         /* 0 once it is reaped. */
    int wait_status;
    int fd; /* -1 at the end of the pipe. */
    bool ended;
    bool is_on_patrol; /* It is a thread, which cannot be killed. The end of its pipe is its end. */
    bool is_attended;  /* Its pipe is read as it fills, and not only at its end. */
    int start_error;
    unsigned open_handles;
    struct channel_reader reader;
    uv_poll_t poll;
    uv_timer_t stall;
};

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

static void on_readable(uv_poll_t *poll, int status, int events);

static void abandon(struct worker *worker)
{
    uv_timer_stop(&worker->stall);
    worker->ended = true;
    if (worker->is_on_patrol && worker->fd >= 0) {
        uv_poll_start(&worker->poll, UV_READABLE, on_readable);
        return;
    }

    if (worker->pid > 0)
        kill(worker->pid, SIGKILL);
    stop_reading(worker);
    if (worker->pid == 0)
        release(worker);
}

static void release_late(struct worker *worker)
{
    release(worker);
    if (worker->slot && worker->slot->on_vacant)
        worker->slot->on_vacant(worker->slot->context);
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
    if (worker->is_on_patrol)
        TEXT_COPY(failure, "ended before it was done");
    else if (WIFSIGNALED(worker->wait_status))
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
    struct worker *worker = poll->data;
    char unwanted[4096];
    (void)status;
    (void)events;
    if (!worker->ended) {
        receive(worker);
    } else if (read(worker->fd, unwanted, sizeof(unwanted)) == 0) {
        stop_reading(worker);
        release_late(worker);
    }
}

static void on_stall(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    if (worker->start_error) {
        cleanup(free_pointer) char *failure = xasprintf("could not be started: %s", strerror(worker->start_error));
        end(worker, RUN_FAILED, failure);
        return;
    }

    if (!worker->is_attended) {
        worker->is_attended = true;
        uv_timer_start(timer, on_stall, worker->task.stall_ms, 0);
        if (worker->fd >= 0)
            uv_poll_start(&worker->poll, UV_READABLE, on_readable);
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
    if (worker->ended)
        release_late(worker);
    else
        end_if_gone(worker);
}

static void on_child_signal(uv_signal_t *signal, int number)
{
    struct crew *crew = signal->data;
    (void)number;
    for (size_t i = crew->patrols.count; i-- > 0;)
        if (waitpid(crew->patrols.items[i], NULL, WNOHANG) != 0)
            crew->patrols.items[i] = crew->patrols.items[--crew->patrols.count];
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

static int listen_to(struct worker *worker, int fd)
{
    int r = uv_poll_init(&worker->crew->loop, &worker->poll, fd);
    if (r < 0) {
        close(fd);
        return r;
    }
    worker->fd = fd;
    worker->open_handles++;
    worker->poll.data = worker;
    return uv_poll_start(&worker->poll, worker->is_attended ? UV_READABLE : UV_DISCONNECT, on_readable);
}

/* A failure is reported from the loop too, so that a slot's owner is never called back from its own call. */
static void set_going(struct worker *worker, int fd)
{
    worker->start_error = -(fd < 0 ? fd : listen_to(worker, fd));
    uint64_t first_ms = worker->is_attended ? worker->task.stall_ms : UNATTENDED_MS;
    uv_update_time(&worker->crew->loop);
    uv_timer_start(&worker->stall, on_stall, worker->start_error ? 1 : first_ms, 0);
}

static struct worker *worker_new(struct crew *crew, const struct task *task, struct slot *slot)
{
    struct worker *worker = xcalloc(1, sizeof(*worker));
    *worker =
        (struct worker){.crew = crew, .task = *task, .slot = slot, .fd = -1, .is_attended = !slot, .open_handles = 1};
    ARRAY_PUSH(crew->workers, worker);
    uv_timer_init(&crew->loop, &worker->stall);
    worker->stall.data = worker;
    if (slot) {
        slot->worker = worker;
        *task->run = (struct run){0};
    }
    return worker;
}

static void launch(struct worker *worker)
{
    int fd = -1;
    pid_t pid = process_start(&worker->task, &fd);
    worker->pid = pid > 0 ? pid : 0;
    set_going(worker, pid < 0 ? pid : fd);
}

void crew_start(struct crew *crew, const struct task *task)
{
    if (!crew->error && !crew->out_of_time) {
        launch(worker_new(crew, task, NULL));
        return;
    }
    task->run->state = crew->error ? RUN_FAILED : RUN_CUT_SHORT;
    snprintf(task->run->failure, sizeof(task->run->failure), "could not be started: %s", strerror(crew->error));
}

void slot_start(struct slot *slot, struct crew *crew, const struct task *task)
{
    launch(worker_new(crew, task, slot));
}

void slot_join_patrol(struct slot *slot, struct crew *crew, const struct task *task)
{
    struct worker *worker = worker_new(crew, task, slot);
    worker->is_on_patrol = true;
    ARRAY_PUSH(crew->gathered, worker);
}

void crew_send_patrol(struct crew *crew, const struct user_fact *user)
{
    size_t count = crew->gathered.count;
    if (count == 0)
        return;

    cleanup(free_pointer) struct task *tasks = xcalloc(count, sizeof(*tasks));
    cleanup(free_pointer) int *fds = xcalloc(count, sizeof(*fds));
    for (size_t i = 0; i < count; i++)
        tasks[i] = crew->gathered.items[i]->task;

    pid_t pid = process_start_patrol(tasks, count, user, fds);
    if (pid > 0)
        ARRAY_PUSH(crew->patrols, pid);
    for (size_t i = 0; i < count; i++)
        set_going(crew->gathered.items[i], pid < 0 ? pid : fds[i]);
    crew->gathered.count = 0;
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

    for (size_t i = 0; i < crew->patrols.count; i++)
        kill(crew->patrols.items[i], SIGKILL);
    for (size_t i = 0; i < crew->workers.count; i++) {
        if (!crew->workers.items[i]->ended)
            abandon(crew->workers.items[i]);
        stop_reading(crew->workers.items[i]);
    }
    uv_walk(&crew->loop, close_handle, NULL);
    uv_run(&crew->loop, UV_RUN_DEFAULT);
    uv_loop_close(&crew->loop);
    for (size_t i = 0; i < crew->workers.count; i++)
        free(crew->workers.items[i]);
    free(crew->workers.items);
    free(crew->gathered.items);
    free(crew->patrols.items);
}
