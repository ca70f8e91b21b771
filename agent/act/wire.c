#include "act/wire.h"
#include "host/bus.h"
#include "host/instance.h"
#include "host/unit.h"
#include "state/state_dir.h"

#include <kwarden/atomic_file.h>
#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>

#include <systemd/sd-daemon.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_MAX_BYTES ((size_t)1 << 20)
#define POLL_US 50000
#define MOST_POLLS 1200

struct work {
    struct bus bus; /* Its problem is that of the whole job. */
    struct fact_sink *sink;
    const char *agent;
};

PRINTF_LIKE(2) static void tell(struct work *work, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = pool_vprintf(&work->bus.pool, format, arguments);
    va_end(arguments);
    errand_send_text(work->sink, (struct span){line, strlen(line) + 1});
    probe_step(work->sink, "waiting for systemd");
}

static void fail(struct work *work, const char *path, const char *doing, int result)
{
    if (!work->bus.problem)
        work->bus.problem = pool_printf(&work->bus.pool, "%s cannot be %s: %s", path, doing, state_error_text(-result));
}

bool wire_file_is_current(const struct wire_file *file)
{
    cleanup(buffer_done) struct buffer text = {0};
    return read_bounded(AT_FDCWD, file->path, FILE_MAX_BYTES, &text) == 0 && text_equal(text.data, file->text);
}

static int make_dirs(struct pool *pool, const char *path)
{
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        if (mkdir(pool_printf(pool, "%.*s", (int)(end - path), path), 0755) < 0 && errno != EEXIST)
            return -errno;
    }
    return 0;
}

/* Returns whether it has changed. */
static bool put_file(struct work *work, const struct wire_file *file)
{
    if (work->bus.problem || wire_file_is_current(file))
        return false;

    const char *dir = path_parent(&work->bus.pool, file->path);
    int r = make_dirs(&work->bus.pool, dir);
    cleanup(close_fd) int fd = r < 0 ? -1 : open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (r == 0)
        r = fd < 0 ? -errno
                   : atomic_file_write(&(struct atomic_file){
                         fd, path_last_name(file->path), span_of(file->text), 0644, (uid_t)-1, (gid_t)-1, {0}, false});
    if (r < 0)
        fail(work, file->path, "written", r);
    else
        tell(work, "Wrote %s", file->path);
    return r == 0;
}

/* The dir may be left from when the broker had another user. */
static void make_state_dir(struct work *work, const struct wire_job *job)
{
    struct stat status;
    int r = make_dirs(&work->bus.pool, path_parent(&work->bus.pool, job->state_dir));
    if (r == 0)
        r = state_dir_make(job->state_dir, job->owner);
    if (r == 0 && lstat(job->state_dir, &status) == 0 && status.st_uid != job->owner->uid)
        r = state_dir_hand_over(job->state_dir, job->owner);
    if (r < 0)
        fail(work, job->state_dir, "made the state dir", r);
}

#define ASK_MANAGER(work, ...)                                                                                         \
    do {                                                                                                               \
        bus_select_unit(&(work)->bus, NULL);                                                                           \
        sd_bus_message_unref(bus_call(&(work)->bus, BUS_MANAGER, __VA_ARGS__));                                        \
    } while (0)

static const char *agent_property(struct work *work, const char *name)
{
    bus_select_unit(&work->bus, work->agent);
    return bus_get_text(&work->bus, BUS_UNIT, name);
}

static bool has_job(struct work *work)
{
    uint32_t id = 0;
    bus_select_unit(&work->bus, work->agent);
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(&work->bus, BUS_UNIT, "Job", "(uo)");
    return reply && sd_bus_message_read(reply, "(uo)", &id, NULL) > 0 && id != 0;
}

static void run_job(struct work *work, const char *method)
{
    ASK_MANAGER(work, method, "ss", work->agent, "replace");
    for (unsigned polls = 0; polls < MOST_POLLS && has_job(work); polls++) {
        probe_step(work->sink, "waiting for the agent");
        usleep(POLL_US);
    }
}

static void start_agent(struct work *work, bool is_outdated)
{
    const char *state = agent_property(work, "ActiveState");
    if (work->bus.problem || (!is_outdated && text_equal(state, "active")))
        return;

    if (text_equal(state, "failed"))
        ASK_MANAGER(work, "ResetFailedUnit", "s", work->agent);
    run_job(work, "RestartUnit");
    if (text_equal(agent_property(work, "ActiveState"), "active"))
        tell(work, "Started %s", work->agent);
    else if (!work->bus.problem)
        work->bus.problem =
            pool_printf(&work->bus.pool, "the gate is in place, but %s did not start: see journalctl -u %s",
                        work->agent, work->agent);
}

static bool needs_reload(struct work *work, const char *unit)
{
    bus_select_unit(&work->bus, unit);
    return bus_get_switch(&work->bus, BUS_UNIT, "NeedDaemonReload");
}

static void work_on_wiring(const void *argument, struct fact_sink *sink)
{
    const struct wire_job *job = argument;
    struct work work = {.sink = sink};
    umask(022);
    if (bus_open(&work.bus))
        make_state_dir(&work, job);
    work.agent = instance_agent_unit(&work.bus.pool, job->name);

    bool agent_changed = put_file(&work, &job->settings);
    agent_changed |= put_file(&work, &job->agent);
    bool changed = put_file(&work, &job->gate) || agent_changed;
    if (!text_equal(agent_property(&work, "UnitFileState"), "enabled")) {
        ASK_MANAGER(&work, "EnableUnitFiles", "asbb", 1, work.agent, false, false);
        if (!work.bus.problem)
            tell(&work, "Enabled %s", work.agent);
        changed = true;
    }
    if (changed || needs_reload(&work, pool_printf(&work.bus.pool, "%s" UNIT_SUFFIX, job->name)))
        ASK_MANAGER(&work, "Reload", "");
    start_agent(&work, agent_changed);
    errand_send_result(sink, work.bus.problem ? -EIO : 0, work.bus.problem);
    bus_close(&work.bus);
}

struct task task_for_wiring(const struct wire_job *job, struct errand *out)
{
    return task_for_errand(work_on_wiring, job, out);
}

static void remove_file(struct work *work, const char *path)
{
    if (unlink(path) == 0)
        tell(work, "Removed %s", path);
    else if (errno != ENOENT)
        fail(work, path, "removed", -errno);
}

static void remove_drop_in(struct work *work, const char *path)
{
    remove_file(work, path);
    rmdir(path_parent(&work->bus.pool, path));
}

/* The files go first and without systemd's help, since a package is also removed where none runs. */
static void work_on_unwiring(const void *name, struct fact_sink *sink)
{
    cleanup(pool_done) struct pool pool = {0};
    struct work work = {.sink = sink, .agent = instance_agent_unit(&pool, name)};
    remove_drop_in(&work, instance_gate_file(&pool, name));
    remove_drop_in(&work, instance_agent_file(&pool, name));
    remove_file(&work, instance_agent_link(&pool, name));

    const char *problem = work.bus.problem ? pool_printf(&pool, "%s", work.bus.problem) : NULL;
    bus_close(&work.bus);
    work.bus = (struct bus){0};
    if (sd_booted() > 0 && bus_open(&work.bus)) {
        ASK_MANAGER(&work, "Reload", "");
        if (!text_equal(agent_property(&work, "ActiveState"), "inactive")) {
            run_job(&work, "StopUnit");
            if (!work.bus.problem)
                tell(&work, "Stopped %s", work.agent);
        }
    }
    problem = problem ? problem : work.bus.problem;
    errand_send_result(sink, problem ? -EIO : 0, problem);
    bus_close(&work.bus);
}

struct task task_for_unwiring(const char *name, struct errand *out)
{
    return task_for_errand(work_on_unwiring, name, out);
}

static void work_on_finding_agent(const void *name, struct fact_sink *sink)
{
    cleanup(bus_close) struct bus bus;
    cleanup(words_done) struct words words = {0};
    if (bus_open(&bus))
        bus_select_unit(&bus, instance_agent_unit(&bus.pool, name));

    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(&bus, "ExecStart");
    if (bus_read_command(&bus, commands, &words) && words.all.count > 0)
        errand_send_text(sink, span_of(words.all.items[0]));
    else if (!bus.problem)
        bus.problem = "systemd does not know kwarden@.service: install the package, or run make install";
    errand_send_result(sink, bus.problem ? -EIO : 0, bus.problem);
}

struct task task_for_finding_agent(const char *name, struct errand *out)
{
    return task_for_errand(work_on_finding_agent, name, out);
}
