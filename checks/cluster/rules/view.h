/* What the cluster's rules share. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/cluster.h>

enum answer { ANSWER_NO, ANSWER_YES, ANSWER_UNKNOWN };

struct view {
    const struct cluster_facts *facts;
    const struct cluster_input *input;
    struct report *report;
    struct pool *pool;
    enum answer caps_min_isr;
    int64_t node_id; /* Or NOT_KNOWN. */
};

/* Some of many partitions, by name. All zeros is none. */
struct tally {
    size_t count;
    struct buffer names;
};

struct view view_of(const struct cluster_facts *facts, const struct cluster_input *input, struct report *report);

/* "cluster ID", or without one "the cluster". */
const char *cluster_subject(const struct view *view);

/* "node ID", or without one "this node". */
const char *node_subject(const struct view *view);

/* The start of a command line for one of Kafka's tools. */
const char *kafka_tool(const struct view *view, const char *name);

static inline int in_sync_count(const struct replicas_fact *partition)
{
    return __builtin_popcount(partition->in_sync);
}

/* The replicas that should be in sync and are not. Observers are not meant to be, nor are those that are being moved.
 */
static inline uint32_t lagging_replicas(const struct replicas_fact *partition)
{
    uint32_t all = (uint32_t)((UINT64_C(1) << partition->count) - 1);
    return all & ~(partition->in_sync | partition->observers | partition->adding | partition->removing);
}

/* How many must be in sync for a write with acks=all, or NOT_TOLD. */
int needed_in_sync(const struct view *view, const struct replicas_fact *partition);

/* How many brokers have replicas and are not registered. If it is one, `only` is its id, and else NOT_KNOWN. */
int brokers_down(const struct view *view, int32_t *only);

/* Blames the broker that is down, if there is exactly one. */
void blame_only_broker_down(const struct view *view, struct finding *finding);

void tally_add(struct tally *tally, const struct view *view, const struct replicas_fact *partition, size_t most_named);
const char *tally_names(const struct tally *tally, const struct view *view, size_t most_named);
void tally_done(struct tally *tally);

/* Returns whether the cluster was reached, and all of it could be seen. */
bool rule_coverage(const struct view *view);
void rule_links(const struct view *view);
bool rule_quorum_links(const struct view *view); /* Returns whether it could tell. */
void rule_missing_brokers(const struct view *view);
void rule_partition_gauges(const struct view *view);
void rule_offline_dirs(const struct view *view);

void rule_factors(const struct view *view);
void rule_asked_topics(const struct view *view);
void rule_worker_topics(const struct view *view);

/* Returns whether the cluster is the one that this node's disks belong to. */
bool rule_cluster_id(const struct view *view);
void rule_registration(const struct view *view);

/* What went wrong, in words that follow the address. */
const char *link_trouble(const struct view *view, const struct link_fact *link);

/* Returns false if the leader was asked, and has not answered. */
bool rule_voters_behind(const struct view *view);
