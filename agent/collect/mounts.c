/*
 * Whether a change in the mount table concerns a log dir. A host that runs containers changes its mounts all the time,
 * and has too many to read them all each time.
 */
#include "collect/collector.h"

struct mount_facts {
    struct job_result job;
    bool have_changed;
};

enum { FACT_MOUNTS_CHANGED = FIRST_OWN_FACT };

static const struct fact_row rows[] = {{FACT_ONE(FACT_MOUNTS_CHANGED, mount_facts, have_changed)}};
static const struct fact_table table = {FACT_TABLE(mount_facts, rows)};

/* A dir that is muted or hung has no finished job, and is not touched. */
static void probe(const void *input, struct fact_sink *sink)
{
    const struct snapshot *snapshot = ((const struct collection *)input)->snapshot;
    bool have_changed = false;
    for (size_t i = 0; !have_changed && i < snapshot->node.dir_count + snapshot->former_count; i++)
        have_changed = snapshot->dirs[i].job.state == JOB_DONE &&
                       probe_mount_has_changed(snapshot->node.dirs[i].path, &snapshot->dirs[i]);
    FACT_SEND(sink, FACT_MOUNTS_CHANGED, &have_changed);
}

/* If this job fails, the round tells what is wrong. */
static void take(struct source *source)
{
    const struct mount_facts *fresh = source->fresh;
    if (fresh->have_changed || job_has_failed(&fresh->job))
        collect_request_round(source->collection, 0);
}

const struct collector mounts_collector = {
    .name = "mounts",
    .as_broker = true,
    .is_quick = true,
    .table = &table,
    .probe = probe,
    .take = take,
};
