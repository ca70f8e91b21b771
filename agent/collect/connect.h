/* Kafka Connect's connectors and tasks. The collectors for the sinks and for HDFS begin by listing them too. */
#pragma once

#include "collect/collector.h"

bool connect_prepare(struct source *source);

/* For a job that has failed before it had that list. */
void fail_as_connect_worker(const struct source *source, struct job_failure *failure, struct pool *pool);
