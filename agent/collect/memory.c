/* What the daemon's earlier run has left in the state dir. It is read once, or until that works. */
#include "collect/collector.h"

#define RETRY_MS 60000

static bool is_unread(const struct source *source)
{
    const struct memory *memory = &source->collection->memory;
    return !memory->is_read[MEMORY_HISTORY] || !memory->is_read[MEMORY_FORECAST];
}

static uint64_t period_ms(const struct source *source)
{
    return is_unread(source) ? RETRY_MS : 0;
}

static bool prepare(struct source *source)
{
    source->collection->memory.read_at = memory_now();
    return is_unread(source);
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct collection *collection = input;
    memory_read(collection->target.state_dir, &collection->memory, sink);
}

/* Its exporter reports a failure, since one finding stands for reading and writing. */
static void take(struct source *source)
{
    memory_take_read(&source->collection->memory, source->fresh, &source->job.text);
    buffer_done(&source->job.text);
    source->collection->has_news = true;
}

/* It runs on its own clock, because a daemon without a node has findings to remember too. */
const struct collector memory_collector = {
    .name = "memory",
    .subject = state_dir_of,
    .table = &memory_table,
    .is_remote = true,
    .period_ms = period_ms,
    .prepare = prepare,
    .probe = probe,
    .take = take,
};
