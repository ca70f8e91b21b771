/* The further checks of sinks. `connectors` is what rest_list_connectors() gave, and an index is a place in it. */
#pragma once

#include "connect/probe/rest.h"

static inline const json_t *config_of(const json_t *connector)
{
    return json_object_get(json_object_get(connector, "info"), "config");
}

/* In offsets.c. */
void probe_offsets(const struct connect_query *query, json_t *connectors, struct fact_sink *sink);

/* In webhdfs.c. */
void probe_hdfs(const struct connect_job *job, json_t *connectors, struct fact_sink *sink);
