#include "cluster/probe/configs.h"
#include "format/java.h"

#include <stdio.h>
#include <sys/param.h>

/* A topic's settings take about 2 KiB. */
#define TOPICS_AT_ONCE 1000

static rd_kafka_event_t *describe(struct handle *handle, int32_t via, rd_kafka_ConfigResource_t **resources,
                                  size_t count)
{
    rd_kafka_queue_t *queue = rdkafka.rd_kafka_queue_new(handle->rk);
    rd_kafka_AdminOptions_t *options = rdkafka.rd_kafka_AdminOptions_new(handle->rk, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS);
    char ignored[8];
    rdkafka.rd_kafka_AdminOptions_set_request_timeout(options, handle->client->timeout_ms, ignored, sizeof(ignored));
    if (via != NOT_TOLD)
        rdkafka.rd_kafka_AdminOptions_set_broker(options, via, ignored, sizeof(ignored));

    rdkafka.rd_kafka_DescribeConfigs(handle->rk, resources, count, options, queue);
    rd_kafka_event_t *event = handle_await(handle, queue);
    for (size_t i = 0; i < count; i++)
        rdkafka.rd_kafka_ConfigResource_destroy(resources[i]);
    rdkafka.rd_kafka_AdminOptions_destroy(options);
    rdkafka.rd_kafka_queue_destroy(queue);
    return event;
}

static const rd_kafka_ConfigResource_t **results_of(rd_kafka_event_t *event, size_t *count)
{
    *count = 0;
    return event ? rdkafka.rd_kafka_DescribeConfigs_result_resources(
                       rdkafka.rd_kafka_event_DescribeConfigs_result(event), count)
                 : NULL;
}

static const rd_kafka_ConfigEntry_t *find(const rd_kafka_ConfigResource_t *resource, const char *name)
{
    size_t count;
    const rd_kafka_ConfigEntry_t **entries = rdkafka.rd_kafka_ConfigResource_configs(resource, &count);
    for (size_t i = 0; i < count; i++)
        if (text_equal(rdkafka.rd_kafka_ConfigEntry_name(entries[i]), name))
            return entries[i];
    return NULL;
}

static const char *text_of(const rd_kafka_ConfigResource_t *resource, const char *name)
{
    const rd_kafka_ConfigEntry_t *entry = find(resource, name);
    const char *value = entry ? rdkafka.rd_kafka_ConfigEntry_value(entry) : NULL;
    return value ? value : "";
}

static int32_t number_of(const rd_kafka_ConfigResource_t *resource, const char *name)
{
    int32_t number;
    return java_parse_int(span_of(text_of(resource, name)), &number) && number > 0 ? number : NOT_TOLD;
}

/* No call tells a broker's release. This setting defaults to it, as "3.9-IV0", until it went with ZooKeeper. */
static void guess_version(const rd_kafka_ConfigResource_t *resource, struct kafka_version *out)
{
    static const char key[] = "inter.broker.protocol.version";
    const rd_kafka_ConfigEntry_t *entry = find(resource, key);
    cleanup(free_pointer) char *release = xstrndup(text_of(resource, key), strcspn(text_of(resource, key), "-"));
    if (!entry)
        *out = kafka_version_without_zookeeper();
    else if (rdkafka.rd_kafka_ConfigEntry_source(entry) == RD_KAFKA_CONFIG_SOURCE_DEFAULT_CONFIG)
        kafka_version_parse(release, out);
}

void configs_of_broker(struct handle *handle, int32_t via, struct cluster_fact *cluster)
{
    char name[16];
    size_t count;
    snprintf(name, sizeof(name), "%d", via);
    rd_kafka_ConfigResource_t *asked = rdkafka.rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_BROKER, name);
    rd_kafka_event_t *event = describe(handle, via, &asked, 1);
    const rd_kafka_ConfigResource_t **results = results_of(event, &count);
    rd_kafka_resp_err_t code = count == 1 ? rdkafka.rd_kafka_ConfigResource_error(results[0]) : RD_KAFKA_RESP_ERR__FAIL;
    if (code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED)
        cluster->denied |= DENIED_BROKER_CONFIG;
    if (count == 1 && !code) {
        cluster->min_isr = number_of(results[0], "min.insync.replicas");
        cluster->default_factor = number_of(results[0], "default.replication.factor");
        cluster->offsets_factor = number_of(results[0], "offsets.topic.replication.factor");
        guess_version(results[0], &cluster->version);
    }
    if (event)
        rdkafka.rd_kafka_event_destroy(event);
}

static void take_topic(const rd_kafka_ConfigResource_t *result, struct topic_fact *topics, size_t count,
                       struct cluster_fact *cluster)
{
    const char *name = rdkafka.rd_kafka_ConfigResource_name(result);
    rd_kafka_resp_err_t code = rdkafka.rd_kafka_ConfigResource_error(result);
    struct topic_fact *topic = topics;
    while (topic < topics + count && !text_equal(topic->name, name))
        topic++;
    if (topic == topics + count)
        return;

    if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        cluster->denied |= DENIED_TOPIC_CONFIGS;
    } else if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        topic->state = TOPIC_MISSING;
    } else if (code) {
        TEXT_COPY(cluster->problem, rdkafka.rd_kafka_err2str(code));
    } else {
        topic->min_isr = number_of(result, "min.insync.replicas");
        topic->is_compacted = text_equal(text_of(result, "cleanup.policy"), "compact");
    }
}

void configs_of_topics(struct handle *handle, int32_t via, struct topic_fact *topics, size_t count,
                       struct cluster_fact *cluster, struct fact_sink *sink)
{
    for (size_t first = 0; first < count && !cluster->problem[0]; first += TOPICS_AT_ONCE) {
        rd_kafka_ConfigResource_t *asked[TOPICS_AT_ONCE];
        size_t size = MIN(TOPICS_AT_ONCE, count - first), asked_count = 0, result_count;
        for (size_t i = first; i < first + size; i++)
            if (topics[i].state == TOPIC_EXISTS && topics[i].name[0])
                asked[asked_count++] = rdkafka.rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topics[i].name);
        if (asked_count == 0)
            continue;

        probe_step(sink, "reading the topics' settings");
        rd_kafka_event_t *event = describe(handle, via, asked, asked_count);
        const rd_kafka_ConfigResource_t **results = results_of(event, &result_count);
        for (size_t i = 0; i < result_count; i++)
            take_topic(results[i], topics + first, size, cluster);
        if (event)
            rdkafka.rd_kafka_event_destroy(event);
        else
            TEXT_COPY(cluster->problem, handle->error);
    }
}
