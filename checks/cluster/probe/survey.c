#include "cluster/probe/survey.h"

#include <kwarden/names.h>

#include <librdkafka/rdkafka.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Whoever may describe every topic hears that this one does not exist. Anybody else is refused. */
#define NAME_OF_NO_TOPIC "kwarden-asks-whether-it-sees-all-topics"

/* A rule that denies one topic hides it even from a user who may see all others. This node's disks may show it. */
static void list_topics_on_disk(const struct snapshot *snapshot, json_t *names)
{
    for (size_t dir = 0; snapshot && dir < snapshot->node.dir_count; dir++) {
        for (size_t i = 0; i < snapshot->dirs[dir].partitions.count; i++) {
            const struct partition_fact *partition = snapshot->dirs[dir].partitions.items[i];
            cleanup(free_pointer) char *name = xstrndup(partition->name, partition->topic_size);
            if (topic_name_is_valid(name) && !text_equal(name, METADATA_TOPIC))
                json_object_set_new_nocheck(names, name, json_true());
        }
    }
}

void survey_begin(struct survey *survey, const struct cluster_job *job)
{
    *survey = (struct survey){
        .job = job,
        .cluster = {.zookeeper_controller = NOT_TOLD,
                    .min_isr = NOT_TOLD,
                    .default_factor = NOT_TOLD,
                    .offsets_factor = NOT_TOLD,
                    .transactions_factor = NOT_TOLD,
                    .transactions_min_isr = NOT_TOLD},
        .admin.leader = NOT_TOLD,
        .places = json_object(),
        .unlisted = json_object(),
    };
    for (size_t i = 0; i < job->topics.all.count; i++)
        if (topic_name_is_valid(job->topics.all.items[i]))
            json_object_set_new_nocheck(survey->unlisted, job->topics.all.items[i], json_false());
    json_object_set_new_nocheck(survey->unlisted, NAME_OF_NO_TOPIC, json_true());
    list_topics_on_disk(job->snapshot, survey->unlisted);
}

enum topic_state topic_state_of(int code)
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

static struct topic_fact *add_topic(struct survey *survey, const char *name, enum topic_state state)
{
    struct topic_fact topic = {.state = state, .min_isr = NOT_TOLD};
    TEXT_COPY(topic.name, name);
    json_object_set_new_nocheck(
        survey->places, name,
        json_pack("[I, I]", (json_int_t)survey->topics.count, (json_int_t)survey->partitions.count));
    ARRAY_PUSH(survey->topics, topic);
    return &survey->topics.items[survey->topics.count - 1];
}

void survey_add_topic(struct survey *survey, const char *name, int code)
{
    add_topic(survey, name, topic_state_of(code));
    survey->listed = survey->topics.count;
    json_object_del(survey->unlisted, name);
}

static uint32_t bits_of(const struct replicas_fact *partition, struct ids ids)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < ids.count; i++)
        bits |= replica_bit(partition, ids.items[i]);
    return bits;
}

void survey_add_partition(struct survey *survey, int32_t number, int32_t leader, struct ids replicas,
                          struct ids in_sync)
{
    if (survey->listed == 0)
        return;

    struct topic_fact *topic = &survey->topics.items[survey->listed - 1];
    struct replicas_fact partition = {.topic = (uint32_t)survey->listed - 1, .number = number, .leader = leader};
    for (; partition.count < MIN(replicas.count, MAX_REPLICAS); partition.count++)
        partition.ids[partition.count] = replicas.items[partition.count];
    partition.in_sync = bits_of(&partition, in_sync);
    topic->partitions++;
    topic->leaderless += leader < 0;
    ARRAY_PUSH(survey->partitions, partition);
}

void survey_add_unlisted(struct survey *survey, const char *name, enum topic_state state)
{
    bool is_witness = json_is_true(json_object_get(survey->unlisted, name));
    if (is_witness && state == TOPIC_FAILED)
        TEXT_COPY(survey->cluster.problem, "the cluster did not say whether it hides topics");
    else if (is_witness && state == TOPIC_FORBIDDEN)
        survey->cluster.denied |= DENIED_SOME_TOPICS;
    if (words_contain(&survey->job->topics, name))
        add_topic(survey, name, state);
}

struct topic_fact *survey_find_topic(const struct survey *survey, const char *name)
{
    const json_t *place = json_object_get(survey->places, name);
    return place ? &survey->topics.items[json_integer_value(json_array_get(place, 0))] : NULL;
}

void survey_add_move(struct survey *survey, const char *name, int32_t number, struct ids adding, struct ids removing)
{
    const struct topic_fact *topic = survey_find_topic(survey, name);
    size_t first = (size_t)json_integer_value(json_array_get(json_object_get(survey->places, name), 1));
    for (size_t i = 0; topic && i < topic->partitions; i++) {
        struct replicas_fact *partition = &survey->partitions.items[first + i];
        if (partition->number == number) {
            partition->adding = bits_of(partition, adding);
            partition->removing = bits_of(partition, removing);
        }
    }
}

const struct link_fact *survey_first_working(const struct survey *survey, enum link_kind kind)
{
    for (size_t i = 0; i < survey->links.all.count; i++)
        if (survey->links.all.items[i].kind == kind && survey->links.all.items[i].result == LINK_WORKS)
            return &survey->links.all.items[i];
    return NULL;
}

static bool lacks_replicas(const struct replicas_fact *partition)
{
    return partition->leader < 0 ||
           __builtin_popcount(partition->in_sync | partition->observers) < (int)partition->count;
}

bool survey_lacks_replicas(const struct survey *survey)
{
    for (size_t i = 0; i < survey->partitions.count; i++)
        if (lacks_replicas(&survey->partitions.items[i]))
            return true;
    return false;
}

/* Confluent lists a partition's observers last. Constraints that were changed later may not fit its replicas. */
static uint32_t observers_of(const struct replicas_fact *partition, const struct topic_fact *topic)
{
    uint32_t bits = 0;
    if (topic->placed_replicas == 0 || topic->placed_replicas + topic->placed_observers != partition->count)
        return 0;
    for (uint32_t i = topic->placed_replicas; i < partition->count; i++)
        bits |= UINT32_C(1) << i;
    return bits;
}

static void send_partition(struct survey *survey, struct replicas_fact *partition, struct ids live,
                           struct fact_sink *sink)
{
    const struct topic_fact *topic = &survey->topics.items[partition->topic];
    struct cluster_fact *cluster = &survey->cluster;
    uint32_t own = replica_bit(partition, survey->job->node_id);
    if (topic->state != TOPIC_EXISTS)
        return;

    cluster->partitions++;
    cluster->partitions_of_node += own != 0;
    cluster->preferring_node += own == 1;
    cluster->led_by_node += own == 1 && partition->leader == survey->job->node_id;

    /* ZooKeeper's controller announces that a broker is gone before it takes it out of any partition. */
    partition->in_sync &= bits_of(partition, live);
    partition->observers = observers_of(partition, topic);
    bool is_named = (int)partition->count == topic->min_isr && cluster->without_margin++ < NAMED_WITHOUT_MARGIN;
    if (is_named || lacks_replicas(partition) || __builtin_popcount(partition->in_sync) < topic->min_isr ||
        (own && survey->job->is_about_node))
        FACT_SEND(sink, FACT_REPLICAS, partition);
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

static void send_topics(struct survey *survey, struct fact_sink *sink)
{
    const struct words *asked = &survey->job->topics;
    for (size_t i = 0; i < asked->all.count; i++) {
        const char *name = asked->all.items[i];
        struct topic_fact *topic = survey_find_topic(survey, name);
        if (!topic)
            topic = add_topic(survey, name, topic_name_is_valid(name) ? TOPIC_FAILED : TOPIC_INVALID);
        topic->was_asked_for = true;
    }
    for (size_t i = 0; i < survey->topics.count; i++) {
        FACT_SEND(sink, FACT_TOPIC, &survey->topics.items[i]);
        if (i < survey->listed)
            note_if_unseen(&survey->topics.items[i], &survey->cluster);
    }
}

void survey_send(struct survey *survey, struct fact_sink *sink)
{
    cleanup(free_pointer) int32_t *brokers = xcalloc(survey->links.all.count + 1, sizeof(int32_t));
    struct ids live = {brokers, 0};
    for (size_t i = 0; i < survey->links.all.count; i++)
        if (survey->links.all.items[i].kind == LINK_ADVERTISED)
            brokers[live.count++] = survey->links.all.items[i].node_id;
    for (enum link_kind kind = 0; kind <= LINK_ZOOKEEPER; kind++)
        for (size_t i = 0; i < survey->links.all.count; i++)
            if (survey->links.all.items[i].kind == kind)
                FACT_SEND(sink, FACT_LINK, &survey->links.all.items[i]);

    if (reading_is_known(survey->cluster.reading)) {
        if (!survey_first_working(survey, LINK_ADVERTISED))
            TEXT_COPY(survey->cluster.problem, "no broker can be reached at the address that it advertises");
        send_topics(survey, sink);
        for (size_t i = 0; i < survey->partitions.count; i++)
            send_partition(survey, &survey->partitions.items[i], live, sink);
    }
    for (size_t i = 0; i < survey->quorum.count; i++)
        FACT_SEND(sink, FACT_QUORUM_MEMBER, &survey->quorum.items[i]);
    for (size_t i = 0; i < survey->offline_dirs.count; i++)
        FACT_SEND(sink, FACT_OFFLINE_DIR, &survey->offline_dirs.items[i]);
    FACT_SEND(sink, FACT_ADMIN, &survey->admin);
    FACT_SEND(sink, FACT_CLUSTER, &survey->cluster);
}

void survey_done(struct survey *survey)
{
    free(survey->links.all.items);
    free(survey->topics.items);
    free(survey->partitions.items);
    free(survey->quorum.items);
    free(survey->offline_dirs.items);
    json_decref(survey->places);
    json_decref(survey->unlisted);
}
