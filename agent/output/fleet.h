/* What `fleet` prints, as text or as JSON. */
#pragma once

#include <kwarden/cluster.h>

/* Returns the worst status of the nodes and of the report, which becomes the report's. */
enum status fleet_print(const struct cluster_facts *facts, struct report *report, bool as_json);
