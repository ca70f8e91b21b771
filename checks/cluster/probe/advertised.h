/* The addresses that the brokers advertise. Each function appends them to `links`, with their results. */
#pragma once

#include "cluster/probe/handle.h"
#include "cluster/probe/links.h"

void advertised_try(const struct client *client, const rd_kafka_metadata_t *metadata, struct links *links,
                    struct fact_sink *sink);

/*
 * For when no metadata can be had. A newer librdkafka drops the bootstrap connection after the first answer, which it
 * keeps to itself. If no advertised address works, only its statistics show them.
 */
void advertised_try_without_metadata(const struct client *client, const char *bootstrap, struct links *links,
                                     struct fact_sink *sink);
