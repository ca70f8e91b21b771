/* kwarden note-stop: the ExecStopPost hook. It keeps what systemd forgets: that it killed the broker. */
#include "base/log.h"
#include "cli/commands.h"
#include "state/last_stop.h"

#include <stdlib.h>

/* The stop has taken too long already. */
#define TIMEOUT_MS 2000

static int run(struct options *options)
{
    struct last_stop stop = {options_state_dir(options), getenv("SERVICE_RESULT")};
    if (!stop.result)
        return log_failure(STATUS_UNKNOWN, "note-stop is for ExecStopPost=, where systemd sets $SERVICE_RESULT");

    /* Without $EXIT_CODE, the start ended before the broker ran. */
    if (!getenv("EXIT_CODE") || killer_of_result(stop.result) == KILLER_NONE)
        return STATUS_OK;

    cleanup(job_done) struct job job = last_stop_write_job(&stop);
    job.timeout_ms = TIMEOUT_MS;
    const char *problem = job_run(&job);
    if (problem)
        log_error("the stop cannot be noted in %s: %s", stop.state_dir, problem);
    return problem ? STATUS_WARNING : STATUS_OK;
}

const struct command note_stop_command = {
    .name = "note-stop",
    .arguments = "",
    .summary = "For ExecStopPost: remember that systemd killed the broker",
    .run = run,
    .examples = {{"The line that setup puts in the broker's unit",
                  "ExecStopPost=-/usr/bin/kwarden note-stop --unit %n"},
                 {"The same in a unit that was not set up",
                  "ExecStopPost=-/usr/bin/kwarden note-stop --state-dir /var/lib/kwarden"}},
};
