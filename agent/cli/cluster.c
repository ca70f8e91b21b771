/* kwarden cluster and can-stop: the cluster as seen from here, and whether this node may leave it. */
#include "output/cluster.h"
#include "cli/commands.h"
#include "cli/inspect.h"
#include "cli/quantity.h"
#include "cli/reach.h"
#include "host/machine.h"
#include "output/log.h"
#include "survey/tasks.h"

#include <kwarden/clock.h>

#include <sys/param.h>
#include <unistd.h>

#define RETRY_MS 2000

struct look {
    struct target target;
    struct inspection inspection;
    bool has_node;
    struct cluster_facts facts;
    struct cluster_input input;
    struct report report;
};

static void look_end(struct look *look)
{
    report_done(&look->report);
    cluster_facts_done(&look->facts);
    inspection_end(&look->inspection);
}

/* Only the metadata log knows the voters of a dynamic quorum, which a controller's file may still list as they were. */
static const char *voters_in_log(struct inspection *inspection)
{
    struct snapshot *snapshot = inspection->snapshot;
    const struct node_config *node = &snapshot->node;
    const struct history_fact *log = &snapshot->history.log;
    if (node->kraft && (node->controller || node->voters.count == 0) && snapshot->history.run.state == RUN_NOT_STARTED)
        survey_run(&inspection->survey,
                   task_for_history(&(struct history_argument){snapshot, node->node_id}, &snapshot->history));
    return reading_is_known(log->reading) && log->voter_count > 0 ? log->voters : NULL;
}

static void look_at_cluster(struct look *look, struct options *options)
{
    struct inspection *inspection = &look->inspection;
    inspection_begin(inspection, &look->target, options);
    if (look->has_node)
        inspection_look(inspection);

    const struct report *node = look->has_node ? &inspection->report : NULL;
    struct cluster_argument argument = reach_argument(options, node ? &look->target : NULL, inspection->snapshot);
    argument.job.node_id = node ? node->node_id : NOT_KNOWN;
    argument.job.voters = node ? voters_in_log(inspection) : NULL;
    reach_add_peers(options, &inspection->survey, &argument.job.client);
    survey_run_patiently(&inspection->survey, task_for_cluster(&argument, &look->facts));

    look->input = reach_input(options, inspection->snapshot, node);
    look->report = (struct report){.node_id = argument.job.node_id,
                                   .role = node ? node->role : NULL,
                                   .kafka_version = node ? node->kafka_version : NULL,
                                   .cluster_id = look->facts.cluster.id[0] ? look->facts.cluster.id : NULL,
                                   .broker_running = node && node->broker_running};
    machine_sign(&look->report);
}

int command_cluster(struct options *options)
{
    struct target target = options_bare_target(options);
    if (!options_report_errors(options) || (options_name_node(options) && !options_target(options, &target)))
        return STATUS_UNKNOWN;

    cleanup(look_end) struct look look = {.target = target, .has_node = options_name_node(options)};
    look_at_cluster(&look, options);
    bool saw_all = cluster_judge(&look.facts, &look.input, &look.report);
    report_conclude_apart(&look.report, options->settings.policies, saw_all);
    cluster_print(&look.facts, &look.report, options->json);
    return (int)look.report.status;
}

/* A node that would not come back must not stop, whatever the gate is told to let through. */
static enum status judge_next_start(struct look *look, const struct settings *settings)
{
    const struct report *node = &look->inspection.report;
    unsigned block = settings->gate_block | OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE);
    const struct finding *blocker = report_blocker(node, block, settings->policies);
    for (size_t i = 0; i < node->findings.count; i++)
        if (node->findings.items[i] == blocker || node->findings.items[i]->effect > OUTCOME_STARTS)
            report_add_copy(&look->report, node->findings.items[i]);
    if (blocker || node->outcome == OUTCOME_FAILS)
        return STATUS_CRITICAL;
    return report_effects(node) & OUTCOME_BIT(OUTCOME_UNKNOWN) ? STATUS_UNKNOWN : STATUS_OK;
}

static enum status ask(struct look *look, struct options *options)
{
    look_at_cluster(look, options);
    enum status status = cluster_judge_stop(&look->facts, &look->input, &look->report);
    status = status_worse(status, judge_next_start(look, &options->settings));
    report_conclude(&look->report);
    look->report.outcome = look->inspection.report.outcome;
    look->report.status = status;
    return status;
}

int command_can_stop(struct options *options)
{
    struct target target;
    uint64_t wait_ms = 0, began_ms = clock_now_ms();
    if (options->wait && !quantity_parse_duration(options->wait, &wait_ms)) {
        log_error("--wait is \"%s\", and must be a duration such as 10m", options->wait);
        return STATUS_UNKNOWN;
    }
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    for (bool is_first = true;; is_first = false) {
        cleanup(look_end) struct look look = {.target = target, .has_node = true};
        enum status status = ask(&look, options);
        uint64_t waited_ms = clock_now_ms() - began_ms;
        bool is_hopeless = look.facts.client.reading.error && look.inspection.snapshot->node.broker;
        if (status <= STATUS_WARNING || waited_ms >= wait_ms || is_hopeless) {
            stop_print(&look.report, options->json);
            return (int)status;
        }
        if (is_first && look.report.findings.count > 0)
            log_error("waiting, because of %s: %s", catalogue_entry(look.report.findings.items[0]->id)->id,
                      look.report.findings.items[0]->subject);
        usleep((useconds_t)MIN(RETRY_MS, wait_ms - waited_ms) * 1000);
    }
}
