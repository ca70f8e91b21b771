/* Asks the broker, and only if it does not answer, the host and systemd. */
#include "broker/probe/listener.h"
#include "broker/probe/symptoms.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/stat.h>

enum { FACT_BROKER = FIRST_OWN_FACT };

static bool check_broker(const void *section, void *broker_fact)
{
    struct broker_fact *fact = broker_fact;
    (void)section;
    TEXT_END(fact->symptoms.stuck_file);
    unit_state_end_texts(&fact->unit);
    return fact->listener.answer <= LISTENER_OUT_OF_REACH && fact->symptoms.suspension <= SUSPENDED_BY_FREEZER;
}

static const struct fact_row rows[] = {{FACT_ONE(FACT_BROKER, broker_facts, latest), .check = check_broker}};
const struct fact_table broker_table = {FACT_TABLE(broker_facts, rows)};

bool broker_fact_is_current(const struct broker_fact *fact, const struct snapshot *snapshot)
{
    const struct lock_fact *lock = snapshot_broker_lock(snapshot);
    if (!lock)
        return !fact->had_lock || fact->symptoms.has_ended;
    return fact->had_lock && fact->pid == lock->pid;
}

/* Both times are cut to seconds, and a start script may write the config just before it becomes Java. */
#define SLACK_S 3

static bool is_newer_than_process(const char *path, const struct symptoms *symptoms)
{
    struct stat status;
    return symptoms->are_known && stat(path, &status) == 0 &&
           status.st_mtime > time(NULL) - (int64_t)symptoms->age_s + SLACK_S;
}

static void probe_process(const struct broker_job *job, bool is_same, struct broker_fact *fact, struct fact_sink *sink)
{
    fact->symptoms = symptoms_at_a_glance(fact->pid);
    if (fact->symptoms.has_ended || fact->symptoms.suspension)
        return;

    /* Where /proc hides the process, it hides its view of the network too. */
    probe_step(sink, "asking the broker's listener");
    fact->listener = listener_ask(&job->snapshot->node, fact->symptoms.are_known ? fact->pid : 0,
                                  is_same ? &job->earlier->listener : NULL, (int)MIN(job->timeout_ms, INT_MAX));
    if (fact->listener.answer == LISTENER_ANSWERS)
        return;

    /* The wait may have been long. */
    probe_step(sink, "looking at the broker's process");
    fact->symptoms = symptoms_at_a_glance(fact->pid);
    if (fact->listener.answer == LISTENER_CLOSED)
        fact->config_is_newer = is_newer_than_process(job->config_path, &fact->symptoms);
    if (fact->symptoms.are_known && fact->listener.answer == LISTENER_SILENT)
        symptoms_of_silent(fact->pid, &fact->symptoms);
    else if (fact->symptoms.are_known && !listener_serves(fact->listener.answer))
        symptoms_of_closed(fact->pid, &fact->symptoms);
}

void probe_broker(const struct broker_job *job, struct fact_sink *sink)
{
    const struct lock_fact *lock = snapshot_broker_lock(job->snapshot);
    struct broker_fact fact = {.had_lock = lock != NULL, .pid = lock ? lock->pid : 0};
    bool is_same = lock && job->earlier->had_lock && job->earlier->pid == lock->pid;
    if (lock)
        probe_process(job, is_same, &fact, sink);

    if (job->unit && !(is_same && listener_serves(fact.listener.answer))) {
        probe_step(sink, "asking systemd about the broker's unit");
        fact.unit = unit_ask_state(job->unit);
    }

    /* Kafka locks its dirs late, and those that it has locked may have left the config. */
    if (!lock && (!unit_state_tells(&fact.unit) || fact.unit.main_pid)) {
        probe_step(sink, "looking for the broker's process");
        fact.pid = process_find_by_command(job->config_path);
        if (fact.pid)
            probe_process(job, false, &fact, sink);
    }
    FACT_SEND(sink, FACT_BROKER, &fact);
}
