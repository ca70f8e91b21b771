/* kwarden fleet: every node's latest report, from the topic. */
#include "output/fleet.h"
#include "cli/commands.h"
#include "cli/reach.h"
#include "host/machine.h"
#include "output/log.h"

#include <stdio.h>
#include <stdlib.h>

static bool parse_node(const char *text, int64_t *out)
{
    size_t digits = strspn(text, "0123456789");
    *out = strtoll(text, NULL, 10);
    if (digits == 0 || text[digits] || *out > INT32_MAX)
        log_error("--forget is \"%s\", and must be a node's id, from 0 to %d", text, INT32_MAX);
    return digits > 0 && !text[digits] && *out <= INT32_MAX;
}

static int forget(struct survey *survey, struct cluster_argument *argument, struct cluster_facts *facts)
{
    cleanup(pool_done) struct pool pool = {0};
    if (!cluster_find_member(facts, argument->job.node_id)) {
        log_error("node %jd has no report in %s", (intmax_t)argument->job.node_id, argument->job.report_topic);
        return STATUS_WARNING;
    }

    survey_run_patiently(survey, task_for_publishing(argument, facts));
    const char *problem = fleet_problem(&pool, facts);
    if (problem)
        log_error("%s cannot be written: %s", argument->job.report_topic, problem);
    else
        printf("Node %jd is forgotten. If its agent is running, it will report again.\n",
               (intmax_t)argument->job.node_id);
    return problem ? STATUS_CRITICAL : STATUS_OK;
}

int command_fleet(struct options *options)
{
    struct target target = options_bare_target(options);
    bool has_node = options_name_node(options);
    int64_t node_id = NOT_KNOWN;
    if (!options_report_errors(options) || (has_node && !options_target(options, &target)) ||
        (options->forget && !parse_node(options->forget, &node_id)))
        return STATUS_UNKNOWN;
    if (!options->settings.report_topic) {
        log_error("set report.topic to the topic that the agents report to");
        return STATUS_UNKNOWN;
    }

    cleanup(survey_end) struct survey survey;
    cleanup(cluster_facts_done) struct cluster_facts facts = {0};
    cleanup(report_done) struct report report = {.node_id = NOT_KNOWN};
    struct user_facts user = {0};
    struct cluster_argument argument = reach_argument(options, has_node ? &target : NULL, NULL);
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    if (has_node) {
        survey_user(&survey, &user);
        argument.user = &user.user;
    }
    argument.job.node_id = node_id;
    reach_add_peers(options, &survey, &argument.job.client);
    survey_run_patiently(&survey, task_for_fleet(&argument, &facts));

    const char *problem = fleet_problem(&report.pool, &facts);
    if (problem) {
        log_error("%s cannot be read: %s", argument.job.report_topic, problem);
        return STATUS_UNKNOWN;
    }
    if (options->forget)
        return forget(&survey, &argument, &facts);

    machine_sign(&report);
    report.cluster_id = facts.cluster.id;
    fleet_judge(&facts, report.time, &report);
    report_conclude_apart(&report, options->settings.policies, true);
    return (int)fleet_print(&facts, &report, options->json);
}
