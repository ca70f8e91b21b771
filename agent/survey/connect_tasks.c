#include "survey/connect_tasks.h"

#include <sys/param.h>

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

struct task task_for_connect(const struct connect_argument *argument, struct connect_facts *out)
{
    uint64_t for_cluster_ms = argument->cluster ? argument->cluster->job.client.timeout_ms : 0;
    connect_facts_done(out);
    return (struct task){work, argument,  connect_facts_add,
                         out,  &out->run, network_patience_ms(MAX(argument->look.job->timeout_ms, for_cluster_ms))};
}
