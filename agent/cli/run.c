/* kwarden run: the daemon. */
#include "cli/commands.h"
#include "daemon/daemon.h"

static int run(struct options *options)
{
    struct target target = options_bare_target(options);
    if (!options_report_errors(options) || (options_need_node(options) && !options_target(options, &target)))
        return STATUS_UNKNOWN;

    return daemon_run(options, &target);
}

const struct command run_command = {
    .name = "run",
    .arguments = "[PROPERTIES]",
    .summary = "Run the daemon: watch the node for as long as the host is up, and report",
    .run = run,
    .needs = TAKES_NODE | USES_STATE_DIR | USES_RUN_DIR,
    .examples = {{"Watch a broker's unit, as kwarden@.service does", "kwarden run --unit kafka"},
                 {"Watch in the foreground, every two seconds, and log each job",
                  "kwarden run /etc/kafka/server.properties --set agent.interval=2s --debug"}},
};
