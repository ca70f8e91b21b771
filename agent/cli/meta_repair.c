/* kwarden meta repair: shows how each damaged meta.properties would be restored, and with --apply does it. */
#include "act/meta_writer.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/inspect.h"
#include "collect/cluster.h"
#include "output/plan.h"

static void print_outcome(const struct repair_plan *plan, const struct meta_writes *writes)
{
    if (writes)
        writes_print_text(writes->all.items, writes->all.count);
    else if (plan->refusals.count > 0)
        puts("Nothing was written.");
    else if (plan->steps.count == 0)
        puts("No meta.properties needs restoring.");
    else
        puts("Nothing was written. To restore it, run this again with --apply.");
}

/* Returns NULL, having said why. */
static const char *ask_cluster(struct collection *collection)
{
    cleanup(cluster_facts_done) struct cluster_facts facts = {0};
    struct pool *pool = &collection->options->settings.pool;
    collect_fleet(collection, NULL, &facts);

    const char *problem = fleet_problem(pool, &facts);
    if (!problem && !cluster_id_is_plain(span_of(facts.cluster.id)))
        problem = "what it gives is no id";
    if (problem)
        log_error("the live cluster's id is not known: %s. --bootstrap-server names another broker", problem);
    return problem ? NULL : pool_printf(pool, "%s", facts.cluster.id);
}

static int run(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target) || !options_check_cluster_id(options))
        return STATUS_UNKNOWN;

    cleanup(collection_done) struct collection collection;
    cleanup(repair_plan_done) struct repair_plan plan = {0};
    cleanup(meta_writes_done) struct meta_writes writes = {.command = "meta repair"};
    collection_init(&collection, options, &target);
    collect_node(&collection);
    const struct snapshot *snapshot = collection.snapshot;
    if (!options_user_was_assumed(&snapshot->user))
        return STATUS_UNKNOWN;

    struct repair_input input = {.cluster_id = options->cluster_id, .trusts_copy = options->force};
    if (options->from_cluster && !(input.live_id = ask_cluster(&collection)))
        return STATUS_UNKNOWN;

    plan_repair(&collection, input, &plan);
    if (!options->json)
        plan_print_text(snapshot, &plan);
    fflush(stdout);

    bool applies = options->apply && plan.refusals.count == 0 && plan.steps.count > 0;
    bool failed = applies && !repair_apply(snapshot, &plan, &writes);
    if (options->json)
        plan_print_json(snapshot, &plan, writes.all.items);
    else
        print_outcome(&plan, applies ? &writes : NULL);
    if (plan.cannot_tell)
        return STATUS_UNKNOWN;
    return failed || plan.refusals.count > 0 ? STATUS_CRITICAL : STATUS_OK;
}

const struct command meta_repair_command = {
    .name = "meta repair",
    .arguments = "[PROPERTIES]",
    .summary = "Show how to restore a damaged meta.properties; --apply does it",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"json", NULL},
                {"apply", "Write the files. Without it, nothing is changed"},
                {"force", "Go on despite the doubt that a refusal has named"},
                {"cluster-id", "The cluster's id, if no disk and no pin has it"},
                {"from-cluster", "Ask the running cluster for its id"},
                {"bootstrap-server", NULL},
                {"client-config", NULL}},
    .examples = {{"See what would be restored, and from which source", "sudo kwarden meta repair"},
                 {"Restore it, with the broker stopped", "sudo kwarden meta repair --apply"}},
};
