#include "survey/cluster_tasks.h"
#include "host/user.h"
#include "survey/tasks.h"

#include <errno.h>

#define EXTRA_PATIENCE_MS 5000

void cluster_enter(const struct cluster_argument *argument)
{
    const struct client_job *client = &argument->job.client;
    if (client->client_file || !client->node || !argument->user)
        return;

    user_assume(argument->user);
    enter_surroundings(client->node);
}

uint64_t network_patience_ms(uint64_t timeout_ms)
{
    return 2 * timeout_ms + EXTRA_PATIENCE_MS;
}

static struct task task_of(void (*work)(const void *, struct fact_sink *), const struct cluster_argument *argument,
                           struct cluster_facts *out)
{
    cluster_facts_done(out);
    return (struct task){work, argument,  cluster_facts_add,
                         out,  &out->run, network_patience_ms(argument->job.client.timeout_ms)};
}

static void work_on_cluster(const void *argument, struct fact_sink *sink)
{
    cluster_enter(argument);
    probe_cluster(&((const struct cluster_argument *)argument)->job, sink);
}

struct task task_for_cluster(const struct cluster_argument *argument, struct cluster_facts *out)
{
    return task_of(work_on_cluster, argument, out);
}

static void work_on_fleet(const void *argument, struct fact_sink *sink)
{
    const struct cluster_job *job = &((const struct cluster_argument *)argument)->job;
    cluster_enter(argument);
    probe_fleet(&job->client, job->report_topic, sink);
}

struct task task_for_fleet(const struct cluster_argument *argument, struct cluster_facts *out)
{
    return task_of(work_on_fleet, argument, out);
}

static void work_on_publishing(const void *cluster_argument, struct fact_sink *sink)
{
    const struct cluster_argument *argument = cluster_argument;
    cluster_enter(argument);
    fleet_publish(&argument->job.client, argument->job.report_topic, argument->job.node_id, argument->value, sink);
}

struct task task_for_publishing(const struct cluster_argument *argument, struct cluster_facts *out)
{
    return task_of(work_on_publishing, argument, out);
}

const char *fleet_problem(struct pool *pool, const struct cluster_facts *facts)
{
    if (facts->client.reading.error)
        return facts->client.problem;
    if (facts->fleet.reading.error == ENOENT)
        return "the topic does not exist";
    if (facts->fleet.reading.error)
        return pool_printf(pool, "%s%s",
                           !facts->cluster.reading.reached        ? "no broker can be reached: "
                           : facts->fleet.reading.error == EACCES ? "access is denied: "
                                                                  : "",
                           facts->fleet.problem);
    if (facts->run.state == RUN_DONE)
        return NULL;
    return facts->run.state == RUN_FAILED ? pool_printf(pool, "its worker failed: %s", facts->run.failure)
                                          : pool_printf(pool, "it got stuck while %s", facts->run.step.doing);
}
