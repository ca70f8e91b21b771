#include "broker/rules/outage.h"

#include <kwarden/crash_loop.h>

#include <signal.h>

/* A JVM that shuts down on SIGTERM exits with this, and few units call that a success. */
#define EXIT_ON_SIGTERM (128 + SIGTERM)

bool outage_has_failed_unit(const struct unit_state *unit)
{
    if (!reading_is_known(unit->reading) || text_equal(unit->result, "success"))
        return false;

    /* systemd also sends SIGTERM when a start times out, and then names that as the result. */
    bool was_asked_to = (text_equal(unit->result, "exit-code") && unit->status == EXIT_ON_SIGTERM) ||
                        (text_equal(unit->result, "signal") && unit->status == SIGTERM);
    return unit->was_refused || !was_asked_to;
}

/* A new dir has no marker either. */
bool outage_has_unclean_dirs(const struct snapshot *snapshot, const struct report *report)
{
    for (size_t i = 0; i < report->dirs.count; i++)
        if (report->dirs.items[i].shutdown && text_equal(report->dirs.items[i].shutdown, "unclean"))
            return run_state_of(snapshot) == RUN_CRASHED;
    return false;
}

static bool is_accident(const struct broker_fact *fact, const struct snapshot *snapshot, const struct report *report)
{
    return report->broker_state == BROKER_UNRESPONSIVE || outage_has_failed_unit(&fact->unit) ||
           outage_has_unclean_dirs(snapshot, report) || report->is_recovering ||
           report_has(report, FINDING_BROKER_CRASH_LOOP);
}

/* Without partitions and without a unit, nothing tells a stop from a kill once it is over. */
static bool shows_how_it_stops(const struct broker_fact *fact, const struct snapshot *snapshot)
{
    return run_state_of(snapshot) != RUN_ENDED || reading_is_known(fact->unit.reading);
}

/*
 * A restart of the daemon, or of the host, gives a broker that was down before it no new time. But how much of that
 * time was a recovery is not kept, so it counts only for a broker that is stopped, or was overdue already.
 */
static void begin(const struct broker_fact *fact, const struct broker_input *input, const struct report *report)
{
    struct broker_memory *memory = input->memory;
    const struct finding *earlier = memory->state == BROKER_NOT_KNOWN ? input->earlier : NULL;
    int64_t down_for_s =
        earlier && earlier->since > 0 && earlier->since < input->now_s ? input->now_s - earlier->since : 0;
    bool counts = earlier && (report->broker_state == BROKER_STOPPED || earlier->severity == SEVERITY_CRITICAL);
    memory->down_since_s = input->uptime_s - (counts ? down_for_s : 0);
    if (shows_how_it_stops(fact, input->snapshot))
        memory->planned_until = input->now_s - down_for_s + input->grace_s;
}

static bool has_stalled(const struct report *report)
{
    for (size_t i = 0; i < report->dirs.count; i++)
        if (report->dirs.items[i].recovery.state == RECOVERY_STALLED)
            return true;
    return false;
}

static void remember(const struct broker_fact *fact, const struct broker_input *input, const struct report *report)
{
    struct broker_memory *memory = input->memory;
    enum broker_state state = report->broker_state;
    if (state != BROKER_SERVING && (memory->state == BROKER_SERVING || memory->state == BROKER_NOT_KNOWN))
        begin(fact, input, report);
    if (is_accident(fact, input->snapshot, report))
        memory->planned_until = 0;

    /* Only the recovery of this run is excused, or one that is killed again and again would never be overdue. */
    bool is_same_run = state != BROKER_STOPPED && fact->pid == memory->pid;
    if (!is_same_run || state == BROKER_SERVING)
        memory->recovered_s = 0;
    else if (memory->state == BROKER_RECOVERING && !has_stalled(report))
        memory->recovered_s += input->uptime_s - memory->looked_s;

    /* Runs in another pid namespace cannot be told apart. */
    memory->has_served = fact->pid > 0 && (state == BROKER_SERVING || (memory->has_served && is_same_run));
    memory->state = state;
    memory->pid = fact->pid;
    memory->looked_s = input->uptime_s;
}

bool broker_is_overdue(const struct broker_input *input)
{
    return input->uptime_s - input->memory->down_since_s - input->memory->recovered_s >= input->grace_s;
}

void outage_follow(const struct broker_fact *fact, const struct broker_input *input, struct report *report)
{
    enum broker_state state = report->broker_state;
    remember(fact, input, report);
    if (state == BROKER_SERVING || state == BROKER_UNRESPONSIVE)
        return;

    bool is_overdue = broker_is_overdue(input);
    const char *lasted = "";
    if (is_overdue)
        lasted = pool_printf(&report->pool, " It has not served for more than %s.",
                             text_duration(&report->pool, (uint64_t)input->grace_s));

    struct finding *finding =
        report_add(report, FINDING_BROKER_NOT_SERVING, OUTCOME_NONE, input->subject, "The broker is %s. %s%s",
                   broker_state_name(state), report->state_reason, lasted);
    finding->remedy = broker_state_advice(state, is_overdue);
    if (is_overdue || (state == BROKER_STOPPED && is_accident(fact, input->snapshot, report)))
        finding->severity = SEVERITY_CRITICAL;
}
