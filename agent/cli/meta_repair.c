/* kwarden meta repair: shows how each damaged meta.properties would be restored, and with --apply does it. */
#include "cli/commands.h"
#include "cli/reach.h"
#include "output/log.h"
#include "output/plan.h"

static void print_outcome(const struct repair_plan *plan, const struct meta_writes *writes)
{
    if (writes)
        writes_print_text(writes);
    else if (plan->refusals.count > 0)
        puts("Nothing was written.");
    else if (plan->steps.count == 0)
        puts("No meta.properties needs restoring.");
    else
        puts("Nothing was written. To restore it, run this again with --apply.");
}

/* Returns NULL, having said why. */
static const char *ask_cluster(struct options *options, struct survey *survey, const struct snapshot *snapshot)
{
    cleanup(cluster_facts_done) struct cluster_facts facts = {0};
    struct pool *pool = &options->settings.pool;
    struct cluster_argument argument = reach_argument(options, survey->target, snapshot);
    argument.job.report_topic = NULL;
    reach_add_peers(options, survey, &argument.job.client);
    survey_run_patiently(survey, task_for_fleet(&argument, &facts));

    const char *problem = fleet_problem(pool, &facts);
    if (!problem && !cluster_id_is_plain(span_of(facts.cluster.id)))
        problem = "what it gives is no id";
    if (problem)
        log_error("the live cluster's id is not known: %s. --bootstrap-server names another broker", problem);
    return problem ? NULL : pool_printf(pool, "%s", facts.cluster.id);
}

int command_meta_repair(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target) || !options_check_cluster_id(options))
        return STATUS_UNKNOWN;

    cleanup(survey_end) struct survey survey;
    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    cleanup(repair_plan_done) struct repair_plan plan = {0};
    cleanup(meta_writes_done) struct meta_writes writes = {0};
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    survey_node(&survey, snapshot);
    if (!options_user_was_assumed(&snapshot->user))
        return STATUS_UNKNOWN;

    struct repair_input input = {.cluster_id = options->cluster_id, .trusts_copy = options->force};
    if (options->from_cluster && !(input.live_id = ask_cluster(options, &survey, snapshot)))
        return STATUS_UNKNOWN;

    repair_prepare(&survey, snapshot, input, &plan);
    if (!options->json)
        plan_print_text(snapshot, &plan);
    fflush(stdout);

    bool applies = options->apply && plan.refusals.count == 0 && plan.steps.count > 0;
    bool failed = applies && !repair_apply(&survey, snapshot, &plan, "meta repair", &writes);
    if (options->json)
        plan_print_json(snapshot, &plan, applies ? &writes : NULL);
    else
        print_outcome(&plan, applies ? &writes : NULL);
    return plan.cannot_tell ? STATUS_UNKNOWN : failed || plan.refusals.count > 0 ? STATUS_CRITICAL : STATUS_OK;
}
