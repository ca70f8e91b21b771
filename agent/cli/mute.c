/* kwarden mute: sets a known bad disk aside for a while, or silences a node that is being worked on. */
#include "base/log.h"
#include "cli/commands.h"
#include "collect/collection.h"
#include "output/terminal.h"
#include "state/mutes.h"
#include "state/report_file.h"

#include <kwarden/quantity.h>
#include <kwarden/report_reader.h>

#define SHORTEST_MS 1000
#define LONGEST_MS ((uint64_t)MUTE_LONGEST_S * 1000)

static bool find_end(const struct options *options, int64_t *until)
{
    uint64_t ms = 0;
    if (options->arguments.count != !options->whole_node || options->undo == (options->duration != NULL))
        return log_failure(false, "name one log dir or --node, and either --for DURATION or --undo");
    if (options->duration && (!quantity_parse_duration(options->duration, &ms) || ms < SHORTEST_MS || ms > LONGEST_MS))
        return log_failure(false, "--for is \"%s\", and must be a duration from 1s to 365d, such as 7d",
                           options->duration);
    *until = ms > 0 ? time(NULL) + (int64_t)((ms + 999) / 1000) : 0;
    return true;
}

/* A slip in the path would otherwise mute nothing, and say that all is well. */
static bool is_watched(const char *run_dir, const char *path)
{
    struct run_dir_facts facts = {0};
    cleanup(report_done) struct report report = {0};
    cleanup(job_done) struct job job = report_file_read_job(run_dir, &facts);
    job_run(&job);
    cleanup(json_decrefp) json_t *document = json_loadb(job.text.data, job.text.size, 0, NULL);
    if (!facts.has_daemon || !report_from_json(document, &report)) {
        if (path)
            log_error("no daemon reports in %s, so it is not known whether %s is a log dir", run_dir, path);
        else
            log_error("no daemon reports in %s, so nothing hears of the mute until one does", run_dir);
        return true;
    }
    if (!path || report_find_dir(&report, text_printable(&report.pool, path)))
        return true;

    log_error("nothing was muted: %s is not a log dir of this node", path);
    for (size_t i = 0; i < report.dirs.count; i++)
        log_error("the daemon watches %s", report.dirs.items[i].path);
    return false;
}

static bool may_be_muted(struct options *options, const struct target *target, const char *path)
{
    cleanup(collection_done) struct collection collection;
    collection_init(&collection, options, target);
    collect(&collection, COLLECT_MUTES);
    const struct mute_facts *mutes = source_of(&collection, COLLECT_MUTES)->facts;
    if (job_problem(&mutes->job) || mute_facts_until(mutes, path, time(NULL)))
        return true;
    return log_failure(false, "%s is not muted in %s", path ? path : "the node", target->state_dir);
}

static int run(struct options *options)
{
    struct target target = options_bare_target(options);
    struct mute_change change = {.state_dir = target.state_dir};
    if (!find_end(options, &change.until) || !options_report_errors(options))
        return STATUS_UNKNOWN;

    cleanup(pool_done) struct pool pool = {0};
    if (!options->whole_node)
        change.path = options_path(options, options->arguments.items[0]);
    if (change.path && strlen(change.path) >= PATH_MAX)
        return log_failure(STATUS_UNKNOWN, "the path has %zu bytes, and may have %d at most", strlen(change.path),
                           PATH_MAX - 1);
    if (change.until && !is_watched(options_run_dir(options), change.path))
        return STATUS_UNKNOWN;
    if (!change.until && !may_be_muted(options, &target, change.path))
        return STATUS_WARNING;

    cleanup(job_done) struct job job = mute_change_job(&change);
    const char *problem = job_run(&job);
    if (problem)
        return log_failure(STATUS_CRITICAL, "nothing was changed: %s: %s", change.state_dir, problem);

    const char *what = change.path ? change.path : "The node";
    terminal_print_line("", change.until ? pool_printf(&pool, "%s is muted until %s. The gate still checks it.", what,
                                                       text_time(&pool, change.until))
                                         : pool_printf(&pool, "%s is watched again.", what));
    return STATUS_OK;
}

const struct command mute_command = {
    .name = "mute",
    .arguments = "[DIR]",
    .summary = "Silence a log dir that is known to be bad, or the whole node, for a while",
    .run = run,
    .needs = GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"for", "For how long, such as 7d"},
                {"node", "The whole node, for maintenance"},
                {"undo", "Watch it again"}},
    .examples = {{"Silence a dead disk until it is replaced", "sudo kwarden mute /data/3/kafka --for 7d"},
                 {"Page nobody while the host is being worked on", "sudo kwarden mute --node --for 4h"}},
};
