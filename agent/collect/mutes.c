/* The log dirs that the daemon is to leave alone, and whether the whole node is muted. */
#include "state/mutes.h"
#include "collect/file_times.h"

static uint64_t period_ms(const struct source *source)
{
    return period_of_timed_file(source, job_problem(source->facts));
}

static void probe(const void *input, struct fact_sink *sink)
{
    mutes_read(((const struct collection *)input)->target.state_dir, sink);
}

static void judge_node_mute(const struct source *source, struct report *report)
{
    static const struct metric metric = {"node_muted_until_timestamp_seconds", "When the node's mute ends, or 0.",
                                         NULL};
    report->muted_until = mute_facts_until(source->facts, NULL, time(NULL));
    report_add_sample(report, &metric, NULL, (double)report->muted_until);
    if (report->muted_until)
        report_add(report, FINDING_NODE_MUTED, OUTCOME_NONE, source->collection->target.config.path,
                   "Every finding counts as info until %s.", text_time(&report->pool, report->muted_until));
}

/* Trouble with the state dir as a whole is one cause. */
static bool judge(const struct source *source, struct report *report)
{
    const struct collection *collection = source->collection;
    const char *problem = job_problem(source->facts);
    judge_node_mute(source, report);
    if (problem && !pin_facts_problem(&collection->snapshot->pins))
        report_add(report, FINDING_MUTE_UNAVAILABLE, OUTCOME_NONE, collection->target.state_dir,
                   "Nothing is muted: %s.", problem);
    return !problem;
}

static void adjust_failure(const struct source *source, struct job_failure *failure, struct pool *pool)
{
    (void)pool;
    failure->id =
        pin_facts_problem(&source->collection->snapshot->pins) ? FINDING_PIN_UNAVAILABLE : FINDING_MUTE_UNAVAILABLE;
}

const struct collector mutes_collector = {
    .name = "mutes",
    .subject = state_dir_of,
    .table = &mute_table,
    .period_ms = period_ms,
    .probe = probe,
    .judge = judge,
    .adjust_failure = adjust_failure,
};
