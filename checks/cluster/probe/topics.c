#include "cluster/probe/topics.h"
#include "cluster/probe/configs.h"
#include "format/names.h"

#include <jansson.h>
#include <stdlib.h>
#include <sys/param.h>

/* Whoever may describe every topic hears that this one does not exist. Anybody else is refused. */
#define NAME_OF_NO_TOPIC "kwarden-asks-whether-it-sees-all-topics"
#define MOST_LOCAL_TOPICS_ASKED 20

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

/* A rule that denies one topic hides it even from a user who may see all others. */
static bool hides_local_topic(struct handle *handle, const struct snapshot *snapshot, const struct topics *topics,
                              struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *known = json_object();
    unsigned asked = 0;
    for (size_t i = 0; i < topics->all.count; i++)
        json_object_set_new_nocheck(known, topics->all.items[i].name, json_null());
    for (size_t dir = 0; snapshot && dir < snapshot->node.dir_count; dir++) {
        for (size_t i = 0; i < snapshot->dirs[dir].partitions.count && asked < MOST_LOCAL_TOPICS_ASKED; i++) {
            const struct partition_fact *partition = snapshot->dirs[dir].partitions.items[i];
            cleanup(free_pointer) char *name = xstrndup(partition->name, partition->topic_size);
            if (json_object_get(known, name) || text_equal(name, METADATA_TOPIC))
                continue;

            asked++;
            json_object_set_new_nocheck(known, name, json_null());
            if (ask_about(handle, name, sink).state == TOPIC_FORBIDDEN)
                return true;
        }
    }
    return false;
}

static bool lists(const int32_t *ids, int count, int64_t id)
{
    for (int i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static void send_partition(const rd_kafka_metadata_partition_t *partition, uint32_t topic, int32_t min_isr,
                           struct fact_sink *sink)
{
    struct replicas_fact fact = {topic, partition->id, partition->leader, (uint32_t)MIN(partition->replica_cnt, MAX_REPLICAS),
                                 0, {0}};
    if (partition->leader >= 0 && partition->isr_cnt >= partition->replica_cnt && partition->isr_cnt > MAX(min_isr, 1))
        return;

    for (uint32_t i = 0; i < fact.count; i++) {
        fact.ids[i] = partition->replicas[i];
        fact.in_sync |= (uint32_t)lists(partition->isrs, partition->isr_cnt, fact.ids[i]) << i;
    }
    FACT_SEND(sink, FACT_REPLICAS, &fact);
}

void topics_survey(struct handle *handle, const struct cluster_job *job, const rd_kafka_metadata_t *metadata,
                   int32_t via, struct cluster_fact *cluster, struct fact_sink *sink)
{
    struct topics topics = {0};
    for (int i = 0; i < metadata->topic_cnt; i++)
        ARRAY_PUSH(topics.all, describe(&metadata->topics[i]));

    enum topic_state of_none = ask_about(handle, NAME_OF_NO_TOPIC, sink).state;
    if (of_none == TOPIC_FAILED)
        TEXT_COPY(cluster->problem, handle->error);
    else if (of_none == TOPIC_FORBIDDEN || hides_local_topic(handle, job->snapshot, &topics, sink))
        cluster->denied |= DENIED_SOME_TOPICS;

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
        for (uint32_t at = 0; i < (size_t)metadata->topic_cnt && topic->state == TOPIC_EXISTS && at < topic->partitions;
             at++) {
            const rd_kafka_metadata_partition_t *partition = &metadata->topics[i].partitions[at];
            cluster->partitions++;
            cluster->partitions_of_node += lists(partition->replicas, partition->replica_cnt, job->node_id);
            send_partition(partition, (uint32_t)i, topic->min_isr, sink);
        }
    }
    free(topics.all.items);
}
