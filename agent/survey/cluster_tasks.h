/* The tasks that talk to the cluster. Each empties its facts first, and brings its own patience. */
#pragma once

#include "survey/worker.h"

#include <kwarden/cluster.h>

struct cluster_argument {
    struct cluster_job job;
    const struct user_fact *user; /* The broker's, or NULL. */

    /* For publishing. */
    const char *value;
};

/* In a worker. The broker's own config is read as the broker, and a client's file as whoever runs kwarden. */
void cluster_enter(const struct cluster_argument *argument);

/* How long a worker whose calls have that time-out may show no progress. */
uint64_t network_patience_ms(uint64_t timeout_ms);

struct task task_for_cluster(const struct cluster_argument *argument, struct cluster_facts *out);
struct task task_for_fleet(const struct cluster_argument *argument, struct cluster_facts *out);
struct task task_for_publishing(const struct cluster_argument *argument, struct cluster_facts *out);

/* What went wrong with either of the last two, or NULL. */
const char *fleet_problem(struct pool *pool, const struct cluster_facts *facts);
