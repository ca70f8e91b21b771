/* The daemon's look at the cluster, and the brokers that it remembers. It never holds a round up. */
#pragma once

#include "daemon/daemon.h"
#include "survey/cluster_tasks.h"

void lookout_begin(struct daemon *daemon);
void lookout_end(struct daemon *daemon);

/* After a reload. */
void lookout_restart(struct daemon *daemon);

/* After each report: the first look waits for one, which has the node's id. */
void lookout_wake(struct daemon *daemon);

/* How to reach the cluster, with the peers. It lasts until the next call. Returns NULL until they have been read. */
struct cluster_argument *lookout_argument(struct daemon *daemon);

/* Remembers the brokers that these facts list. */
void lookout_learn(struct daemon *daemon, const struct cluster_facts *facts);

void lookout_add_findings(struct daemon *daemon, struct report *report);
