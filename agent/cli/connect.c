/* kwarden connect: Kafka Connect's tasks, and why they failed. It restarts nothing. */
#include "output/connect.h"
#include "cli/commands.h"
#include "cli/quantity.h"
#include "cli/reach.h"
#include "host/machine.h"
#include "output/log.h"
#include "survey/connect_tasks.h"

#include <kwarden/clock.h>

#include <unistd.h>

/* A stall counts from the look that first sees a backlog grow. */
#define PAUSES_IN_A_WAIT 8

static bool always(const void *context, const char *connector, const struct trouble_fact *trouble)
{
    (void)context, (void)connector, (void)trouble;
    return true;
}

static bool check_usage(struct options *options, uint64_t *wait_ms)
{
    const struct settings *settings = &options->settings;
    if (options->arguments.count == 1)
        options_give(options, "connect.url", options->arguments.items[0], "the argument");
    if (!options_report_errors(options))
        return false;

    if (options->arguments.count > 1 || !settings->connect.job.url)
        log_error("name one worker's URL, such as http://localhost:8083, or set connect.url");
    else if (options->wait && !quantity_parse_duration(options->wait, wait_ms))
        log_error("--wait is \"%s\", and must be a duration such as 5m", options->wait);
    else if (options->wait && !settings->cluster.is_set)
        log_error("--wait compares the sinks' offsets, and needs --bootstrap-server or [cluster]");
    else
        return true;
    return false;
}

int command_connect(struct options *options)
{
    const struct settings *settings = &options->settings;
    struct target target = options_bare_target(options);
    uint64_t wait_ms = 0;
    if (!check_usage(options, &wait_ms))
        return STATUS_UNKNOWN;

    options->arguments.count = 0;
    bool has_node = settings->cluster.is_set && options_properties(options) && options_target(options, &target);
    cleanup(survey_end) struct survey survey;
    cleanup(connect_facts_done) struct connect_facts facts = {0};
    cleanup(standstills_done) struct standstills lags = {0};
    cleanup(report_done) struct report report = {.node_id = NOT_KNOWN};
    struct user_facts user = {0};
    struct cluster_argument cluster = reach_argument(options, has_node ? &target : NULL, NULL);
    struct connect_argument argument = {
        {.job = &settings->connect.job, .sees_hdfs = settings->connect.job.webhdfs_url, .asks_database = always},
        settings->cluster.is_set ? &cluster : NULL};
    survey_begin(&survey, &target, settings->io_timeout_ms, 0);
    if (has_node) {
        survey_user(&survey, &user);
        cluster.user = &user.user;
    }

    struct connect_input input = {.job = &settings->connect.job, .lags = &lags};
    uint64_t pause_ms = wait_ms / PAUSES_IN_A_WAIT;
    for (int looks = wait_ms ? PAUSES_IN_A_WAIT + 1 : 1; looks > 0; looks--) {
        survey_run_patiently(&survey, task_for_connect(&argument, &facts));
        input.now_ms = clock_now_ms();
        standstills_follow_lags(&lags, &facts, input.now_ms);
        if (looks > 1) {
            nanosleep(&(struct timespec){(time_t)(pause_ms / 1000), (long)(pause_ms % 1000) * 1000000}, NULL);
            uv_update_time(&survey.crew.loop);
        }
    }

    bool saw_all = connect_judge_tasks(&facts, &input, &report);
    if (argument.cluster)
        saw_all &= connect_judge_lags(&facts, &input, &report);
    if (argument.look.sees_hdfs)
        saw_all &= connect_judge_hdfs(&facts, &input, &report);
    machine_sign(&report);
    report_conclude_apart(&report, settings->policies, saw_all);
    connect_print(&facts, &report, options->json);
    return (int)report.status;
}
