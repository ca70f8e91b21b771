#include "collect/broker.h"

#include <kwarden/clock.h>

#include <sys/param.h>

/* While the broker starts or stops, so that its state is not a whole interval behind. */
#define BETWEEN_LOOKS_MS 2000

struct broker_watch {
    struct broker_memory memory;
    uint64_t serves_since_ms, served_ms; /* When the first and the latest of its answers in a row were asked for. */
};

static const struct metric planned_metric = {
    "restart_planned_until_timestamp_seconds",
    "When the time for the latest clean restart is over, or 0 if the broker has crashed or frozen since.", NULL};

const struct broker_fact *collected_broker(const struct collection *collection)
{
    return &((const struct broker_facts *)source_of(collection, COLLECT_BROKER)->facts)->latest;
}

bool broker_served_throughout(const struct collection *collection, uint64_t from_ms, uint64_t to_ms)
{
    const struct broker_watch *watch = source_of(collection, COLLECT_BROKER)->state;
    return watch->serves_since_ms && watch->serves_since_ms <= from_ms && watch->served_ms >= to_ms;
}

bool broker_ask_if_outdated(struct collection *collection)
{
    const struct source *source = source_of(collection, COLLECT_BROKER);
    if (!collection_has_node(collection) || job_has_failed(source->facts))
        return false;

    bool is_outdated = source->is_new || !broker_fact_is_current(collected_broker(collection), collection->snapshot);
    if (is_outdated && !job_is_busy(&source->job))
        collect_request(collection, COLLECT_BROKER);
    return is_outdated;
}

/* The gate uses no network, and whoever holds the locks then is not its broker. */
static bool prepare(struct source *source)
{
    source->job.timeout_ms = job_network_timeout_ms(settings_of(source)->io_timeout_ms);
    return !source->collection->target.before_start;
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct collection *collection = input;
    const struct options *options = collection->options;
    struct broker_job job = {collection->snapshot, collection->target.config.path,
                             collection->target.has_unit ? options->unit_name : NULL, collected_broker(collection),
                             options->settings.io_timeout_ms};
    probe_broker(&job, sink);
}

static void take(struct source *source)
{
    struct broker_watch *watch = source->state;
    const struct broker_fact *before = collected_broker(source->collection);
    const struct broker_fact *fresh = &((const struct broker_facts *)source->fresh)->latest;
    if (!listener_serves(fresh->listener.answer))
        watch->serves_since_ms = 0;
    else if (!watch->serves_since_ms || fresh->pid != before->pid)
        watch->serves_since_ms = source->started_ms;
    watch->served_ms = source->started_ms;
    source_adopt(source);
}

static void plan_next_look(const struct source *source, const struct broker_input *input, enum broker_state before)
{
    struct collection *collection = source->collection;
    const struct broker_memory *memory = input->memory;
    bool is_changing = memory->state == BROKER_STARTING || memory->state == BROKER_STOPPING;
    if (is_changing && !broker_is_overdue(input))
        collect_request_round(collection, BETWEEN_LOOKS_MS);

    /* What is known of the cluster is from a time when this node was not part of it. */
    if (memory->state == BROKER_SERVING && before && before != BROKER_SERVING && settings_of(source)->cluster.is_set)
        collect_request(collection, COLLECT_CLUSTER);
}

static bool judge(const struct source *source, struct report *report)
{
    const struct collection *collection = source->collection;
    const struct settings *settings = settings_of(source);
    struct broker_watch *watch = source->state;
    enum broker_state before = watch->memory.state;
    struct broker_input input = {
        .snapshot = collection->snapshot,
        .subject = collection->target.config.path,
        .timeout_s = (int64_t)MAX(settings->io_timeout_ms / 1000, 1),
        .grace_s = (int64_t)(settings->restart_grace_ms / 1000),
        .uptime_s = (int64_t)clock_uptime_s(),
        .now_s = time(NULL),
        .memory = collection->is_watching ? &watch->memory : NULL,
        .earlier = report_find(&collection->memory.timeline.earlier, FINDING_BROKER_NOT_SERVING,
                               collection->target.config.path),
    };
    if (job_has_failed(source->facts))
        return false;

    broker_judge(collected_broker(collection), &input, report);
    if (collection->is_watching) {
        report_add_sample(report, &planned_metric, NULL, (double)watch->memory.planned_until);
        plan_next_look(source, &input, before);
    }
    return true;
}

const struct collector broker_collector = {
    .name = "broker",
    .reads = "the broker's state",
    .table = &broker_table,
    .state_size = sizeof(struct broker_watch),
    .in_check = true,
    .as_broker = true,
    .is_quick = true,
    .needs = COLLECT_DIRS,
    .fills = SECTION_BROKER,
    .period_ms = every_round,
    .prepare = prepare,
    .probe = probe,
    .take = take,
    .judge = judge,
};
