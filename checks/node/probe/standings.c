/* What the local metadata log says of this node and its partitions: whether it is a replica, and whether it may lead.
 */
#include "format/batch.h"
#include "format/metadata_record.h"
#include "node/probe/replay.h"

#include <kwarden/names.h>
#include <kwarden/probe.h>

#include <errno.h>
#include <stdlib.h>

/* A partition that the node has, or lacks. A change to a partition sets only some of its lists. */
struct replica {
    struct span topic;
    int32_t number;
    struct uuid topic_id;
    bool is_known, is_replica, is_leader, is_in_sync, is_eligible, was_last_eligible;
    uint32_t other_count;
    int32_t others[MAX_OTHER_REPLICAS];
};

/* A topic of which some partitions are wanted. They are next to each other. */
struct topic {
    struct uuid id;
    struct replica *first, *end;
};

/* A partition got a leader, or with the number TOPIC_REMOVED its topic was deleted. */
struct election {
    struct uuid topic_id;
    int32_t number;
    bool is_won;
    size_t order;
};

#define TOPIC_REMOVED (-1)

struct standings {
    int32_t node_id;
    ARRAY(struct replica) replicas;   /* By topic and number. */
    ARRAY(struct topic) topics;       /* By id. */
    ARRAY(struct election) elections; /* Of partitions that are in no dir that could be listed. */
    bool has_unlisted_dir;
    struct metadata_log_fact log;
};

static int compare_replicas(const void *left, const void *right)
{
    const struct replica *a = left, *b = right;
    int order = span_compare(a->topic, b->topic);
    return order ? order : COMPARE(a->number, b->number);
}

static int compare_names(const void *name, const void *replica)
{
    return span_compare(*(const struct span *)name, ((const struct replica *)replica)->topic);
}

static int compare_topics(const void *left, const void *right)
{
    return memcmp(&((const struct topic *)left)->id, &((const struct topic *)right)->id, sizeof(struct uuid));
}

static void want(struct standings *standings, const char *path)
{
    struct partition_name name;
    if (partition_path_parse(path, &name))
        ARRAY_PUSH(standings->replicas, (struct replica){.topic = name.topic, .number = name.partition});
}

static void list_replicas(const struct snapshot *snapshot, struct standings *standings)
{
    for (const struct dir_facts *dir = snapshot->dirs; dir < snapshot->dirs + snapshot->node.dir_count; dir++) {
        for (size_t i = 0; i < dir->partitions.count; i++)
            want(standings, dir->partitions.items[i]->name);
        standings->has_unlisted_dir |= dir->partitions.count == 0;
        for (size_t i = 0; i < dir->examples.count; i++)
            if (dir->examples.items[i].kind == ANOMALY_PARTITION_GONE)
                want(standings, dir->examples.items[i].path);
    }

    struct replica *replicas = standings->replicas.items;
    size_t kept = 0;
    array_sort(replicas, standings->replicas.count, sizeof(*replicas), compare_replicas);
    for (size_t i = 0; i < standings->replicas.count; i++)
        if (kept == 0 || compare_replicas(&replicas[kept - 1], &replicas[i]) != 0)
            replicas[kept++] = replicas[i];
    standings->replicas.count = kept;
}

static void add_topic(struct standings *standings, const struct metadata_record *record)
{
    struct replica *all = standings->replicas.items, *first = NULL;
    if (standings->replicas.count > 0)
        first = bsearch(&record->name, all, standings->replicas.count, sizeof(*all), compare_names);
    if (!first)
        return;

    struct replica *end = first;
    while (first > all && compare_names(&record->name, first - 1) == 0)
        first--;
    while (end < all + standings->replicas.count && compare_names(&record->name, end) == 0)
        end++;
    for (struct replica *replica = first; replica < end; replica++)
        *replica = (struct replica){replica->topic, replica->number, record->topic_id, .is_known = false};

    struct topic topic = {record->topic_id, first, end};
    size_t at = standings->topics.count;
    ARRAY_PUSH(standings->topics, topic);
    for (; at > 0 && compare_topics(&standings->topics.items[at - 1], &topic) > 0; at--)
        standings->topics.items[at] = standings->topics.items[at - 1];
    standings->topics.items[at] = topic;
}

/* Returns NULL also for a topic whose name a newer one has taken. */
static const struct topic *find_topic(const struct standings *standings, const struct uuid *id)
{
    struct topic key = {.id = *id};
    const struct topic *topic = NULL;
    if (standings->topics.count > 0)
        topic = bsearch(&key, standings->topics.items, standings->topics.count, sizeof(key), compare_topics);
    return topic && uuid_equal(&topic->first->topic_id, id) ? topic : NULL;
}

static void remove_topic(const struct topic *topic)
{
    for (struct replica *replica = topic->first; replica < topic->end; replica++)
        *replica = (struct replica){replica->topic, replica->number, .is_known = true};
}

static void update(bool *is_listed, struct span list, int32_t node_id)
{
    if (list.data)
        *is_listed = broker_list_find(list, node_id) >= 0;
}

static struct replica *find_replica(const struct topic *topic, int32_t number)
{
    struct replica key = {.topic = topic->first->topic, .number = number};
    return bsearch(&key, topic->first, (size_t)(topic->end - topic->first), sizeof(key), compare_replicas);
}

static void note_election(struct standings *standings, const struct metadata_record *record)
{
    struct election election = {record->topic_id, TOPIC_REMOVED, false, standings->elections.count};
    if (record->kind == METADATA_PARTITION) {
        election.number = record->id;
        update(&election.is_won, record->leader, standings->node_id);
    }
    if (standings->has_unlisted_dir)
        ARRAY_PUSH(standings->elections, election);
}

static int compare_elections(const void *left, const void *right)
{
    const struct election *a = left, *b = right;
    int order = memcmp(&a->topic_id, &b->topic_id, sizeof(a->topic_id));
    if (order == 0)
        order = COMPARE(a->number, b->number);
    return order ? order : COMPARE(b->order, a->order);
}

static bool leads_unlisted_partition(struct standings *standings)
{
    struct election *all = standings->elections.items;
    const struct uuid *removed = NULL;
    array_sort(all, standings->elections.count, sizeof(*all), compare_elections);
    for (size_t i = 0; i < standings->elections.count; i++) {
        bool is_latest =
            i == 0 || all[i].number != all[i - 1].number || !uuid_equal(&all[i].topic_id, &all[i - 1].topic_id);
        if (all[i].number == TOPIC_REMOVED)
            removed = &all[i].topic_id;
        if (is_latest && all[i].is_won && !(removed && uuid_equal(removed, &all[i].topic_id)))
            return true;
    }
    return false;
}

static void list_others(struct replica *replica, struct span list, int32_t node_id)
{
    replica->other_count = 0;
    for (size_t at = 0; at + sizeof(int32_t) <= list.size; at += sizeof(int32_t))
        if ((int32_t)big_endian32(list.data + at) != node_id && replica->other_count < MAX_OTHER_REPLICAS)
            replica->others[replica->other_count++] = (int32_t)big_endian32(list.data + at);
}

static void change_partition(struct replica *replica, const struct metadata_record *record, int32_t node_id)
{
    replica->is_known = true;
    if (record->replicas.data)
        list_others(replica, record->replicas, node_id);
    update(&replica->is_replica, record->replicas, node_id);
    update(&replica->is_leader, record->leader, node_id);
    update(&replica->is_in_sync, record->in_sync, node_id);
    update(&replica->is_eligible, record->eligible, node_id);
    update(&replica->was_last_eligible, record->last_eligible, node_id);
}

static int on_record(void *context, struct span key, struct span value, bool is_control)
{
    struct standings *standings = context;
    struct uuid ignored;
    if (is_control) {
        enum voter_lookup voters = voters_record_find(key, value, standings->node_id, &ignored);
        if (voters == VOTERS_HAVE_NODE || voters == VOTERS_LACK_NODE)
            standings->log.voter_count = voters_record_count(value);
        return 0;
    }

    struct metadata_record record = metadata_record_parse(value);
    const struct topic *topic = find_topic(standings, &record.topic_id);
    standings->log.knows_node |= record.kind == METADATA_BROKER && record.id == standings->node_id;
    if (record.kind == METADATA_TOPIC_MADE)
        add_topic(standings, &record);
    if (record.kind == METADATA_TOPIC_REMOVED && topic)
        remove_topic(topic);

    struct replica *replica = record.kind == METADATA_PARTITION && topic ? find_replica(topic, record.id) : NULL;
    if (replica)
        change_partition(replica, &record, standings->node_id);
    else if (record.kind == METADATA_TOPIC_REMOVED || (record.kind == METADATA_PARTITION && record.leader.data))
        note_election(standings, &record);
    return record.kind == METADATA_UNREADABLE ? -EPROTO : 0;
}

static enum replica_standing standing_of(const struct replica *replica)
{
    if (!replica->is_known)
        return REPLICA_UNKNOWN;
    if (!replica->is_replica)
        return REPLICA_NONE;
    if (replica->is_leader)
        return REPLICA_LEADS;
    if (replica->is_in_sync || replica->is_eligible || replica->was_last_eligible)
        return REPLICA_MAY_LEAD;
    return REPLICA_FOLLOWER;
}

static int compare_facts(const void *left, const void *right)
{
    return COMPARE(((const struct standing_fact *)left)->key, ((const struct standing_fact *)right)->key);
}

static void send_standings(const struct standings *standings, struct fact_sink *sink)
{
    size_t count = standings->replicas.count;
    cleanup(free_pointer) struct standing_fact *facts = xcalloc(count + 1, sizeof(*facts));
    for (size_t i = 0; i < count; i++) {
        const struct replica *replica = &standings->replicas.items[i];
        facts[i].key = partition_key(replica->topic, replica->number);
        facts[i].topic_id = replica->topic_id;
        facts[i].standing = standing_of(replica);
        facts[i].other_count = replica->other_count;
        memcpy(facts[i].others, replica->others, sizeof(replica->others));
    }
    array_sort(facts, count, sizeof(*facts), compare_facts);
    for (size_t i = 0; i < count; i++)
        FACT_SEND(sink, FACT_STANDING, &facts[i]);
}

void probe_standings(const struct snapshot *snapshot, struct fact_sink *sink)
{
    struct standings standings = {.node_id = snapshot->node.node_id};
    struct replay replay = {sink, on_record, &standings, .checks_all = snapshot_may_be_sole_voter(snapshot)};
    list_replicas(snapshot, &standings);

    int r = replay_metadata_log(snapshot, &replay);
    if (r == 0)
        send_standings(&standings, sink);
    standings.log.reading = reading_of(r);
    standings.log.is_whole = r == 0 && replay.is_whole;
    standings.log.leads_unlisted = r == 0 && leads_unlisted_partition(&standings);
    FACT_SEND(sink, FACT_METADATA_LOG, &standings.log);
    free(standings.elections.items);
    free(standings.replicas.items);
    free(standings.topics.items);
}
