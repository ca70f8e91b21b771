/* The topics, and the partitions that have no replica to spare. */
#pragma once

#include "cluster/probe/handle.h"

/* Sends them, and fills in the cluster's counts and denials. With a `via` of NOT_TOLD, no settings are read. */
void topics_survey(struct handle *handle, const struct cluster_job *job, const rd_kafka_metadata_t *metadata,
                   int32_t via, struct cluster_fact *cluster, struct fact_sink *sink);

enum topic_state topic_state_of(rd_kafka_resp_err_t code);
