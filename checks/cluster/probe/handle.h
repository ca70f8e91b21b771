/* One librdkafka handle, and what has gone wrong on it. It must not move while it is open. */
#pragma once

#include "cluster/probe/client.h"
#include "cluster/probe/librdkafka.h"

#include <stdatomic.h>

struct handle_plan {
    const char *brokers;
    const char *group;
    int family; /* AF_UNSPEC for any. */

    /* An old producer creates each topic that it asks about, so only one that is about to write is a producer. */
    bool produces;

    /* If set, polling the handle calls it often with librdkafka's statistics. It returns 0. */
    int (*on_statistics)(rd_kafka_t *rk, char *json, size_t size, void *handle);
};

struct handle {
    rd_kafka_t *rk;
    const struct client *client;
    char cluster_id[64];

    rd_kafka_resp_err_t code; /* Of the first error. */
    char error[DETAIL_SIZE];
    bool all_are_down;
    atomic_int certificate_error;
    rd_kafka_resp_err_t delivery;
};

/* Returns false, with the reason in `error`. */
bool handle_open(struct handle *handle, const struct client *client, const struct handle_plan *plan);

/* Waits for a broker's first answer. With `only_one`, it gives up at the first error. */
bool handle_connect(struct handle *handle, bool only_one);

/* Opens and connects to any of the bootstrap addresses and peers. */
bool handle_reach_cluster(struct handle *handle, const struct client *client, struct handle_plan plan);

/* With `topic` NULL, of all topics. Returns NULL, with the reason in `error`. */
const rd_kafka_metadata_t *handle_metadata(struct handle *handle, const char *topic);
void metadata_free(const rd_kafka_metadata_t **metadata);

/* Waits for the answer to an admin request. Returns NULL, with the reason in `error`. */
rd_kafka_event_t *handle_await(struct handle *handle, rd_kafka_queue_t *queue);

/* Puts the reason into `error`. Returns false. */
bool handle_fail(struct handle *handle, rd_kafka_resp_err_t code, const char *reason);

/* It can wait for ever on a name server, so a worker that is about to exit leaves its handles open. */
void handle_close(struct handle *handle);
