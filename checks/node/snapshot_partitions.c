/* Questions about the partitions of a snapshot, and about what the metadata log says of them. */
#include <kwarden/names.h>
#include <kwarden/snapshot.h>

#include <stdlib.h>

bool snapshot_may_be_sole_voter(const struct snapshot *snapshot)
{
    const struct node_config *node = &snapshot->node;
    return node->controller && node->voters_known && node->voters.count <= 1;
}

struct topic_id {
    uint64_t topic;
    const struct uuid *id;
};

static int compare_topics(const void *left, const void *right)
{
    return COMPARE(((const struct topic_id *)left)->topic, ((const struct topic_id *)right)->topic);
}

static bool some_topic_has_two_ids(const struct snapshot *snapshot)
{
    ARRAY(struct topic_id) all = {0};
    for (const struct dir_facts *dir = snapshot->dirs; dir < snapshot->dirs + snapshot->node.dir_count; dir++) {
        for (size_t i = 0; i < dir->partitions.count; i++) {
            const struct partition_fact *partition = dir->partitions.items[i];
            uint64_t topic = span_digest((struct span){partition->name, partition->topic_size});
            if (!uuid_is_zero(&partition->topic_id))
                ARRAY_PUSH(all, (struct topic_id){topic, &partition->topic_id});
        }
    }

    bool differs = false;
    array_sort(all.items, all.count, sizeof(*all.items), compare_topics);
    for (size_t i = 1; i < all.count; i++)
        differs |= all.items[i].topic == all.items[i - 1].topic && !uuid_equal(all.items[i].id, all.items[i - 1].id);
    free(all.items);
    return differs;
}

static bool needs_standing(enum anomaly_kind kind)
{
    return kind >= FIRST_LOSS_KIND || kind == ANOMALY_TOPIC_ID_MALFORMED || kind == ANOMALY_TOPIC_ID_BAD_VALUE;
}

bool snapshot_has_standings(const struct snapshot *snapshot)
{
    return snapshot->node.kraft && snapshot->node.broker && snapshot->node.has_node_id;
}

bool snapshot_is_only_replica(const struct snapshot *snapshot, const char *path)
{
    const struct standing_fact *fact = snapshot_standing(snapshot, path);
    return fact && snapshot->standings.log.is_whole && fact->standing >= REPLICA_FOLLOWER && fact->other_count == 0;
}

const struct partition_fact *dir_facts_find_partition(const struct dir_facts *facts, const char *name)
{
    for (size_t i = 0; i < facts->partitions.count; i++)
        if (text_equal(facts->partitions.items[i]->name, name))
            return facts->partitions.items[i];
    return NULL;
}

bool snapshot_wants_standings(const struct snapshot *snapshot)
{
    const struct node_config *node = &snapshot->node;
    if (!snapshot_has_standings(snapshot))
        return false;

    bool was_killed = false;
    for (const struct dir_facts *dir = snapshot->dirs; dir < snapshot->dirs + node->dir_count; dir++) {
        was_killed |= dir->partitions.count > 0 && !dir->dir.has_marker;
        for (size_t i = 0; i < dir->examples.count; i++)
            if (needs_standing(dir->examples.items[i].kind))
                return true;
    }

    /* A running broker is writing the log, and has long since set aside whatever did not fit it. */
    if (snapshot_broker_lock(snapshot))
        return false;
    return was_killed || snapshot_may_be_sole_voter(snapshot) || some_topic_has_two_ids(snapshot);
}

static int compare_keys(const void *key, const void *standing)
{
    return COMPARE(*(const uint64_t *)key, ((const struct standing_fact *)standing)->key);
}

const struct standing_fact *snapshot_standing(const struct snapshot *snapshot, const char *path)
{
    const struct standing_facts *standings = &snapshot->standings;
    struct partition_name name;
    if (!reading_is_known(standings->log.reading) || !standings->log.knows_node || standings->all.count == 0 ||
        !partition_path_parse(path, &name))
        return NULL;

    uint64_t key = partition_key(name.topic, name.partition);
    return bsearch(&key, standings->all.items, standings->all.count, sizeof(struct standing_fact), compare_keys);
}

static int compare_replicas(const void *left, const void *right)
{
    const struct replica_place *a = left, *b = right;
    int order = partition_facts_compare(a->partition, b->partition);
    if (order == 0)
        order = COMPARE(a->dir, b->dir);
    return order ? order : strcmp(a->partition->name, b->partition->name);
}

int partition_facts_compare(const struct partition_fact *a, const struct partition_fact *b)
{
    int order = span_compare((struct span){a->name, a->topic_size}, (struct span){b->name, b->topic_size});
    if (order == 0)
        order = COMPARE(a->number, b->number);
    return order ? order : COMPARE(a->is_future, b->is_future);
}

void replica_index_make(const struct snapshot *snapshot, struct replica_index *out)
{
    *out = (struct replica_index){0};
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        size_t count = snapshot_is_alias(snapshot, dir) ? 0 : snapshot->dirs[dir].partitions.count;
        for (size_t i = 0; i < count; i++)
            ARRAY_PUSH(out->all, (struct replica_place){snapshot->dirs[dir].partitions.items[i], dir});
    }
    array_sort(out->all.items, out->all.count, sizeof(struct replica_place), compare_replicas);
}

static int compare_to_name(const struct partition_fact *partition, const struct partition_name *name)
{
    int order = span_compare((struct span){partition->name, partition->topic_size}, name->topic);
    return order ? order : COMPARE(partition->number, name->partition);
}

size_t replica_index_find(const struct replica_index *index, const char *path, const struct replica_place **first)
{
    struct partition_name name;
    size_t low = 0, count = 0;
    if (!partition_path_parse(path, &name))
        return 0;

    for (size_t high = index->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_to_name(index->all.items[middle].partition, &name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < index->all.count && compare_to_name(index->all.items[low + count].partition, &name) == 0)
        count++;
    *first = count > 0 ? &index->all.items[low] : NULL;
    return count;
}

void replica_index_done(struct replica_index *index)
{
    free(index->all.items);
}
