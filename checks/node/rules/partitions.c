/* One partition in two places. */
#include "node/rules/judge.h"

#include <stdlib.h>
#include <sys/param.h>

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

void rule_duplicate_partitions(struct judge *judge)
{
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

        if (judge->running &&
            !seen_twice(judge, FINDING_PARTITION_DUPLICATE, path_in(second->view, second->partition->name)))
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
