/* kwarden meta repair: shows how each damaged meta.properties would be restored, and with --apply does it. */
#include "cli/commands.h"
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

    repair_prepare(&survey, snapshot,
                   (struct repair_input){.cluster_id = options->cluster_id, .trusts_copy = options->force}, &plan);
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
