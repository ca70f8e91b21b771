/* kwarden run: the daemon. */
#include "cli/commands.h"
#include "daemon/daemon.h"

int command_run(struct options *options)
{
    struct target target = options_bare_target(options);
    if (!options_report_errors(options) || (options_need_node(options) && !options_target(options, &target)))
        return STATUS_UNKNOWN;

    return daemon_run(options, &target);
}
