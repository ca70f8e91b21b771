/* One check of the cluster, and of this host's node if it has one, for `cluster` and `can-stop`. */
#pragma once

#include "cli/inspect.h"
#include "collect/cluster.h"

/* It must not move. */
struct cluster_check {
    struct inspection node;
    const struct cluster_facts *facts;
    struct report report; /* It has its header, and no findings yet. */
};

void cluster_check_run(struct cluster_check *check, struct options *options, const struct target *target);
void cluster_check_done(struct cluster_check *check);
