#include "cluster/probe/topics.h"
#include "cluster/probe/configs.h"

#include <kwarden/names.h>

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Whoever may describe every topic hears that this one does not exist. Anybody else is refused. */
#define NAME_OF_NO_TOPIC "kwarden-asks-whether-it-sees-all-topics"

struct topics {
    ARRAY(struct topic_fact) all;
};

enum topic_state topic_state_of(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
    case RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE:
        return TOPIC_EXISTS;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        return TOPIC_MISSING;
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
        return TOPIC_INVALID;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return TOPIC_FORBIDDEN;
    default:
        return TOPIC_FAILED;
    }
}

static struct topic_fact describe(const rd_kafka_metadata_topic_t *topic)
{
    struct topic_fact fact = {
        .state = topic_state_of(topic->err), .partitions = (uint32_t)topic->partition_cnt, .min_isr = NOT_TOLD};
    TEXT_COPY(fact.name, topic->topic);
    for (int i = 0; i < topic->partition_cnt; i++)
        fact.leaderless += topic->partitions[i].leader < 0;
    return fact;
}

static struct topic_fact ask_about(struct handle *handle, const char *name, struct fact_sink *sink)
{
    struct topic_fact fact = {.state = topic_name_is_valid(name) ? TOPIC_FAILED : TOPIC_INVALID, .min_isr = NOT_TOLD};
    probe_step(sink, "asking about a topic");
    cleanup(metadata_free) const rd_kafka_metadata_t *metadata =
        fact.state == TOPIC_INVALID ? NULL : handle_metadata(handle, name);
    TEXT_COPY(fact.name, name);
    return metadata ? describe(&metadata->topics[0]) : fact;
}

static struct topic_fact *find(const struct topics *topics, struct span name)
{
    for (size_t i = 0; i < topics->all.count; i++)
        if (span_is(name, topics->all.items[i].name))
            return &topics->all.items[i];
    return NULL;
}

/* A rule that denies one topic hides it even from a user who may see all others. Returns the first such answer. */
static enum topic_state ask_about_unlisted(struct handle *handle, const struct snapshot *snapshot,
                                           const struct topics *topics, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *known = json_object();
    for (size_t i = 0; i < topics->all.count; i++)
        json_object_set_new_nocheck(known, topics->all.items[i].name, json_null());
    for (size_t dir = 0; snapshot && dir < snapshot->node.dir_count; dir++) {
        for (size_t i = 0; i < snapshot->dirs[dir].partitions.count; i++) {
            const struct partition_fact *partition = snapshot->dirs[dir].partitions.items[i];
            cleanup(free_pointer) char *name = xstrndup(partition->name, partition->topic_size);
            if (json_object_get(known, name) || text_equal(name, METADATA_TOPIC))
                continue;

            json_object_set_new_nocheck(known, name, json_null());
            enum topic_state state = ask_about(handle, name, sink).state;
            if (state == TOPIC_FORBIDDEN || state == TOPIC_FAILED)
                return state;
        }
    }
    return TOPIC_MISSING;
}

static void note_if_hidden(struct handle *handle, const struct snapshot *snapshot, const struct topics *topics,
                           struct cluster_fact *cluster, struct fact_sink *sink)
{
    enum topic_state state = ask_about(handle, NAME_OF_NO_TOPIC, sink).state;
    if (state != TOPIC_FAILED && state != TOPIC_FORBIDDEN)
        state = ask_about_unlisted(handle, snapshot, topics, sink);
    if (state == TOPIC_FAILED)
        TEXT_COPY(cluster->problem, "the cluster did not say whether it hides topics");
    else if (state == TOPIC_FORBIDDEN)
        cluster->denied |= DENIED_SOME_TOPICS;
}

static bool lists(const int32_t *ids, int count, int64_t id)
{
    for (int i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

/* ZooKeeper's controller announces that a broker is gone before it takes it out of any partition. */
static bool is_in_sync(const rd_kafka_metadata_t *metadata, const rd_kafka_metadata_partition_t *partition, int32_t id)
{
    for (int i = 0; i < metadata->broker_cnt; i++)
        if (metadata->brokers[i].id == id)
            return lists(partition->isrs, partition->isr_cnt, id);
    return false;
}

static void send_partition(const rd_kafka_metadata_t *metadata, const rd_kafka_metadata_partition_t *partition,
                           uint32_t topic, int32_t min_isr, struct fact_sink *sink)
{
    struct replicas_fact fact = {
        topic, partition->id, partition->leader, (uint32_t)MIN(partition->replica_cnt, MAX_REPLICAS), 0, {0}};
    for (uint32_t i = 0; i < fact.count; i++) {
        fact.ids[i] = partition->replicas[i];
        fact.in_sync |= (uint32_t)is_in_sync(metadata, partition, fact.ids[i]) << i;
    }
    int in_sync = __builtin_popcount(fact.in_sync);
    if (partition->leader < 0 || in_sync < (int)fact.count || in_sync <= MAX(min_isr, 1))
        FACT_SEND(sink, FACT_REPLICAS, &fact);
}

/* A topic of the list whose partitions or minimum did not come must not pass for a healthy one. */
static void note_if_unseen(const struct topic_fact *topic, struct cluster_fact *cluster)
{
    bool lacks_minimum = topic->min_isr == NOT_TOLD && !(cluster->denied & DENIED_TOPIC_CONFIGS);
    if (topic->state == TOPIC_FORBIDDEN)
        cluster->denied |= DENIED_SOME_TOPICS;
    else if (!cluster->problem[0] && topic->state != TOPIC_MISSING &&
             (topic->state != TOPIC_EXISTS || topic->partitions == 0 || lacks_minimum))
        snprintf(cluster->problem, sizeof(cluster->problem), "the answer about %s is incomplete", topic->name);
}

void topics_survey(struct handle *handle, const struct cluster_job *job, const rd_kafka_metadata_t *metadata,
                   int32_t via, struct cluster_fact *cluster, struct fact_sink *sink)
{
    struct topics topics = {0};
    for (int i = 0; i < metadata->topic_cnt; i++)
        ARRAY_PUSH(topics.all, describe(&metadata->topics[i]));

    if (via != NOT_TOLD)
        note_if_hidden(handle, job->snapshot, &topics, cluster, sink);
    for (size_t i = 0; i < job->topics.all.count; i++) {
        struct topic_fact *topic = find(&topics, span_of(job->topics.all.items[i]));
        if (!topic) {
            ARRAY_PUSH(topics.all, ask_about(handle, job->topics.all.items[i], sink));
            topic = &topics.all.items[topics.all.count - 1];
        }
        topic->was_asked_for = true;
    }
    if (via != NOT_TOLD)
        configs_of_topics(handle, via, topics.all.items, topics.all.count, cluster, sink);

    for (size_t i = 0; i < topics.all.count; i++) {
        const struct topic_fact *topic = &topics.all.items[i];
        FACT_SEND(sink, FACT_TOPIC, topic);
        if (i < (size_t)metadata->topic_cnt)
            note_if_unseen(topic, cluster);
        for (uint32_t at = 0; i < (size_t)metadata->topic_cnt && topic->state == TOPIC_EXISTS && at < topic->partitions;
             at++) {
            const rd_kafka_metadata_partition_t *partition = &metadata->topics[i].partitions[at];
            cluster->partitions++;
            cluster->partitions_of_node += lists(partition->replicas, partition->replica_cnt, job->node_id);
            send_partition(metadata, partition, (uint32_t)i, topic->min_isr, sink);
        }
    }
    free(topics.all.items);
}
