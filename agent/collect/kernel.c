/* The kernel's messages about disks, from the journal. */
#include "collect/collector.h"

#include <sys/param.h>

/* The journal gives only hints, so a slow one is not worth a late start. */
#define CHECK_TIMEOUT_MS 1500

static uint64_t period_ms(const struct source *source)
{
    return settings_of(source)->scan_interval_ms;
}

static bool prepare(struct source *source)
{
    if (!source->collection->is_watching)
        source->job.timeout_ms = MIN(source->job.timeout_ms, CHECK_TIMEOUT_MS);
    return true;
}

static void probe(const void *input, struct fact_sink *sink)
{
    (void)input;
    probe_kernel(sink);
}

/* The errors that are known stay while the journal does not answer. */
static void take(struct source *source)
{
    if (source->job.result.state == JOB_HUNG)
        source->collection->snapshot->kernel.job = source->job.result;
    else
        source_adopt(source);
}

static void adjust_failure(const struct source *source, struct job_failure *failure, struct pool *pool)
{
    (void)pool;
    if (source->collection->snapshot->kernel.job.state != JOB_FAILED)
        failure->id = FINDING_FSCK_JOURNAL_UNREAD;
}

const struct collector kernel_collector = {
    .name = "kernel",
    .reads = "the journal",
    .table = &kernel_table,
    IN_SNAPSHOT(kernel),
    .in_check = true,
    .period_ms = period_ms,
    .prepare = prepare,
    .probe = probe,
    .take = take,
    .adjust_failure = adjust_failure,
};
