/* kwarden check: one look at this node, stopped or running. */
#include "cli/commands.h"
#include "cli/inspect.h"

int command_check(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(inspection_end) struct inspection inspection;
    inspection_begin(&inspection, &target, options);
    inspection_look(&inspection);
    inspection_print(&inspection);
    return (int)inspection.report.status;
}
