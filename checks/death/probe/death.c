/* Gathers what the unit, the kernel and the broker's logs say of its last run. */
#include "base/process_files.h"
#include "death/probe/journal.h"

#include <kwarden/bus.h>
#include <kwarden/clock.h>
#include <kwarden/crash_loop.h>
#include <kwarden/death.h>
#include <kwarden/life.h>
#include <kwarden/unit.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* A file's time is that of the kernel's last tick, and a unit that forks has its process a moment after that began. */
#define CLOCK_SLACK_MS 200

/* Copies of one log are written within this of each other. */
#define SAME_MOMENT_MS 5000

/* A shutdown after a fatal error may write checkpoints, and log nothing. */
#define AFTERMATH_MS 60000

enum { FACT_DEATH = FIRST_OWN_FACT };

/* Where the unit stands now. */
struct present {
    bool tells, is_running, is_ending;
    int64_t begun_ms; /* Of its latest main process, or 0. */
    int32_t pid;
    char invocation[SD_ID128_STRING_MAX];
    struct unit_run run; /* Known only if it has failed, and systemd has not forgotten that. */
};

static int64_t get_time_ms(struct bus *bus, const char *interface, const char *name)
{
    return (int64_t)(bus_get_number(bus, interface, name) / 1000);
}

static void read_invocation(struct bus *bus, char out[static SD_ID128_STRING_MAX])
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_UNIT, "InvocationID", "ay");
    const void *bytes;
    size_t size;
    sd_id128_t id;
    if (reply && sd_bus_message_read_array(reply, 'y', &bytes, &size) >= 0 && size == sizeof(id)) {
        memcpy(&id, bytes, size);
        sd_id128_to_string(id, out);
    }
}

static void ask_systemd(const char *name, struct present *out)
{
    struct unit_state state = unit_ask_state(name);
    cleanup(bus_close) struct bus bus;
    if (!bus_open(&bus) || state.reading.error || !unit_state_tells(&state))
        return;

    bus_select_unit(&bus, pool_printf(&bus.pool, "%s" UNIT_SUFFIX, name));
    bool is_deactivating = text_equal(state.active, "deactivating");
    bool is_over = text_equal(state.active, "inactive") || text_equal(state.active, "failed") ||
                   strstr(state.sub, "auto-restart") || (is_deactivating && !state.main_pid);
    out->tells = true;
    out->is_running = !is_over;
    out->is_ending = is_deactivating && !is_over;
    out->begun_ms = get_time_ms(&bus, BUS_SERVICE, "ExecMainStartTimestamp");
    out->pid = (int32_t)bus_get_count(&bus, BUS_SERVICE, "ExecMainPID");
    read_invocation(&bus, out->invocation);
    if (!is_over || text_equal(state.result, "success"))
        return;

    int64_t exited_ms = get_time_ms(&bus, BUS_SERVICE, "ExecMainExitTimestamp");
    out->run = (struct unit_run){
        .is_known = true,
        .was_refused = state.was_refused && !out->begun_ms,
        .never_got_up = !out->begun_ms || get_time_ms(&bus, BUS_UNIT, "ActiveEnterTimestamp") < out->begun_ms,
        .has_exited = exited_ms != 0,
        .was_killed = state.was_killed,
        .status = state.status,
        .pid = out->pid,
        .begun_ms = out->begun_ms,
        .ended_ms = exited_ms ? exited_ms : get_time_ms(&bus, BUS_UNIT, "StateChangeTimestamp"),
    };
    TEXT_COPY(out->run.result, state.result);
}

static int64_t boot_ms(void)
{
    struct timespec uptime = {0};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return clock_wall_ms() - clock_ms_of(uptime);
}

/* Now, if that cannot be told. */
static int64_t start_of_process_ms(int32_t pid)
{
    struct process_status status;
    if (pid <= 0 || process_read_status(pid, 0, &status) < 0)
        return clock_wall_ms();
    return boot_ms() + (int64_t)status.started_ticks * 1000 / sysconf(_SC_CLK_TCK);
}

/* Returns when the broker that runs outside any unit began, or 0. A data disk may hang, so it touches none. */
static int64_t find_running_ms(const struct jvm_job *job)
{
    cleanup(free_pointer) struct node_config *without_dirs = xcalloc(1, sizeof(*without_dirs));
    struct node_process process = {0};
    const struct lock_fact *lock = job->running;
    probe_node_process(job->config->path, without_dirs, &process);
    if (process.is_found)
        return start_of_process_ms(process.pid);
    return lock && !lock->holder_is_not_kafka ? start_of_process_ms(lock->pid) : 0;
}

/* The journal outlasts a reboot and a reset-failed, but it may lag, and not every user may read it. */
static struct unit_run choose_run(const struct present *present, const struct unit_run *journal)
{
    struct unit_run run = present->run.is_known ? present->run : *journal;
    TEXT_COPY(run.gate_finding, journal->gate_finding);
    if (!run.is_known && present->tells && !present->is_running)
        run.begun_ms = present->begun_ms;
    return run;
}

static int64_t last_checkpoint_ms(const struct snapshot *snapshot)
{
    int64_t latest_ms = 0;
    for (size_t i = 0; snapshot->dirs && i < snapshot->node.dir_count; i++)
        latest_ms = MAX(latest_ms, dir_facts_last_run_ms(&snapshot->dirs[i]));
    return latest_ms;
}

static bool tells_more(const struct log_ending *a, const struct log_ending *b)
{
    if (a->end != b->end)
        return a->end > b->end;
    if (a->end == LOG_END_FATAL)
        return a->clue_count > 0 && b->clue_count == 0;
    return b->is_quiet && !a->is_quiet;
}

/*
 * Whether checkpoints that are newer than a log are of a run that it lacks. A broker that idles and is then killed has
 * written them long after its last line.
 */
static bool would_show_later_run(const struct log_ending *ending, const struct snapshot *snapshot,
                                 struct log_times times)
{
    if (ending->is_quiet)
        return true;
    return !times.begun_ms && (ending->end >= LOG_END_STOPPED || run_state_of(snapshot) == RUN_ENDED_CLEANLY);
}

/* Without a unit to tell when the run began, only the logs that were written last are of it. */
static void choose_log(const struct broker_log_job *job, struct broker_logs *logs, struct log_times times,
                       struct death_fact *out)
{
    cleanup(free_pointer) struct log_ending *endings = xcalloc(BROKER_LOG_KINDS, sizeof(*endings));
    int64_t newest_ms = 0, checkpoint_ms = job->only ? 0 : last_checkpoint_ms(job->java.snapshot);
    bool is_past = false;
    for (size_t i = 0; i < BROKER_LOG_KINDS; i++) {
        times.written_ms = logs->all[i].written_ms;
        if (times.written_ms)
            log_ending_read(&logs->all[i].text, times, &endings[i]);
        if (!times.next_ms && endings[i].ended_ms + AFTERMATH_MS < checkpoint_ms &&
            would_show_later_run(&endings[i], job->java.snapshot, times))
            endings[i].end = LOG_END_NONE;
        if (endings[i].end != LOG_END_NONE)
            newest_ms = MAX(newest_ms, endings[i].ended_ms);
        is_past |= endings[i].is_past;
    }

    const struct broker_log *chosen = &logs->all[BROKER_LOG_SERVER];
    if (!chosen->origin[0] || (chosen->error == ENOENT && logs->all[BROKER_LOG_JOURNAL].origin[0]))
        chosen = &logs->all[BROKER_LOG_JOURNAL];
    for (size_t i = 0; i < BROKER_LOG_KINDS; i++) {
        if ((times.begun_ms || endings[i].ended_ms + SAME_MOMENT_MS >= newest_ms) &&
            tells_more(&endings[i], &out->log)) {
            out->log = endings[i];
            chosen = &logs->all[i];
        }
    }
    out->log.is_past = is_past;
    out->log_error = chosen->error;
    TEXT_COPY(out->origin, chosen->origin);
}

static void find_oom_kill(const struct oom_kills *kills, uint32_t uid, int64_t next_ms, struct death_fact *out)
{
    const struct unit_run *run = &out->run;
    bool may_guess = out->log.end == LOG_END_ABRUPT || out->log.end == LOG_END_STOPPING;
    for (const struct oom_kill *kill = kills->items; kill < kills->items + kills->count && !out->oom; kill++) {
        bool is_own = run->pid && kill->victim.pid == run->pid && kill->time_ms >= run->begun_ms;
        bool is_likely = may_guess && kill->victim.is_java && kill->victim.uid == uid &&
                         kill->time_ms >= out->log.ended_ms &&
                         (!run->ended_ms || llabs(kill->time_ms - run->ended_ms) < AFTERMATH_MS);
        if ((is_own || is_likely) && (!next_ms || kill->time_ms <= next_ms + SAME_MOMENT_MS)) {
            out->oom = kill->victim.is_for_cgroup ? OOM_OF_CGROUP : OOM_OF_HOST;
            out->oom_is_guess = !is_own;
        }
    }
}

void probe_death(const struct broker_log_job *log_job, struct fact_sink *sink)
{
    struct broker_log_job job = *log_job;
    struct present present = {0};
    struct oom_kills kills = {0};
    probe_step(sink, "asking systemd");
    if (job.unit)
        ask_systemd(job.unit, &present);
    if (present.is_running && present.invocation[0])
        job.skipped = present.invocation;
    if (!present.is_running)
        job.pid = present.pid;
    journal_read_oom_kills(sink, &kills);

    cleanup(broker_logs_done) struct broker_logs logs;
    cleanup(free_pointer) struct death_fact *fact = xcalloc(1, sizeof(*fact));
    broker_logs_read_journal(&job, sink, &logs);
    broker_logs_read_files(&job, sink, &logs);

    struct log_times times = {.next_ms = present.begun_ms ? present.begun_ms : clock_wall_ms(),
                              .may_be_copy = job.only != NULL};
    if (!present.is_running)
        times.next_ms = job.java.config->path ? find_running_ms(&job.java) : 0;
    fact->is_running = times.next_ms != 0;
    fact->is_ending = present.is_ending;
    fact->run = choose_run(&present, &logs.run);

    /* A file that was named may be of any run, or of another host. */
    int64_t written_ms = logs.all[BROKER_LOG_SERVER].written_ms;
    if (job.only && written_ms < fact->run.begun_ms)
        fact->run = (struct unit_run){0};
    if (!job.only && fact->run.begun_ms)
        times.begun_ms = fact->run.begun_ms - CLOCK_SLACK_MS;
    choose_log(&job, &logs, times, fact);

    fact->is_before_boot = fact->run.is_known ? fact->run.is_before_boot : fact->log.ended_ms < boot_ms() && !job.only;
    if (!fact->is_before_boot)
        find_oom_kill(&kills, job.user->uid, times.next_ms, fact);
    FACT_SEND(sink, FACT_DEATH, fact);
}

static bool check_death(const void *section, void *death)
{
    struct death_fact *fact = death;
    struct log_ending *log = &fact->log;
    (void)section;
    TEXT_END(fact->run.result);
    TEXT_END(fact->run.gate_finding);
    TEXT_END(fact->origin);
    TEXT_END(log->fatal);
    TEXT_END(log->deepest);
    TEXT_END(log->last);
    for (size_t i = 0; i < MAX_CLUES; i++) {
        TEXT_END(log->clues[i].line);
        if ((unsigned)log->clues[i].id >= FINDING_COUNT)
            return false;
    }
    return log->clue_count <= MAX_CLUES;
}

static const struct fact_row rows[] = {{FACT_ONE(FACT_DEATH, death_facts, death), .check = check_death}};
const struct fact_table death_table = {FACT_TABLE(death_facts, rows)};
