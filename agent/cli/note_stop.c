/* kwarden note-stop: the ExecStopPost hook. It keeps what systemd forgets: that it killed the broker. */
#include "cli/commands.h"
#include "output/log.h"
#include "state/last_stop.h"
#include "survey/survey.h"

#include <stdlib.h>

/* The stop has taken too long already. */
#define PATIENCE_MS 2000

int command_note_stop(struct options *options)
{
    struct last_stop stop = {options_state_dir(options), getenv("SERVICE_RESULT")};
    if (!stop.result) {
        log_error("note-stop is for ExecStopPost=, where systemd sets $SERVICE_RESULT");
        return STATUS_UNKNOWN;
    }

    /* Without $EXIT_CODE, the start ended before the broker ran. */
    if (!getenv("EXIT_CODE") || killer_of_result(stop.result) == KILLER_NONE)
        return STATUS_OK;

    cleanup(errand_done) struct errand errand = {0};
    survey_run_alone(task_for_last_stop(&stop, &errand), PATIENCE_MS);
    if (errand_problem(&errand))
        log_error("the stop cannot be noted in %s: %s", stop.state_dir, errand_problem(&errand));
    return errand_problem(&errand) ? STATUS_WARNING : STATUS_OK;
}
