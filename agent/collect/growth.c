#include "collect/growth.h"
#include "worker/job.h"

struct growth_input {
    const struct snapshot *snapshot;
    size_t dir;
};

static void probe(const void *growth_input, struct fact_sink *sink)
{
    const struct growth_input *input = growth_input;
    probe_growth(input->snapshot, input->dir, sink);
}

void collect_growth(const struct snapshot *snapshot, size_t dir, struct growth_facts *out)
{
    struct growth_input input = {snapshot, dir};
    cleanup(job_done) struct job job = {.name = "growth",
                                        .subject = snapshot->node.dirs[dir].path,
                                        .run = probe,
                                        .input = &input,
                                        .user = &snapshot->user.user,
                                        .table = &growth_table,
                                        .facts = out};
    job_run(&job);
}
