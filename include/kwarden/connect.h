/* Kafka Connect: its probes, which only workers call, and its rules. */
#pragma once

#include <kwarden/cluster.h>
#include <kwarden/connect_facts.h>

/* Any text but the URL may be NULL. */
struct connect_job {
    const char *url, *user, *password_file, *ca_file;
    const char *worker_id, *worker_file;
    const char *webhdfs_url, *hdfs_user;
    uint64_t timeout_ms;
    struct signatures signatures;
};

struct connect_look {
    const struct connect_job *job;
    bool sees_hdfs;

    /* To compare sinks' offsets. `enter` runs first, once nothing more is read as the caller. */
    const struct client_job *cluster;
    void (*enter)(const void *cluster_context);
    const void *cluster_context;

    /* Whether to try the database that a failed task waits for. May be NULL. */
    bool (*asks_database)(const void *context, const char *connector, const struct trouble_fact *trouble);
    const void *context;
};

/* It shows progress at least once in two of the job's, or the cluster's, time-outs. */
void probe_connect(const struct connect_look *look, struct fact_sink *sink);

enum restart_result {
    RESTART_UNKNOWN, /* It may have happened. */
    RESTART_DONE,
    RESTART_NEEDLESS,  /* It is no longer failed for that kind of cause, or has been paused. */
    RESTART_POSTPONED, /* It did not happen, as during a rebalance. */
    RESTART_REFUSED,   /* It did not happen, and would not on a second try. */
};

/* Restarts a task, or a connector itself, if it is still failed. Sets `*problem` unless that is done or needless. */
enum restart_result connect_restart(struct pool *pool, const struct connect_job *job, const char *connector,
                                    const struct trouble_fact *trouble, const char **problem);

/* What has stood still between looks, and since when. All zeros has seen nothing yet. */
struct standstill {
    uint64_t key;
    int64_t position, first_end;
    uint64_t since_ms;
    bool is_overdue; /* The backlog has grown, and beyond what the sink may gather. The time counts from then. */
};

struct standstills {
    ARRAY(struct standstill) all; /* Sorted by key. */
};

/* Each replaces the memory with what this look shows. `now_ms` is from a clock that never jumps. */
void standstills_follow_lags(struct standstills *memory, const struct connect_facts *facts, uint64_t now_ms);
void standstills_follow_unassigned(struct standstills *memory, const struct connect_facts *facts, uint64_t now_ms);
void standstills_done(struct standstills *memory);

struct connect_input {
    const struct connect_job *job;
    const struct standstills *lags, *unassigned; /* The second is NULL where there is only one look. */
    uint64_t now_ms, unassigned_grace_ms;

    /* A sentence on what the agent will do about a failure, or NULL. The function may be NULL too. */
    const char *(*prospect)(const void *context, struct pool *pool, const struct connector_fact *connector,
                            const struct trouble_fact *trouble);
    const void *context;
};

/* Each adds findings, none of which has an effect on a node's start, and returns whether all could be seen. */
bool connect_judge_tasks(const struct connect_facts *facts, const struct connect_input *input, struct report *out);
bool connect_judge_lags(const struct connect_facts *facts, const struct connect_input *input, struct report *out);
bool connect_judge_hdfs(const struct connect_facts *facts, const struct connect_input *input, struct report *out);
