/* kwarden wait: until this node is back in the cluster, or has died. */
#include "output/wait.h"
#include "base/log.h"
#include "cli/cluster_check.h"
#include "cli/commands.h"
#include "collect/conclusion.h"
#include "collect/death.h"
#include "collect/life_watch.h"
#include "collect/recovery.h"
#include "output/recovery.h"

#include <kwarden/clock.h>
#include <kwarden/quantity.h>

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define DEFAULT_TIMEOUT "30m"

/* A look scans the log dirs and starts a JVM. So the longer a node has been catching up, the rarer the looks. */
#define SHORTEST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS 15000
#define PAUSES_IN_TIME_WAITED 10

/* A node that does not listen cannot be back, unless its port is in another network namespace. */
#define PAUSE_WHILE_STARTING_MS 60000

/* For the worker that follows a recovery to see its end, and to save how fast it was. */
#define SAVING_MS 3000

/* The answer does not depend on the findings that the settings switch off, so it shows them all. */
static const enum finding_policy show_all[FINDING_COUNT];

struct waiting {
    struct options *options;
    struct target target;
    struct life_watch watch;
    uint64_t deadline_ms;

    struct cluster_check *look; /* The latest, or NULL. */
    bool look_was_early;        /* The node did not listen yet. */
    uint64_t looked_ms, listening_since_ms;
    char *progress;

    struct job recovery_job;
    struct recovery_facts recovery;
    struct recovery_display display;
};

static void drop_look(struct cluster_check *look)
{
    if (look)
        cluster_check_done(look);
    free(look);
}

static void waiting_done(struct waiting *waiting)
{
    drop_look(waiting->look);
    job_done(&waiting->recovery_job);
    life_watch_end(&waiting->watch);
    free(waiting->progress);
}

/* Where it cannot be told whether the node is alive, the cluster's word has to do. */
static bool may_serve(const struct life *life)
{
    return life->stage == LIFE_LISTENING || life->stage == LIFE_UNKNOWN;
}

/* The cluster may still count a process as in sync that has ended, or that a queued restart is about to stop. */
static bool is_running(const struct life *life)
{
    return may_serve(life) || life->stage == LIFE_LOADING;
}

static void on_recovery(struct job *job, unsigned type)
{
    struct waiting *waiting = job->context;
    if (type == FACT_RECOVERY)
        recovery_display_update(&waiting->display, &waiting->watch.collection.snapshot->node, &waiting->recovery,
                                clock_now_ms());
}

static void on_recovery_end(struct job *job)
{
    cleanup(pool_done) struct pool pool = {0};
    struct waiting *waiting = job->context;
    if (job->result.state != JOB_HUNG && job->result.state != JOB_FAILED)
        return;

    recovery_display_erase(&waiting->display);
    log_notice(
        pool_printf(&pool, "the progress of a recovery is not known: %s", job_failure_text(&pool, &job->result)));
}

/* Its news arrives also during a look at the cluster, which takes long while the node does not answer. */
static void follow_recovery(struct waiting *waiting)
{
    struct job *job = &waiting->recovery_job;
    if (waiting->watch.life.stage == LIFE_LISTENING) {
        if (!waiting->recovery.latest.pid)
            job_cancel(job);
        return;
    }
    if (job_is_busy(job) || job->result.state == JOB_DONE || job->result.state == JOB_FAILED ||
        !waiting->watch.collection.snapshot->node.broker)
        return;

    job_done(job);
    *job = recovery_follow_job(&waiting->watch.collection, &waiting->recovery);
    job->on_fact = on_recovery;
    job->on_end = on_recovery_end;
    job->context = waiting;
    job_start(job);
}

static void end_recovery(struct waiting *waiting, bool is_over)
{
    uint64_t until_ms = MIN(clock_now_ms() + SAVING_MS, waiting->deadline_ms);
    while (is_over && waiting->recovery.latest.pid && job_is_running(&waiting->recovery_job) &&
           clock_now_ms() < until_ms)
        workers_poll(until_ms);
    job_cancel(&waiting->recovery_job);
    recovery_display_erase(&waiting->display);
}

static bool is_look_due(const struct waiting *waiting)
{
    uint64_t now_ms = clock_now_ms(), pause_ms = (now_ms - waiting->listening_since_ms) / PAUSES_IN_TIME_WAITED;

    /* The first is taken in any case, since it shows whether the client settings are of any use. */
    if (!waiting->look)
        return true;
    if (!may_serve(&waiting->watch.life))
        return now_ms - waiting->looked_ms >= PAUSE_WHILE_STARTING_MS;
    return waiting->look_was_early ||
           now_ms - waiting->looked_ms >= MIN(MAX(pause_ms, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
}

/* Returns whether the node is back. */
static bool take_look(struct waiting *waiting)
{
    const struct life *life = &waiting->watch.life;
    bool is_early = !may_serve(life), was_running = is_running(life);
    if (!waiting->look || waiting->look_was_early)
        waiting->listening_since_ms = clock_now_ms();

    struct cluster_check *look = xcalloc(1, sizeof(*look));
    cluster_check_run(look, waiting->options, &waiting->target);
    struct cluster_input input = cluster_input_of(&look->node.collection, &look->node.report);
    enum status status = cluster_judge_return(look->facts, &input, &look->report);
    conclude_without_outcome(&look->report, show_all, true);
    waiting->looked_ms = clock_now_ms();

    /* One that the time-out has cut short says less than the one before it. */
    if (look->facts->job.state == JOB_CUT_SHORT && waiting->look && waiting->look_was_early == is_early) {
        drop_look(look);
        return false;
    }
    drop_look(waiting->look);
    waiting->look = look;
    waiting->look_was_early = is_early;
    return status == STATUS_OK && was_running && is_running(life);
}

static bool is_hopeless(const struct waiting *waiting)
{
    const struct collection *collection = &waiting->look->node.collection;
    const struct node_config *node = &collection->snapshot->node;
    const struct client_fact *client = &waiting->look->facts->client;

    /* Settings that could be read may need Kafka's own client, whose jars only the running broker will show. */
    if (waiting->look_was_early && client->protocol[0] && !may_run_java(collection))
        return false;
    return client->reading.error == EINVAL && (node->broker || !node->mode_known);
}

static const char *subject_of(const struct waiting *waiting, struct pool *pool)
{
    if (waiting->target.has_unit)
        return pool_printf(pool, "%s" UNIT_SUFFIX, waiting->options->unit_name);
    return waiting->target.config.path;
}

static int answer(struct waiting *waiting, struct report *report, enum status status, bool has_timed_out)
{
    end_recovery(waiting, status == STATUS_OK);
    report->status = status;
    wait_print(report, has_timed_out, waiting->options->json);
    return (int)status;
}

/* Checks the next start as `check` does, and reads the log as `why` does, to show why this one has failed. */
static int answer_down(struct waiting *waiting)
{
    end_recovery(waiting, false);
    log_notice(waiting->watch.life.words);
    job_cancel(&waiting->watch.job);
    workers_set_deadline(waiting->deadline_ms);

    cleanup(inspection_end) struct inspection inspection;
    struct report *report = &inspection.report;
    waiting->target.asks_kafka = true;
    inspection_begin(&inspection, waiting->options, &waiting->target);
    inspection_run(&inspection);

    collect(&inspection.collection, COLLECT_DEATH);
    struct death_input death = collected_death(&inspection.collection, report, &report->pool);
    death_note(&death, report);

    const struct finding *blocker = inspection_blocker(&inspection);
    for (size_t i = report->findings.count; i-- > 0;) {
        const struct finding *finding = report->findings.items[i];
        if (finding != blocker && finding->effect <= OUTCOME_STARTS && !finding->cause && !finding->log)
            report_remove(report, i);
    }
    struct finding *down = report_add(report, FINDING_WAIT_DOWN, OUTCOME_NONE, subject_of(waiting, &report->pool), "%s",
                                      waiting->watch.life.words);
    if (waiting->target.has_unit)
        down->command =
            pool_printf(&report->pool, "journalctl -n 50 -u %s", text_shell_word(&report->pool, down->subject));
    report->dirs.count = 0;
    conclude_report(report, show_all);
    return answer(waiting, report, STATUS_CRITICAL, false);
}

/* The time-out is when an operator is most tempted to kill it. */
static void add_starting(struct waiting *waiting, struct report *report)
{
    const struct node_config *node = &waiting->watch.collection.snapshot->node;
    struct pool *pool = &report->pool;
    struct finding *finding = report_add(report, FINDING_WAIT_STARTING, OUTCOME_NONE, subject_of(waiting, pool), "%s",
                                         waiting->watch.life.words);
    for (size_t i = 0; i < node->dir_count; i++) {
        struct recovery_progress progress = recovery_of_dir(&waiting->recovery, node->dirs[i].path);
        if (progress.state == RECOVERY_NONE)
            continue;

        finding->message = pool_printf(pool, "%s It is recovering %s: %s.", finding->message, node->dirs[i].path,
                                       recovery_line(pool, &progress, false));
        finding->remedy = RECOVERY_WARNING " Run kwarden wait again, with a longer --timeout.";
    }
}

static int answer_late(struct waiting *waiting)
{
    const struct life *life = &waiting->watch.life;
    if (!waiting->look)
        take_look(waiting);

    struct report *report = &waiting->look->report;
    if (life->stage == LIFE_UNKNOWN)
        report_add(report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "this node", "%s", life->words)->remedy =
            "Run kwarden check as root, and see whether a disk hangs.";
    else if (life->stage != LIFE_LISTENING)
        add_starting(waiting, report);
    conclude_without_outcome(report, show_all, true);
    return answer(waiting, report, STATUS_UNKNOWN, true);
}

static int keep_waiting(struct waiting *waiting)
{
    struct life_watch *watch = &waiting->watch;
    while (!watch->life.has_looked && job_is_running(&watch->job))
        life_watch_poll(watch, waiting->deadline_ms);

    while (watch->life.stage != LIFE_DOWN && clock_now_ms() < waiting->deadline_ms) {
        follow_recovery(waiting);
        if (!may_serve(&watch->life) && !waiting->display.lines_drawn)
            wait_print_stage(&waiting->progress, watch->life.words);
        if (!is_look_due(waiting)) {
            life_watch_poll(watch, MIN(clock_now_ms() + SHORTEST_PAUSE_MS, waiting->deadline_ms));
            continue;
        }

        if (take_look(waiting))
            return answer(waiting, &waiting->look->report, STATUS_OK, false);
        if (is_hopeless(waiting) && watch->life.stage != LIFE_DOWN)
            return answer(waiting, &waiting->look->report, STATUS_UNKNOWN, false);
        if (!waiting->look_was_early && may_serve(&watch->life) && !waiting->display.lines_drawn &&
            waiting->look->facts->job.state != JOB_CUT_SHORT)
            wait_print_behind(&waiting->progress, &waiting->look->report);
    }
    return watch->life.stage == LIFE_DOWN ? answer_down(waiting) : answer_late(waiting);
}

static int run(struct options *options)
{
    struct target target;
    uint64_t timeout_ms;
    const char *timeout = options->timeout ? options->timeout : DEFAULT_TIMEOUT;
    if (!quantity_parse_duration(timeout, &timeout_ms) || timeout_ms == 0)
        return log_failure(STATUS_UNKNOWN, "--timeout is \"%s\", and must be a duration above 0, such as 10m", timeout);
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    target.interest = INTEREST_RETURN;
    cleanup(waiting_done) struct waiting waiting = {options, target, .deadline_ms = clock_now_ms() + timeout_ms};
    workers_set_deadline(waiting.deadline_ms);
    life_watch_begin(&waiting.watch, options, &target);
    return keep_waiting(&waiting);
}

const struct command wait_command = {
    .name = "wait",
    .arguments = "[PROPERTIES]",
    .summary = "Wait until this node serves and is in sync again",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR | USES_CLUSTER,
    .options = {{"json", NULL},
                {"timeout", "Give up after this time, not after " DEFAULT_TIMEOUT},
                {"bootstrap-server", NULL},
                {"client-config", NULL}},
    .examples = {{"Restart this node, and wait until it is back", "sudo systemctl restart kafka && sudo kwarden wait"},
                 {"Allow for a long recovery, in a script", "sudo kwarden wait --timeout 2h --json"}},
};
