#include "cluster/probe/advertised.h"
#include "cluster/probe/reports.h"
#include "format/address.h"

#include <kwarden/clock.h>

#include <jansson.h>
#include <stdlib.h>

#define POLL_MS 20
#define SETTLE_MS 100

struct listener {
    struct handle handle; /* First, since it is what a callback is given. */
    struct links brokers;
};

static const struct link_fact *find_address(const struct links *links, const struct link_fact *wanted)
{
    for (size_t i = 0; i < links->all.count; i++)
        if (links->all.items[i].port == wanted->port && text_equal(links->all.items[i].host, wanted->host) &&
            links->all.items[i].kind <= LINK_PEER)
            return &links->all.items[i];
    return NULL;
}

/* An address that has been tried is not tried again. */
static void try_brokers(const struct client *client, const struct links *brokers, struct links *links,
                        struct fact_sink *sink)
{
    for (size_t i = 0; i < brokers->all.count; i++) {
        const struct link_fact *known = find_address(links, &brokers->all.items[i]);
        if (!known)
            continue;
        struct link_fact copy = *known;
        copy.kind = LINK_ADVERTISED;
        copy.node_id = brokers->all.items[i].node_id;
        ARRAY_PUSH(links->all, copy);
    }

    size_t first_untried = links->all.count;
    for (size_t i = 0; i < brokers->all.count; i++)
        if (!find_address(links, &brokers->all.items[i]))
            ARRAY_PUSH(links->all, brokers->all.items[i]);
    links_try(client, links, first_untried, sink);
}

void advertised_try(const struct client *client, const rd_kafka_metadata_t *metadata, struct links *links,
                    struct fact_sink *sink)
{
    struct links brokers = {0};
    for (int i = 0; i < metadata->broker_cnt; i++)
        ARRAY_PUSH(brokers.all, link_of_broker(&metadata->brokers[i]));
    try_brokers(client, &brokers, links, sink);
    free(brokers.all.items);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is librdkafka's. */
static int on_statistics(rd_kafka_t *rk, char *json, size_t size, void *handle)
{
    cleanup(json_decrefp) json_t *statistics = json_loadb(json, size, 0, NULL);
    struct links *brokers = &((struct listener *)handle)->brokers;
    const char *key, *address;
    json_t *broker;
    int id;
    (void)rk;
    brokers->all.count = 0;
    json_object_foreach(json_object_get(statistics, "brokers"), key, broker)
    {
        struct link_fact link = {.kind = LINK_ADVERTISED};
        if (json_unpack(broker, "{s:i, s:s}", "nodeid", &id, "nodename", &address) < 0 || id < 0 ||
            !address_parse(span_of(address), 0, &link))
            continue;
        link.node_id = id;
        ARRAY_PUSH(brokers->all, link);
    }
    return 0;
}

void advertised_try_without_metadata(const struct client *client, const char *bootstrap, struct links *links,
                                     struct fact_sink *sink)
{
    static struct listener listener;
    probe_step(sink, "asking for the advertised addresses");
    if (!handle_reach_cluster(&listener.handle, client,
                              (struct handle_plan){.brokers = bootstrap, .on_statistics = on_statistics}))
        return;

    /* The brokers are added one by one, so the list is whole once it has stopped growing. */
    uint64_t deadline_ms = clock_now_ms() + (uint64_t)client->timeout_ms;
    for (size_t before = 0; clock_now_ms() < deadline_ms; before = listener.brokers.all.count) {
        for (uint64_t until_ms = clock_now_ms() + SETTLE_MS; clock_now_ms() < until_ms;)
            rdkafka.rd_kafka_poll(listener.handle.rk, POLL_MS);
        if (before > 0 && before == listener.brokers.all.count)
            break;
    }
    try_brokers(client, &listener.brokers, links, sink);
}
