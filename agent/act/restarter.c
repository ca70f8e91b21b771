#include "act/restarter.h"
#include "output/journal.h"
#include "state/restart_file.h"

#include <kwarden/clock.h>

#include <syslog.h>

static void read_or_write_file(const void *input, struct fact_sink *sink)
{
    const struct restarter *restarter = input;
    if (restarter->is_loaded)
        restart_file_write(restarter->state_dir, &restarter->history, sink);
    else
        restart_file_read(restarter->state_dir, sink);
}

static void on_file(struct job *job)
{
    struct restarter *restarter = job->context;
    const char *problem = job_problem(&job->result);
    TEXT_COPY(restarter->file_problem, problem ? problem : "");
    restarter->has_tried = true;
    if (!restarter->is_loaded && !problem) {
        cleanup(json_decrefp) json_t *document = json_loadb(job->text.data, job->text.size, 0, NULL);
        restart_history_merge(&restarter->history, document, clock_wall_ms());
        restarter->is_loaded = true;
    }
}

static void use_file(struct restarter *restarter)
{
    bool *is_due = restarter->is_loaded ? &restarter->history.has_changed : &restarter->wants_read;
    if (*is_due && !job_is_busy(&restarter->file_job)) {
        *is_due = false;
        job_start(&restarter->file_job);
    }
}

/* The outcome goes as the job's text. */
static void restart(const void *input, struct fact_sink *sink)
{
    const struct restarter *restarter = input;
    cleanup(pool_done) struct pool pool = {0};
    const char *problem = NULL;
    char result =
        (char)connect_restart(&pool, &restarter->settings->job, restarter->connector, &restarter->trouble, &problem);
    job_send_text(sink, (struct span){&result, 1});
    job_send_result(sink, problem ? -EIO : 0, problem);
}

static void on_restart(struct job *job)
{
    static const char *const ends[] = {[RESTART_UNKNOWN] = "may have failed",
                                       [RESTART_NEEDLESS] = "was not needed",
                                       [RESTART_POSTPONED] = "is put off",
                                       [RESTART_REFUSED] = "was refused"};
    struct restarter *restarter = job->context;
    cleanup(pool_done) struct pool pool = {0};
    const struct trouble_fact *trouble = &restarter->trouble;
    enum restart_result result = RESTART_UNKNOWN;
    if (job->text.size == 1 && (unsigned char)job->text.data[0] < ARRAY_SIZE(ends))
        result = (enum restart_result)job->text.data[0];

    const char *what = pool_printf(&pool, "connector %s", restarter->connector), *problem = job_problem(&job->result);
    if (trouble->task != THE_CONNECTOR)
        what = pool_printf(&pool, "task %d of %s", trouble->task, what);
    if (result == RESTART_DONE)
        journal_add(LOG_NOTICE, MESSAGE_RESTARTED, NULL, NULL, "restarted %s (restart %u; %s, %s): %s", what,
                    restarter->number, cause_kind_name(trouble->cause.kind), trouble->cause.name, trouble->cause.line);
    else if (problem)
        journal_add(LOG_WARNING, MESSAGE_RESTARTED, NULL, NULL, "the restart of %s %s: %s", what, ends[result],
                    problem);

    if (result == RESTART_NEEDLESS || result == RESTART_POSTPONED)
        restart_history_cancel(&restarter->history, restarter->connector, trouble, clock_wall_ms() + 1);
    restarter->may_restart = result != RESTART_POSTPONED;
}

/* It goes by the time of the facts, so that one list of them never restarts a task twice. */
static void restart_next(struct restarter *restarter, const struct connect_facts *facts)
{
    struct restart_history *history = &restarter->history;
    const struct restart_policy *policy = &restarter->settings->restarts;
    const struct trouble_fact *trouble = restart_history_next(history, policy, facts, history->observed_ms);
    restarter->may_restart = false;
    if (!trouble)
        return;

    restarter->trouble = *trouble;
    TEXT_COPY(restarter->connector, facts->connectors.items[trouble->connector].name);
    restarter->number =
        restart_history_book(history, policy, restarter->connector, trouble, clock_wall_ms(), (uint32_t)clock_now_us());
    restarter->job.timeout_ms = job_network_timeout_ms(restarter->settings->job.timeout_ms);
    job_start(&restarter->job);
}

void restarter_step(struct restarter *restarter, const struct connect_settings *settings,
                    const struct connect_facts *facts, uint64_t facts_ms)
{
    restarter->settings = settings;
    if (facts_ms != restarter->facts_ms && settings->restarts.mode != RESTART_NOTHING) {
        restarter->has_new_facts = restarter->wants_read = true;
        restarter->history.has_changed |= restarter->is_loaded && restarter->file_problem[0];
    }
    restarter->facts_ms = facts_ms;

    if (restarter->has_tried && connect_facts_are_known(facts)) {
        if (restarter->has_new_facts)
            restart_history_observe(&restarter->history, &settings->restarts, facts, clock_wall_ms());
        restarter->may_restart |= restarter->has_new_facts;
        restarter->has_new_facts = false;
        if (restarter->may_restart && !job_is_busy(&restarter->job))
            restart_next(restarter, facts);
    }
    use_file(restarter);
}

void restarter_judge(const struct restarter *restarter, struct report *report)
{
    if (restarter->file_problem[0] && restarter->settings->restarts.mode != RESTART_NOTHING)
        report_add(report, FINDING_WORKER_COUNT_UNSAVED, OUTCOME_NONE, restarter->state_dir,
                   "The count of restarts cannot be kept there: %s.", restarter->file_problem);
}

void restarter_init(struct restarter *restarter, const char *state_dir)
{
    *restarter = (struct restarter){
        .state_dir = state_dir,
        .file_job = {"restart_counts", state_dir, read_or_write_file, restarter, .on_end = on_file,
                     .context = restarter},
        .job = {"restart", restarter->connector, restart, restarter, .on_end = on_restart, .context = restarter},
    };
}

void restarter_done(struct restarter *restarter)
{
    job_done(&restarter->job);
    job_done(&restarter->file_job);
    restart_history_done(&restarter->history);
}
