/* The broker's state, from one look. */
#include "broker/rules/outage.h"
#include "broker/rules/silence.h"

#include <kwarden/io.h>

struct look {
    const struct broker_fact *fact;
    const struct broker_input *input;
    struct report *report;
    struct silence silence;
    bool has_served; /* The process that runs now, or that has just let go of its locks. */
};

PRINTF_LIKE(3) static void conclude(const struct look *look, enum broker_state state, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    look->report->broker_state = state;
    look->report->state_reason = pool_vprintf(&look->report->pool, format, arguments);
    va_end(arguments);
}

static bool unit_is(const struct look *look, const char *active)
{
    return unit_state_tells(&look->fact->unit) && text_equal(look->fact->unit.active, active);
}

static void judge_silent(const struct look *look)
{
    const struct broker_fact *fact = look->fact;
    struct pool *pool = &look->report->pool;

    /* Old releases open their port long before they accept on it. */
    bool is_young = fact->symptoms.are_known && fact->symptoms.age_s < (uint64_t)look->input->grace_s;
    if (!look->has_served && is_young && !look->silence.remedy) {
        conclude(look, BROKER_STARTING, "Kafka listens on port %d, and does not answer there yet.",
                 fact->listener.port);
        return;
    }

    const char *signs = look->silence.signs;
    if (!look->silence.remedy)
        signs = fact->symptoms.are_known ? " The host shows no cause." : " Its process cannot be seen from here.";
    conclude(look, BROKER_UNRESPONSIVE, "Kafka is running, and has not answered on port %d within %s.%s",
             fact->listener.port, text_duration(pool, (uint64_t)look->input->timeout_s), signs);
}

/* A daemon that has watched it start knows better. */
static bool may_have_other_port(const struct look *look)
{
    const struct broker_input *input = look->input;
    return look->fact->config_is_newer && !input->earlier &&
           (!input->memory || input->memory->state == BROKER_NOT_KNOWN);
}

static void judge_process(const struct look *look)
{
    const struct broker_fact *fact = look->fact;
    const struct listener_fact *listener = &fact->listener;
    if (fact->symptoms.suspension)
        conclude(look, BROKER_UNRESPONSIVE, "Kafka cannot answer.%s", look->silence.signs);
    else if (listener->answer == LISTENER_ANSWERS)
        conclude(look, BROKER_SERVING, "Kafka answers on port %d.", listener->port);
    else if (listener->answer == LISTENER_HANGS_UP)
        conclude(look, BROKER_SERVING, "Kafka accepts connections on port %d, and closes that of kwarden unanswered.",
                 listener->port);
    else if (listener->answer == LISTENER_OUT_OF_REACH)
        conclude(look, BROKER_SERVING, "Kafka listens on port %d, where kwarden cannot reach it to ask.",
                 listener->port);
    else if (fact->symptoms.is_shutting_down || unit_is(look, "deactivating") ||
             (look->has_served && listener->answer == LISTENER_CLOSED))
        conclude(look, BROKER_STOPPING, "Kafka is shutting down, and has yet to close its logs.");
    else if (look->report->is_recovering)
        conclude(look, BROKER_RECOVERING, "Kafka is recovering its logs. If it is killed, it has to start over.");
    else if (listener->answer == LISTENER_SILENT)
        judge_silent(look);
    else if (listener->answer == LISTENER_CLOSED && may_have_other_port(look))
        conclude(look, BROKER_NOT_KNOWN,
                 "Kafka was not asked: it does not listen on port %d, and its config was edited after it started.",
                 listener->port);
    else if (listener->answer == LISTENER_CLOSED)
        conclude(look, BROKER_STARTING, "Kafka is running, and does not listen on port %d yet%s.", listener->port,
                 fact->pid ? "" : ", at least not in kwarden's network namespace");
    else
        conclude(look, BROKER_NOT_KNOWN, "Kafka was not asked, since %s.",
                 listener->port ? "its listener cannot be reached" : "its port is not known");
}

static void judge_without_lock(const struct look *look)
{
    const struct broker_fact *fact = look->fact;
    const struct unit_state *unit = &fact->unit;
    const struct broker_memory *memory = look->input->memory;
    bool has_process = !fact->had_lock && !fact->symptoms.has_ended && (fact->pid > 0 || unit->main_pid > 0);
    bool is_leaving = look->has_served && (fact->pid == memory->pid || unit->main_pid == (uint32_t)memory->pid);
    bool is_waiting = unit_is(look, "activating") && strstr(unit->sub, "auto-restart");

    if (has_process && (listener_serves(fact->listener.answer) || fact->symptoms.suspension))
        judge_process(look);
    else if (has_process && (is_leaving || unit_is(look, "deactivating")))
        conclude(look, BROKER_STOPPING, "Kafka has closed its logs, and has yet to exit.");
    else if (has_process)
        conclude(look, BROKER_STARTING, "Kafka is running, and has not opened its log dirs yet.");
    else if (unit_is(look, "activating") && !is_waiting)
        conclude(look, BROKER_STARTING, "Its unit is starting.");
    else if (outage_has_failed_unit(unit))
        conclude(look, BROKER_STOPPED, "%s%s", unit_end_text(&look->report->pool, unit),
                 is_waiting ? " systemd will start it again." : "");
    else if (outage_has_unclean_dirs(look->input->snapshot, look->report))
        conclude(look, BROKER_STOPPED, "Kafka is not running, and did not shut down cleanly.");
    else
        conclude(look, BROKER_STOPPED, "Kafka is not running.");
}

static void rule_unresponsive(const struct look *look)
{
    struct report *report = look->report;
    struct finding *finding =
        report_add(report, FINDING_BROKER_UNRESPONSIVE, OUTCOME_NONE, look->input->subject, "%s", report->state_reason);
    if (look->silence.remedy)
        finding->remedy = look->silence.remedy;
}

/* Without a dir whose lock could be looked at, a broker that runs would seem stopped. */
static bool could_see_locks(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        const struct dir_facts *dir = &snapshot->dirs[i];
        if (dir->lock.reading.reached ? !error_is_denial(dir->lock.reading.error)
                                      : dir->dir.reading.error && !error_is_denial(dir->dir.reading.error))
            return true;
    }
    return false;
}

/* The lock has come or gone since the broker was asked, which the daemon is about to do again. */
static void judge_by_lock(const struct look *look, const struct lock_fact *lock)
{
    if (!look->input->memory || look->input->memory->state == BROKER_NOT_KNOWN)
        conclude(look, BROKER_NOT_KNOWN, "Kafka has not been asked yet.");
    else if (lock)
        conclude(look, BROKER_STARTING, "Kafka has just locked its log dirs.");
    else
        conclude(look, BROKER_STOPPING, "Kafka has just let go of its log dirs.");
}

void broker_judge(const struct broker_fact *fact, const struct broker_input *input, struct report *report)
{
    struct broker_memory *memory = input->memory;
    const struct lock_fact *lock = snapshot_broker_lock(input->snapshot);
    bool is_current = broker_fact_is_current(fact, input->snapshot);
    struct look look = {fact, input, report, silence_explain(fact, input->snapshot, &report->pool),
                        .has_served = memory && memory->has_served && (!lock || lock->pid == memory->pid)};

    if (!is_current)
        judge_by_lock(&look, lock);
    else if (lock && !fact->symptoms.has_ended)
        judge_process(&look);
    else
        judge_without_lock(&look);
    if (report->broker_state == BROKER_STOPPED && !lock && !reading_is_known(fact->unit.reading) &&
        !could_see_locks(input->snapshot))
        conclude(&look, BROKER_NOT_KNOWN, "No log dir shows whether Kafka is running.");

    if (report->broker_state == BROKER_UNRESPONSIVE)
        rule_unresponsive(&look);
    if (memory && report->broker_state != BROKER_NOT_KNOWN)
        outage_follow(fact, input, report);
    else if (memory && is_current)
        memory->state = BROKER_NOT_KNOWN;
    if (is_current)
        report->known |= SECTION_BROKER;
}
