/* From the options to a job for the cluster. */
#pragma once

#include "cli/options.h"
#include "state/peers.h"
#include "survey/cluster_tasks.h"
#include "survey/survey.h"

/* `target` and `snapshot` are NULL where there is no node. The job has no peers yet. */
struct cluster_argument reach_argument(struct options *options, const struct target *target,
                                       const struct snapshot *snapshot);
struct cluster_input reach_input(struct options *options, const struct snapshot *snapshot, const struct report *node);
struct peers reach_peers(struct options *options, const struct client_job *client);

/* Gives the job the peers that the daemon remembers. */
void reach_add_peers(struct options *options, struct survey *survey, struct client_job *client);
