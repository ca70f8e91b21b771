/* kwarden mute: sets a known bad disk aside for a while, so that the daemon's status shows the next failure. */
#include "cli/commands.h"
#include "cli/quantity.h"
#include "output/json_reader.h"
#include "output/log.h"
#include "output/terminal.h"
#include "state/latest.h"
#include "state/mutes.h"
#include "survey/survey.h"

#define SHORTEST_MS 1000
#define LONGEST_MS ((uint64_t)MUTE_LONGEST_S * 1000)

static bool find_end(const struct options *options, int64_t *until)
{
    uint64_t ms = 0;
    if (options->arguments.count != 1 || options->undo == (options->duration != NULL)) {
        log_error("name one log dir, and either --for DURATION or --undo");
        return false;
    }
    if (options->duration &&
        (!quantity_parse_duration(options->duration, &ms) || ms < SHORTEST_MS || ms > LONGEST_MS)) {
        log_error("--for is \"%s\", and must be a duration from 1s to 365d, such as 7d", options->duration);
        return false;
    }
    *until = ms > 0 ? time(NULL) + (int64_t)((ms + 999) / 1000) : 0;
    return true;
}

/* A slip in the path would otherwise mute nothing, and say that all is well. */
static bool is_watched(struct survey *survey, const char *run_dir, const char *path)
{
    cleanup(errand_done) struct errand latest = {0};
    cleanup(report_done) struct report report = {0};
    survey_run(survey, task_for_latest(run_dir, &latest));
    cleanup(json_decrefp) json_t *document = json_loadb(latest.text.data, latest.text.size, 0, NULL);
    if (!latest.result.claimed || !report_from_json(document, &report)) {
        log_error("no daemon reports in %s, so it is not known whether %s is a log dir", run_dir, path);
        return true;
    }
    if (report_find_dir(&report, text_printable(&report.pool, path)))
        return true;

    log_error("nothing was muted: %s is not a log dir of this node", path);
    for (size_t i = 0; i < report.dirs.count; i++)
        log_error("the daemon watches %s", report.dirs.items[i].path);
    return false;
}

static bool may_be_muted(struct survey *survey, const char *path)
{
    cleanup(mute_facts_done) struct mute_facts mutes = {0};
    survey_run(survey, task_for_mutes(survey->target->state_dir, &mutes));
    if (errand_problem(&mutes.errand) || mute_facts_until(&mutes, path, time(NULL)))
        return true;

    log_error("%s is not muted in %s", path, survey->target->state_dir);
    return false;
}

int command_mute(struct options *options)
{
    struct target target = options_bare_target(options);
    struct mute_change change = {.state_dir = target.state_dir};
    if (!find_end(options, &change.until) || !options_report_errors(options))
        return STATUS_UNKNOWN;

    cleanup(pool_done) struct pool pool = {0};
    cleanup(errand_done) struct errand errand = {0};
    cleanup(survey_end) struct survey survey;
    change.path = options_path(options, options->arguments.items[0]);
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    if (strlen(change.path) >= PATH_MAX) {
        log_error("the path has %zu bytes, and may have %d at most", strlen(change.path), PATH_MAX - 1);
        return STATUS_UNKNOWN;
    }
    if (change.until && !is_watched(&survey, options_run_dir(options), change.path))
        return STATUS_UNKNOWN;
    if (!change.until && !may_be_muted(&survey, change.path))
        return STATUS_WARNING;

    survey_run(&survey, task_for_mute_change(&change, &errand));
    if (errand_problem(&errand)) {
        log_error("nothing was changed: %s: %s", change.state_dir, errand_problem(&errand));
        return STATUS_CRITICAL;
    }
    terminal_print_line("", change.until ? pool_printf(&pool, "%s is muted until %s. The gate still checks it.",
                                                       change.path, text_time(&pool, change.until))
                                         : pool_printf(&pool, "%s is watched again.", change.path));
    return STATUS_OK;
}
