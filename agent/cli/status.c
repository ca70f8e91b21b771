/* kwarden status: the daemon's latest report. */
#include "cli/commands.h"
#include "output/json.h"
#include "output/json_reader.h"
#include "output/log.h"
#include "output/text.h"
#include "state/latest.h"
#include "survey/survey.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>

/* Returns why the report is not to be believed, or NULL. */
static const char *doubt_about(struct pool *pool, const json_t *document, time_t made, bool daemon_lives)
{
    time_t now = time(NULL);
    const char *age = text_duration(pool, (uint64_t)MAX(now - made, 0));
    if (!daemon_lives)
        return pool_printf(pool, "the daemon is not running, and its last report is %s old", age);
    if (now > time_from_json(json_object_get(json_object_get(document, "agent"), "stale_after")))
        return pool_printf(pool, "the report is stale: the daemon is running, but has written none for %s", age);
    return NULL;
}

static int show(const struct options *options, const char *run_dir, const struct errand *latest)
{
    cleanup(report_done) struct report report = {0};
    cleanup(json_decrefp) json_t *document = json_loadb(latest->text.data, latest->text.size, 0, NULL);
    if (!report_from_json(document, &report)) {
        log_error("%s/" LATEST_FILE " is damaged, or is from a newer kwarden", run_dir);
        return STATUS_UNKNOWN;
    }

    const char *doubt = doubt_about(&report.pool, document, report.time, latest->result.claimed);
    if (options->json) {
        report_replace_advice(document, &report);
        json_object_set_new(document, "stale", json_boolean(doubt));
        if (doubt)
            json_object_set_new(document, "status", json_string(status_name(STATUS_UNKNOWN)));
        json_print(json_incref(document));
    } else {
        if (doubt)
            printf("UNKNOWN: %s. At %s it was:\n\n", doubt, text_time(&report.pool, report.time));
        text_print_report(&report);
    }
    fflush(stdout);
    if (doubt)
        log_error("%s; kwarden check looks for itself", doubt);
    return doubt ? STATUS_UNKNOWN : (int)report.status;
}

int command_status(struct options *options)
{
    if (options->arguments.count > 0) {
        log_error("status takes no argument; --run-dir says which daemon is meant");
        return STATUS_UNKNOWN;
    }
    if (!options_report_errors(options))
        return STATUS_UNKNOWN;

    cleanup(errand_done) struct errand latest = {0};
    cleanup(survey_end) struct survey survey;
    struct target target = options_bare_target(options);
    const char *run_dir = options_run_dir(options);
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    survey_run(&survey, task_for_latest(run_dir, &latest));

    if (!errand_problem(&latest))
        return show(options, run_dir, &latest);
    if (latest.result.reading.error != ENOENT)
        log_error("%s/" LATEST_FILE " cannot be read: %s", run_dir, errand_problem(&latest));
    else if (latest.result.claimed)
        log_error("the daemon is running, but has written no report in %s yet", run_dir);
    else
        log_error("the daemon is not running, and there is no report in %s; kwarden check looks for itself", run_dir);
    return STATUS_UNKNOWN;
}
