/* Reading the topic of reports. */
#pragma once

#include "cluster/probe/handle.h"

/* Sends each node's latest readable report, and then the fleet's fact. */
void reports_read(struct handle *handle, const char *topic, struct fact_sink *sink);

/* Connects, and sends the cluster's id and its brokers, untried. Returns the brokers, or NULL after a fleet's fact. */
const rd_kafka_metadata_t *reports_connect(struct handle *handle, const struct client *client, struct fact_sink *sink);

/* Sends a fleet's fact with the handle's error. */
void reports_fail(const struct handle *handle, struct fact_sink *sink);

struct link_fact link_of_broker(const rd_kafka_metadata_broker_t *broker);
