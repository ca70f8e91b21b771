/* How fast the topics on a filesystem grew, by the sizes and times of their newest segments. */
#include "node/logs/batches.h"

#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/room.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

#define WINDOW_MS ((int64_t)3600 * 1000)

struct topics {
    ARRAY(struct topic_growth) all;
};

/* The oldest segment has none before it whose last write would tell when it was begun. */
static int64_t first_record_ms(struct batches *batches)
{
    struct batch batch;
    return batches_next(batches, &batch) > 0 && batch.max_timestamp > 0 ? batch.max_timestamp : INT64_MAX;
}

/* Over the segments that were written in the last hour of the broker's run. */
static double rate_of(struct batches *batches, int64_t end_ms)
{
    const struct segment_entry *segments = batches->segments.all.items;
    size_t first = batches->segments.all.count;
    uint64_t bytes = 0;
    for (; first > 0 && segments[first - 1].written_ms > end_ms - WINDOW_MS; first--)
        bytes += segments[first - 1].size;
    if (bytes == 0)
        return 0;

    end_ms = MAX(end_ms, segments[batches->segments.all.count - 1].written_ms);
    int64_t began_ms = first > 0 ? segments[first - 1].written_ms : first_record_ms(batches);
    return began_ms < end_ms ? 1000.0 * (double)bytes / (double)MAX(end_ms - began_ms, 1000) : 0;
}

static void add_dir(const struct snapshot *snapshot, size_t dir, struct fact_sink *sink, struct topics *topics)
{
    const struct dir_facts *facts = &snapshot->dirs[dir];
    cleanup(close_dir) DIR *log_dir = open_dir(AT_FDCWD, snapshot->node.dirs[dir].path);
    for (size_t i = 0; log_dir && i < facts->partitions.count; i++) {
        const struct partition_fact *partition = facts->partitions.items[i];
        cleanup(close_dir) DIR *files = open_dir(dirfd(log_dir), partition->name);
        cleanup(batches_free) struct batches *batches = NULL;
        struct topic_growth growth = {.bytes = partition->extent.bytes};
        probe_step(sink, "measuring the topics");
        if (files && batches_open(dirfd(files), sink, &batches) == 0)
            growth.bytes_per_second = rate_of(batches, dir_facts_last_run_ms(facts));
        memcpy(growth.name, partition->name, partition->topic_size);
        ARRAY_PUSH(topics->all, growth);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const struct topic_growth *)left)->name, ((const struct topic_growth *)right)->name);
}

static int compare_sizes(const void *left, const void *right)
{
    int order = COMPARE(((const struct topic_growth *)right)->bytes, ((const struct topic_growth *)left)->bytes);
    return order ? order : compare_names(left, right);
}

static void sum_by_topic(struct topics *topics)
{
    struct topic_growth *all = topics->all.items;
    size_t count = 0;
    array_sort(all, topics->all.count, sizeof(*all), compare_names);
    for (size_t i = 0; i < topics->all.count; i++) {
        if (count == 0 || compare_names(&all[count - 1], &all[i]) != 0) {
            all[count++] = all[i];
        } else {
            all[count - 1].bytes += all[i].bytes;
            all[count - 1].bytes_per_second += all[i].bytes_per_second;
        }
    }
    topics->all.count = count;
    array_sort(all, count, sizeof(*all), compare_sizes);
}

void probe_growth(const struct snapshot *snapshot, size_t dir, struct fact_sink *sink)
{
    struct topics topics = {0};
    struct growth_fact fact = {0};
    for (size_t other = 0; other < snapshot->node.dir_count; other++)
        if (snapshot_shares_filesystem(snapshot, dir, other))
            add_dir(snapshot, other, sink, &topics);

    sum_by_topic(&topics);
    for (size_t i = 0; i < topics.all.count; i++) {
        const struct topic_growth *topic = &topics.all.items[i];
        fact.bytes_per_second += topic->bytes_per_second;

        /* Kafka's own topics are compacted, and must keep what they have. */
        if (fact.count < MAX_GROWING_TOPICS && topic->bytes > 0 && !text_starts_with(topic->name, "__"))
            fact.largest[fact.count++] = *topic;
    }
    FACT_SEND(sink, FACT_GROWTH, &fact);
    free(topics.all.items);
}

static bool check_growth(const void *section, void *fact)
{
    struct growth_fact *growth = fact;
    (void)section;
    for (size_t i = 0; i < MAX_GROWING_TOPICS; i++)
        TEXT_END(growth->largest[i].name);
    return growth->count <= MAX_GROWING_TOPICS;
}

static const struct fact_row rows[] = {{FACT_ONE(FACT_GROWTH, growth_facts, growth), .check = check_growth}};
const struct fact_table growth_table = {FACT_TABLE(growth_facts, rows)};
