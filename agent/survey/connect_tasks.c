#include "survey/connect_tasks.h"

#include <sys/param.h>

#define EXTRA_PATIENCE_MS 5000

static void enter(const void *cluster)
{
    cluster_enter(cluster);
}

static void work(const void *connect_argument, struct fact_sink *sink)
{
    const struct connect_argument *argument = connect_argument;
    struct connect_look look = argument->look;
    if (argument->cluster) {
        look.cluster = &argument->cluster->job.client;
        look.enter = enter;
        look.cluster_context = argument->cluster;
    }
    probe_connect(&look, sink);
}

uint64_t connect_patience_ms(const struct connect_job *job)
{
    return 2 * job->timeout_ms + EXTRA_PATIENCE_MS;
}

struct task task_for_connect(const struct connect_argument *argument, struct connect_facts *out)
{
    uint64_t for_cluster_ms = argument->cluster ? cluster_patience_ms(&argument->cluster->job.client) : 0;
    connect_facts_done(out);
    return (struct task){work, argument,  connect_facts_add,
                         out,  &out->run, MAX(connect_patience_ms(argument->look.job), for_cluster_ms)};
}
