/* kwarden meta show: each dir's identity beside the config's and its pin's. */
#include "base/log.h"
#include "cli/commands.h"
#include "collect/collection.h"
#include "output/identities.h"

static int run(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(collection_done) struct collection collection;
    collection_init(&collection, options, &target);
    collect_node(&collection);
    const struct snapshot *snapshot = collection.snapshot;
    if (snapshot->node.dir_count == 0)
        return log_failure(STATUS_UNKNOWN, "%s gives no log dirs; kwarden check says why", target.config.path);

    if (pin_facts_problem(&snapshot->pins))
        log_error("%s: %s", target.state_dir, pin_facts_problem(&snapshot->pins));

    cleanup(identities_done) struct identities identities;
    identities_compare(snapshot, &identities);
    identities_print(&identities, options->json);
    return (int)identities.status;
}

const struct command meta_show_command = {
    .name = "meta show",
    .arguments = "[PROPERTIES]",
    .summary = "Show each dir's ids beside those of the config and of its pin",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"json", NULL}},
    .examples = {{"Compare the ids on this host's disks", "sudo kwarden meta show"},
                 {"The same for a config, for a script", "sudo kwarden meta show /etc/kafka/server.properties --json"}},
};
