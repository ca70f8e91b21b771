/* kwarden status: the daemon's latest report, or what has happened lately. */
#include "base/log.h"
#include "cli/commands.h"
#include "output/history.h"
#include "output/json.h"
#include "output/text.h"
#include "state/history_file.h"
#include "state/report_file.h"

#include <kwarden/report_reader.h>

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

static int show(const struct options *options, const char *run_dir, const struct buffer *text, bool has_daemon)
{
    cleanup(report_done) struct report report = {0};
    cleanup(json_decrefp) json_t *document = json_loadb(text->data, text->size, 0, NULL);
    if (!report_from_json(document, &report))
        return log_failure(STATUS_UNKNOWN, "%s/" REPORT_FILE " is damaged, or is from a newer kwarden", run_dir);

    const char *doubt = doubt_about(&report.pool, document, report.time, has_daemon);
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
        log_error("%s; kwarden check works without it", doubt);
    return doubt ? STATUS_UNKNOWN : (int)report.status;
}

static int show_history(struct options *options)
{
    cleanup(events_read_done) struct events_read events = {0};
    const char *problem = history_file_fetch(options_state_dir(options), &events);
    if (problem)
        return log_failure(STATUS_UNKNOWN, "%s", problem);

    if (options->json)
        json_print(json_of_history(&events));
    else
        history_print(&events);
    return STATUS_OK;
}

static int run(struct options *options)
{
    if (options->arguments.count > 0)
        return log_failure(STATUS_UNKNOWN, "status takes no argument; --run-dir says which daemon is meant");
    if (!options_report_errors(options))
        return STATUS_UNKNOWN;
    if (options->history)
        return show_history(options);

    const char *run_dir = options_run_dir(options);
    struct run_dir_facts facts = {0};
    cleanup(job_done) struct job job = report_file_read_job(run_dir, &facts);
    const char *problem = job_run(&job);
    if (!problem)
        return show(options, run_dir, &job.text, facts.has_daemon);

    if (job.result.reply.reading.error != ENOENT)
        log_error("%s/" REPORT_FILE " cannot be read: %s", run_dir, problem);
    else if (facts.has_daemon)
        log_error("the daemon is running, but has written no report in %s yet", run_dir);
    else
        log_error("the daemon is not running, and there is no report in %s; kwarden check works without it", run_dir);
    return STATUS_UNKNOWN;
}

const struct command status_command = {
    .name = "status",
    .arguments = "",
    .summary = "Show the daemon's latest report",
    .run = run,
    .needs = GUESSES_UNIT | USES_RUN_DIR,
    .options = {{"json", NULL}, {"history", "List what was raised, changed and cleared, and the broker's states"}},
    .examples = {{"Show the state of this host's broker", "kwarden status"},
                 {"The same for one of several brokers, for a script", "kwarden status --unit kafka@2 --json"}},
};
