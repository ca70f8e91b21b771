/* One partition in two places. */
#include "node/rules/judge.h"

#include <stdlib.h>
#include <sys/param.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* Spreads neighbouring keys over a hash table. */

struct replica {
    const struct partition_fact *partition;
    struct dir_view *view;
};

static int compare_partitions(const struct partition_fact *a, const struct partition_fact *b)
{
    if (a->number != b->number)
        return COMPARE(a->number, b->number);
    if (a->is_future != b->is_future)
        return COMPARE(a->is_future, b->is_future);

    int order = memcmp(a->name, b->name, MIN(a->topic_size, b->topic_size));
    return order ? order : COMPARE(a->topic_size, b->topic_size);
}

static int compare_replicas(const void *left, const void *right)
{
    const struct replica *a = left, *b = right;
    int order = compare_partitions(a->partition, b->partition);
    if (order == 0)
        order = COMPARE(a->view->index, b->view->index);
    return order ? order : strcmp(a->partition->name, b->partition->name);
}

static bool is_fatal(const struct judge *judge, const struct replica *a, const struct replica *b)
{
    if (a->view->not_opened || b->view->not_opened || !a->partition->loads || !b->partition->loads)
        return false;

    /* At most one topic id is the current one, and a copy with any other is set aside before it can clash. */
    if (judge->node->kraft && kafka_has(judge, KAFKA_RENAMES_STRAYS_WHILE_LOADING))
        return !uuid_is_zero(&a->partition->topic_id) && uuid_equal(&a->partition->topic_id, &b->partition->topic_id);
    return true;
}

struct clash {
    const struct replica *first, *second;
    bool fatal;
    size_t count;
};

static void report_clash(struct judge *judge, const struct clash *clash)
{
    const char *subject = path_in(clash->second->view, clash->second->partition->name);
    const char *more = clash->count > 1 ? words(judge, " In all, %zu partitions are there twice.", clash->count) : "";
    struct finding *finding = found_in(
        clash->second->view, FINDING_PARTITION_DUPLICATE, clash->fatal ? OUTCOME_FAILS : OUTCOME_STARTS, subject,
        "The same partition is also at %s.%s%s", path_in(clash->first->view, clash->first->partition->name), more,
        clash->fatal ? "" : " This start uses only one of the two.");
    finding->kafka_says = "Duplicate log directories";
    finding->remedy =
        "Compare the two with ls -lt, and move the one that was last written earlier out of the log dirs. "
        "Keep it until the broker is back in sync.";
}

/* A digest of the keys that the daemon's latest listings have more than once, or 0. */
static uint64_t repeated_keys(struct judge *judge)
{
    size_t count = 0, slots = 2;
    FOR_EACH_DIR (view, judge)
        count += view->facts->partition_keys.count;
    while (slots < 2 * count)
        slots *= 2;

    cleanup(free_pointer) uint64_t *table = xcalloc(slots, sizeof(*table));
    uint64_t repeated = 0;
    FOR_EACH_DIR (view, judge) {
        for (size_t i = 0; !view->is_alias && i < view->facts->partition_keys.count; i++) {
            uint64_t key = view->facts->partition_keys.items[i];
            size_t slot = (key * GOLDEN_RATIO >> 32) & (slots - 1);
            while (table[slot] && table[slot] != key)
                slot = (slot + 1) & (slots - 1);
            repeated += table[slot];
            table[slot] = key;
        }
    }
    return repeated;
}

/* The daemon's scans may be older than a copy, or than its removal. Naming a suspect gets it new ones. */
static bool listings_show_a_copy(struct judge *judge)
{
    uint64_t repeated = repeated_keys(judge);
    if (repeated)
        ARRAY_PUSH(judge->report->suspects, (struct suspect){repeated, true, false});
    return repeated != 0;
}

void rule_duplicate_partitions(struct judge *judge)
{
    if (judge->input->watch && !listings_show_a_copy(judge))
        return;

    ARRAY(struct replica) replicas = {0};
    FOR_EACH_DIR (view, judge)
        for (size_t i = 0; !view->is_alias && i < view->facts->partitions.count; i++)
            ARRAY_PUSH(replicas, (struct replica){view->facts->partitions.items[i], view});
    array_sort(replicas.items, replicas.count, sizeof(struct replica), compare_replicas);

    struct clash clash = {0};
    for (size_t start = 0, i = 1; i < replicas.count; i++) {
        const struct replica *second = &replicas.items[i];
        if (compare_partitions(replicas.items[start].partition, second->partition) != 0) {
            start = i;
            continue;
        }

        if (!seen_twice(judge, FINDING_PARTITION_DUPLICATE, path_in(second->view, second->partition->name)))
            continue;

        clash.count += i == start + 1;
        for (const struct replica *first = &replicas.items[start]; first < second && !clash.fatal; first++)
            if (!clash.first || is_fatal(judge, first, second))
                clash = (struct clash){first, second, is_fatal(judge, first, second), clash.count};
    }
    if (clash.first)
        report_clash(judge, &clash);
    free(replicas.items);
}
