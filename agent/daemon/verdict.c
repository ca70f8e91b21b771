#include "daemon/verdict.h"
#include "daemon/connectors.h"
#include "daemon/delivery.h"
#include "daemon/inputs.h"
#include "daemon/lookout.h"
#include "daemon/outlets.h"
#include "daemon/pinner.h"
#include "daemon/publisher.h"
#include "daemon/reload.h"
#include "daemon/restarts.h"
#include "daemon/rounds.h"
#include "daemon/triggers.h"
#include "daemon/watches.h"
#include "host/machine.h"

#include <stdlib.h>
#include <syslog.h>

/* Longer than a broker takes to lock or unlock all its dirs. */
#define SECOND_LOOK_MS 250

/* A suspect counts once every dir has been looked at again, and it is still there. */
struct doubt {
    struct suspect suspect;
    uint64_t since_ms;
    bool is_confirmed;
};

struct verdict {
    ARRAY(struct doubt) doubts;
    struct restarts restarts;
    struct tracker tracker;
    uint64_t began_ms; /* When every dir had first answered. */
};

static bool has_lasted(const struct daemon *daemon, const struct doubt *doubt)
{
    uint64_t grace_ms = doubt->suspect.awaits_sync ? daemon_settings(daemon)->io_timeout_ms : 0;
    return watches_have_looked(daemon, doubt->since_ms, doubt->suspect.needs_scan) &&
           watches_have_looked(daemon, doubt->since_ms + grace_ms, false);
}

/* Returns whether any is still open. */
static bool list_confirmed(struct daemon *daemon, struct report *out)
{
    bool any_open = false;
    for (size_t i = 0; i < daemon->verdict->doubts.count; i++) {
        struct doubt *doubt = &daemon->verdict->doubts.items[i];
        doubt->is_confirmed |= has_lasted(daemon, doubt);
        if (doubt->is_confirmed)
            ARRAY_PUSH(out->suspects, doubt->suspect);
        any_open |= !doubt->is_confirmed;
    }
    return any_open;
}

static const struct doubt *find_doubt(const struct verdict *verdict, uint64_t digest)
{
    for (size_t i = 0; i < verdict->doubts.count; i++)
        if (verdict->doubts.items[i].suspect.digest == digest)
            return &verdict->doubts.items[i];
    return NULL;
}

/* Returns whether any is new. */
static bool renew_doubts(struct daemon *daemon, const struct report *report)
{
    struct verdict *verdict = daemon->verdict;
    __typeof__(verdict->doubts) doubts = {0};
    bool wants_scans = false, wants_looks = false;
    for (size_t i = 0; i < report->suspects.count; i++) {
        struct suspect suspect = report->suspects.items[i];
        const struct doubt *known = find_doubt(verdict, suspect.digest);
        uint64_t since_ms = daemon_now_ms(daemon) + (suspect.needs_scan ? 0 : SECOND_LOOK_MS);
        ARRAY_PUSH(doubts, known ? *known : (struct doubt){suspect, since_ms, false});
        wants_scans |= !known && suspect.needs_scan;
        wants_looks |= !known && !suspect.needs_scan;
    }
    free(verdict->doubts.items);
    verdict->doubts = doubts;

    if (wants_scans)
        watches_ask_for_scans(daemon);
    if (wants_looks)
        rounds_hasten(daemon, SECOND_LOOK_MS);
    return wants_scans || wants_looks;
}

static enum broker_state state_of_broker(const struct snapshot *snapshot)
{
    enum broker_state state = BROKER_STOPPED;
    if (snapshot_broker_lock(snapshot))
        return BROKER_RUNNING;

    /* A dir that was offline has no marker, however the broker stopped. */
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        if (!node_loads_dir(&snapshot->node, &snapshot->node.dirs[i]) ||
            !reading_is_known(snapshot->dirs[i].dir.reading))
            continue;
        if (snapshot->dirs[i].dir.has_marker)
            return BROKER_STOPPED_CLEANLY;
        state = BROKER_STOPPED_UNCLEANLY;
    }
    return state;
}

/* Returns whether the report waits for a second look. */
static bool judge(struct daemon *daemon, struct report *out)
{
    const struct lock_fact *lock = snapshot_broker_lock(daemon->snapshot);
    int32_t pid = lock ? lock->pid : 0;
    triggers_follow_broker(daemon, pid);

    cleanup(report_done) struct report first_look = {0};
    struct watch_input watch = {
        .standing = &daemon->report,
        .wants_pins = pinner_is_ready(daemon),
        .crashes =
            restarts_observe(&daemon->verdict->restarts, daemon_uptime_s(), state_of_broker(daemon->snapshot), pid),
        .crash_window_seconds = RESTARTS_WINDOW_S,
    };
    struct rules_input input = daemon->rules;
    input.watch = &watch;
    input.first_look = &first_look;

    bool is_in_doubt = list_confirmed(daemon, &first_look);
    rules_judge(daemon->snapshot, &input, out);
    is_in_doubt |= renew_doubts(daemon, out);
    if (watch.wants_pins && !is_in_doubt)
        pinner_record(daemon, out);
    return is_in_doubt;
}

static bool has_seen_enough(const struct daemon *daemon, bool scanned)
{
    if (!daemon_has_node(daemon))
        return !connectors_are_awaited(daemon);
    return inputs_have(daemon, INPUT_CONFIG) && inputs_have(daemon, INPUT_PINS) && inputs_have(daemon, INPUT_MUTES) &&
           watches_have_looked(daemon, 1, scanned);
}

static void publish(struct daemon *daemon, struct report *fresh)
{
    cleanup(transitions_done) struct transitions transitions = {0};
    cleanup(report_done) struct report before = daemon->report;
    tracker_compare(&daemon->verdict->tracker, &before, fresh, daemon_uptime_s(), &transitions);
    daemon->report = *fresh;
    *fresh = (struct report){0};

    const struct report *report = &daemon->report;
    if (before.time && before.broker_running != report->broker_running)
        journal_add(&daemon->journal, LOG_INFO, NULL, report, NULL, "the broker has %s",
                    report->broker_running ? "started" : "stopped");
    for (size_t i = 0; i < transitions.all.count; i++) {
        journal_transition(&daemon->journal, report, &transitions.all.items[i]);
        delivery_queue(daemon, &transitions.all.items[i]);
    }
    if (!before.time || transitions.all.count > 0 || before.broker_running != report->broker_running ||
        before.dirs.count != report->dirs.count) {
        delivery_request(daemon);
        publisher_request(daemon);
    }
    outlets_publish(daemon);
    lookout_wake(daemon);
}

void verdict_make(struct daemon *daemon)
{
    /* The first report waits for the first scans, for as long as a disk may take to answer. */
    bool is_first = !daemon->report.time;
    if (!daemon->verdict->began_ms && has_seen_enough(daemon, false))
        daemon->verdict->began_ms = daemon_now_ms(daemon);

    uint64_t began_ms = daemon->verdict->began_ms;
    bool is_late = began_ms && daemon_now_ms(daemon) - began_ms >= daemon_settings(daemon)->io_timeout_ms;
    watches_settle(daemon);
    if (is_first && !has_seen_enough(daemon, !is_late))
        return;

    cleanup(report_done) struct report fresh = {0};
    if (!daemon_has_node(daemon))
        fresh = (struct report){.node_id = NOT_KNOWN, .has_no_node = true};
    else if (judge(daemon, &fresh) && is_first && !is_late)
        return;

    reload_add_findings(daemon, &fresh);
    inputs_add_findings(daemon, &fresh);
    pinner_add_findings(daemon, &fresh);
    outlets_add_findings(daemon, &fresh);
    delivery_add_findings(daemon, &fresh);
    publisher_add_findings(daemon, &fresh);
    lookout_add_findings(daemon, &fresh);
    connectors_add_findings(daemon, &fresh);
    machine_sign(&fresh);
    publish(daemon, &fresh);
}

void verdict_begin(struct daemon *daemon)
{
    daemon->verdict = xcalloc(1, sizeof(*daemon->verdict));
}

void verdict_end(struct daemon *daemon)
{
    tracker_done(&daemon->verdict->tracker);
    free(daemon->verdict->doubts.items);
    free(daemon->verdict);
}
