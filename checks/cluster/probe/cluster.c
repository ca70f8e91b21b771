/* The whole check of the cluster: the addresses, then the topics, then what missing brokers have reported. */
#include "cluster/probe/advertised.h"
#include "cluster/probe/configs.h"
#include "cluster/probe/reports.h"
#include "cluster/probe/topics.h"
#include "format/java.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define ZOOKEEPER_PORT 2181
#define WORKER_DEFAULT_FACTOR 3

static const char *setting_of(const struct snapshot *snapshot, enum setting_key key)
{
    const struct setting *setting = &snapshot->config.settings[key];
    return setting->value && !setting->unresolved ? setting->value : "";
}

static void add_quorum(const struct cluster_job *job, struct links *links)
{
    const struct snapshot *snapshot = job->snapshot;
    if (!snapshot)
        return;

    const char *voters = job->voters ? job->voters : setting_of(snapshot, SETTING_VOTERS);
    const char *zookeeper = setting_of(snapshot, SETTING_ZOOKEEPER_CONNECT);
    cleanup(free_pointer) char *servers = xstrndup(zookeeper, strcspn(zookeeper, "/"));
    if (snapshot->node.kraft)
        links_add(links, LINK_VOTER, *voters ? voters : setting_of(snapshot, SETTING_BOOTSTRAP_CONTROLLERS), 0);
    else
        links_add(links, LINK_ZOOKEEPER, servers, ZOOKEEPER_PORT);
}

static int32_t worker_number(struct client *client, const struct properties *file, const char *topic, const char *key,
                             int32_t otherwise)
{
    int32_t number;
    const char *value = client_expand(client, file, pool_printf(&client->pool, "%s.storage.%s", topic, key));
    return !value ? otherwise : java_parse_int(span_of(value), &number) && number > 0 ? number : NOT_TOLD;
}

static void probe_worker_file(struct client *client, const char *path, struct fact_sink *sink)
{
    static const char *const topics[WORKER_TOPIC_COUNT] = {"config", "offset", "status"};
    cleanup(properties_done) struct properties file = {0};
    struct worker_fact fact = {0};

    client_read_file(client, path, &file);
    for (size_t i = 0; i < WORKER_TOPIC_COUNT; i++) {
        const char *name = client_expand(client, &file, pool_printf(&client->pool, "%s.storage.topic", topics[i]));
        TEXT_COPY(fact.topics[i].name, name ? text_without_secrets(&client->pool, name) : "");
        fact.topics[i].factor = worker_number(client, &file, topics[i], "replication.factor", WORKER_DEFAULT_FACTOR);
        fact.topics[i].min_isr = worker_number(client, &file, topics[i], "min.insync.replicas", NOT_TOLD);
    }

    /* The client's own fact has been sent without a problem, so any is this file's. */
    fact.reading = reading_of(client->fact.problem[0] ? -EINVAL : 0);
    TEXT_COPY(fact.problem, client->fact.problem);
    FACT_SEND(sink, FACT_WORKER, &fact);
}

static const struct link_fact *first_that_works(const struct links *links, enum link_kind kind)
{
    for (size_t i = 0; i < links->all.count; i++)
        if (links->all.items[i].kind == kind && links->all.items[i].result == LINK_WORKS)
            return &links->all.items[i];
    return NULL;
}

static bool lacks_a_broker(const rd_kafka_metadata_t *metadata)
{
    for (int topic = 0; topic < metadata->topic_cnt; topic++) {
        for (int i = 0; i < metadata->topics[topic].partition_cnt; i++) {
            const rd_kafka_metadata_partition_t *partition = &metadata->topics[topic].partitions[i];
            if (partition->leader < 0 || partition->isr_cnt < partition->replica_cnt)
                return true;
        }
    }
    return false;
}

static void look_inside(const struct cluster_job *job, struct client *client, const char *address, struct links *links,
                        struct fact_sink *sink)
{
    static struct handle handle;
    struct cluster_fact cluster = {.min_isr = NOT_TOLD, .default_factor = NOT_TOLD, .offsets_factor = NOT_TOLD};
    probe_step(sink, "reading the cluster's metadata");
    cleanup(metadata_free) const rd_kafka_metadata_t *metadata =
        handle_reach_cluster(&handle, client, (struct handle_plan){.brokers = address}) ? handle_metadata(&handle, NULL)
                                                                                        : NULL;
    cluster.reading = reading_of(metadata ? 0 : -EIO);
    TEXT_COPY(cluster.id, handle.cluster_id);
    if (metadata) {
        advertised_try(client, metadata, links, sink);
        const struct link_fact *via = first_that_works(links, LINK_ADVERTISED);
        probe_step(sink, "reading a broker's settings");
        if (via)
            configs_of_broker(&handle, via->node_id, &cluster);
        else
            TEXT_COPY(cluster.problem, "no broker can be reached at the address that it advertises");
        topics_survey(&handle, job, metadata, via ? via->node_id : NOT_TOLD, &cluster, sink);
        if (via && job->report_topic && lacks_a_broker(metadata))
            reports_read(&handle, job->report_topic, sink);
    } else {
        TEXT_COPY(cluster.problem, handle.error);
        if (cluster.id[0])
            advertised_try_without_metadata(client, address, links, sink);
    }
    FACT_SEND(sink, FACT_CLUSTER, &cluster);
}

static void look_as_client(const struct cluster_job *job, struct client *client, struct links *links,
                           struct fact_sink *sink)
{
    if (job->worker_file)
        probe_worker_file(client, job->worker_file, sink);
    links_add(links, LINK_BOOTSTRAP, client->bootstrap, 0);
    add_quorum(job, links);
    links_try(client, links, 0, sink);

    const struct link_fact *way_in = first_that_works(links, LINK_BOOTSTRAP);
    if (!way_in && client->peers) {
        size_t first = links->all.count;
        links_add(links, LINK_PEER, client->peers, 0);
        links_try(client, links, first, sink);
        way_in = first_that_works(links, LINK_PEER);
    }
    if (way_in)
        look_inside(job, client, link_address(&client->pool, way_in), links, sink);
}

/* The quorum is asked without a login, so a node that is only a controller needs no client's settings for it. */
static void look_at_quorum(const struct cluster_job *job, struct links *links, struct fact_sink *sink)
{
    static struct client nobody;
    nobody.timeout_ms = (int)MIN(job->client.timeout_ms, INT32_MAX / 4);
    add_quorum(job, links);
    links_try(&nobody, links, 0, sink);
}

void probe_cluster(const struct cluster_job *job, struct fact_sink *sink)
{
    struct client *client = client_open(&job->client, sink);
    struct links links = {0};
    if (client)
        look_as_client(job, client, &links, sink);
    else
        look_at_quorum(job, &links, sink);
    for (size_t i = 0; i < links.all.count; i++)
        FACT_SEND(sink, FACT_LINK, &links.all.items[i]);
    free(links.all.items);
}
