/* kwarden check: one look at this node, stopped or running. */
#include "cli/commands.h"
#include "cli/inspect.h"

int command_check(struct options *options)
{
    cleanup(report_done) struct report report = {0};
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    inspect(&target, &options->settings, &report);
    inspect_print(&report, options->json);
    return (int)report.status;
}
