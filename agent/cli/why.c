/* kwarden why: why the broker stopped, or did not start. */
#include "cli/why.h"
#include "base/log.h"
#include "cli/commands.h"
#include "collect/cluster.h"
#include "collect/conclusion.h"
#include "collect/death.h"

#include <kwarden/io.h>

/* The cause is the cause, whichever findings the settings switch off. */
static const enum finding_policy show_all[FINDING_COUNT];

/* The address of a live broker that has this node's id, or NULL. */
static const char *find_holder(const struct cluster_facts *facts, int64_t node_id, struct pool *pool)
{
    for (size_t i = 0; i < facts->links.count; i++)
        if (facts->links.items[i].kind == LINK_ADVERTISED && facts->links.items[i].node_id == node_id)
            return link_address(pool, &facts->links.items[i]);
    return NULL;
}

static void ask_cluster(struct inspection *inspection, struct finding *finding, struct report *report)
{
    struct collection *collection = &inspection->collection;
    cleanup(report_done) struct report cluster = {0};
    collect(collection, COLLECT_REGISTRATIONS | COLLECT_PEERS | COLLECT_CLUSTER);
    collect_judge(collection, COLLECT_CLUSTER, &cluster);
    death_refine(finding, &cluster,
                 find_holder(source_of(collection, COLLECT_CLUSTER)->facts, report->node_id, &cluster.pool), report);
}

/* Whatever kept the check from its answer may be why nothing is known. */
static void add_doubts(const struct report *check, struct report *report)
{
    for (size_t i = 0; i < check->findings.count; i++)
        if (check->findings.items[i]->effect == OUTCOME_UNKNOWN)
            report_add_copy(report, check->findings.items[i]);
}

static bool is_up(const struct report *check)
{
    return check->broker_state == BROKER_SERVING || check->broker_state == BROKER_UNRESPONSIVE ||
           check->broker_state == BROKER_STOPPING;
}

static enum why_answer answer_running(const struct report *check, struct report *report, const char **reason)
{
    *reason = check->broker_state == BROKER_STOPPED ? NULL : check->state_reason;
    if (report->findings.count > 0)
        return WHY_RESTARTED;
    for (size_t i = 0; i < check->findings.count; i++)
        if (check->findings.items[i]->id == FINDING_BROKER_UNRESPONSIVE)
            *reason = pool_printf(&report->pool, "%s See kwarden check.", *reason);
    return WHY_RUNNING;
}

static enum why_answer explain(struct inspection *inspection, struct report *report, const char **reason)
{
    struct collection *collection = &inspection->collection;
    const struct report *check = &inspection->report;
    struct death_input input = collected_death(collection, check, &report->pool);
    input.wants_past = true;
    enum death_verdict verdict = death_judge(&input, report, reason);
    if (input.fact->is_running || is_up(check))
        return answer_running(check, report, reason);

    if (verdict == DEATH_EXPLAINED) {
        if (collection_has_node(collection) && death_concerns_cluster(report->findings.items[0]))
            ask_cluster(inspection, report->findings.items[0], report);
        return WHY_FAILED;
    }

    const struct finding *blocker = inspection_blocker(inspection);
    if (blocker && verdict != DEATH_UNEXPLAINED) {
        report_add_copy(report, blocker)->cause = catalogue_entry(blocker->id);
        return WHY_BLOCKED;
    }
    if (verdict == DEATH_STOPPED)
        return WHY_STOPPED;
    add_doubts(check, report);
    return WHY_UNKNOWN;
}

enum why_answer why_find(struct inspection *inspection, struct report *report, const char **reason)
{
    struct collection *collection = &inspection->collection;
    const struct report *check = &inspection->report;
    *report = (struct report){
        .node_id = check->node_id,
        .cluster_id = check->cluster_id,
        .role = check->role,
        .kafka_version = check->kafka_version,
        .running_version = check->running_version,
        .installed_version = check->installed_version,
        .broker_running = check->broker_running,
        .broker_state = check->broker_state,
        .state_reason = check->state_reason,
    };
    collect(collection, COLLECT_DEATH);

    enum why_answer found = WHY_UNKNOWN;
    *reason = NULL;
    if (collect_judge(collection, COLLECT_DEATH, report))
        found = explain(inspection, report, reason);
    conclude_without_outcome(report, show_all, true);
    report->status = why_status(found);
    return found;
}

static int answer(struct inspection *inspection)
{
    const struct options *options = inspection->collection.options;
    const struct death_facts *facts = source_of(&inspection->collection, COLLECT_DEATH)->facts;
    cleanup(report_done) struct report report = {0};
    const char *reason;
    enum why_answer found = why_find(inspection, &report, &reason);
    if (options->log && facts->death.log_error)
        return log_failure(STATUS_UNKNOWN, "%s cannot be read: %s", options->log, error_text(facts->death.log_error));

    why_print(&report, found, reason, options->json);
    return (int)report.status;
}

static int run(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) ||
        !(options->log ? options_target_if_named(options, &target) : options_target(options, &target)))
        return STATUS_UNKNOWN;

    cleanup(inspection_end) struct inspection inspection;
    target.asks_kafka = true;
    inspection_begin(&inspection, options, &target);
    if (target.config.path) {
        inspection_run(&inspection);
    } else {
        collect(&inspection.collection, COLLECT_USER);
        inspection.report = (struct report){.node_id = NOT_KNOWN, .has_no_node = true};
    }
    return answer(&inspection);
}

const struct command why_command = {
    .name = "why",
    .arguments = "[PROPERTIES]",
    .summary = "Say why the broker stopped, or did not start",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"json", NULL},
                {"log", "Read this log, and look for no other"},
                {"bootstrap-server", NULL},
                {"client-config", NULL}},
    .examples = {{"Explain the last run of this host's broker", "sudo kwarden why"},
                 {"The same for a broker without a unit, whose log is not where its config says",
                  "sudo kwarden why /etc/kafka/server.properties --log /var/log/kafka.out"}},
};
