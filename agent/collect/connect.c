#include "collect/connect.h"

#include <kwarden/http.h>

/* Every rebalance leaves tasks without a worker for a moment. */
#define UNASSIGNED_FOR_INTERVALS 3

bool connect_prepare(struct source *source)
{
    source->job.timeout_ms = job_network_timeout_ms(settings_of(source)->connect.job.timeout_ms);
    return true;
}

void fail_as_connect_worker(const struct source *source, struct job_failure *failure, struct pool *pool)
{
    failure->id = FINDING_WORKER_UNREACHABLE;
    failure->subject = url_origin(pool, settings_of(source)->connect.job.url, "connect.url");
}

static uint64_t period_ms(const struct source *source)
{
    const struct connect_settings *settings = &settings_of(source)->connect;
    return settings->job.url ? settings->interval_ms : 0;
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct collection *collection = input;
    const struct connect_settings *settings = &collection->options->settings.connect;
    probe_connect(&(struct connect_query){.job = &settings->job,
                                          .pings_databases = true,
                                          .history = collection->restarts,
                                          .policy = &settings->restarts},
                  sink);
}

static void take(struct source *source)
{
    source_adopt(source);
    stalls_follow_unassigned(source->state, source->facts, source->ended_ms);
}

static bool judge(const struct source *source, struct report *report)
{
    const struct connect_settings *settings = &settings_of(source)->connect;
    struct connect_input input = {
        .job = &settings->job,
        .unassigned = source->collection->is_watching ? source->state : NULL,
        .now_ms = source->ended_ms,
        .unassigned_grace_ms = UNASSIGNED_FOR_INTERVALS * settings->interval_ms,
        .history = source->collection->restarts,
        .policy = &settings->restarts,
    };
    return connect_judge_tasks(source->facts, &input, report);
}

static void free_state(struct source *source)
{
    stalls_done(source->state);
}

const struct collector connect_collector = {
    .name = "connect",
    .table = &connect_table,
    .state_size = sizeof(struct stalls),
    .is_remote = true,
    .fills = SECTION_CONNECT,
    .period_ms = period_ms,
    .prepare = connect_prepare,
    .probe = probe,
    .take = take,
    .judge = judge,
    .adjust_failure = fail_as_connect_worker,
    .free_state = free_state,
};
