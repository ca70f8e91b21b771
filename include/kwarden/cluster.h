/* The cluster as seen from this host: its probes, which only workers call, and its rules. The gate uses neither. */
#pragma once

#include <kwarden/cluster_facts.h>
#include <kwarden/environment.h>
#include <kwarden/jvm.h>
#include <kwarden/probe.h>
#include <kwarden/report.h>

/* Where to connect, and as whom. Any text may be NULL. */
struct client_job {
    const char *bootstrap;
    const char *client_file, *samza_system;
    bool file_names_servers; /* The file's bootstrap.servers win over `bootstrap`. */
    const char *peers;       /* Brokers to fall back on. */
    const struct config_job *node;
    const struct user_fact
        *user;           /* The broker's, who reads the node's config. Whoever runs kwarden reads a client's file. */
    uint64_t timeout_ms; /* For each step. */

    /* Where Kafka's own client is, for what librdkafka cannot do. NULL if no JVM is to be run. */
    const struct jvm_job *java;
};

struct cluster_job {
    struct client_job client;
    const struct snapshot *snapshot; /* Of this node, or NULL. */
    int64_t node_id;
    struct words topics; /* That the operator asks about. */
    const char *worker_file, *report_topic;
    const char *voters; /* As the metadata log has them, or NULL for those of server.properties. */
    unsigned questions; /* QUESTION_BITs. */
    bool is_about_node; /* Its stop or return. All its partitions are sent, and the brokers' views are compared. */
};

/* Kafka's own client may keep silent for this much longer than librdkafka. */
#define JAVA_CLIENT_START_MS 10000

/* None of these shows progress for longer than two of the job's time-outs. */
void probe_cluster(const struct cluster_job *job, struct fact_sink *sink);

/* Sends the cluster's id and its brokers, and the reports in `topic` unless that is NULL. */
void probe_fleet(const struct client_job *job, const char *topic, struct fact_sink *sink);

/* Writes one record, or a tombstone if `value` is NULL. Sends the same as probe_fleet(), but no report. */
void fleet_publish(const struct client_job *job, const char *topic, int64_t node_id, const char *value,
                   struct fact_sink *sink);

/* Sends one node's facts from the JSON of its report. Returns false, and sends nothing, if it is none. */
bool member_parse(int64_t node_id, struct span json, struct fact_sink *sink);

struct cluster_input {
    const struct snapshot *snapshot; /* Of this node, or NULL. */
    const struct report *node;       /* Its report, or NULL. */
    struct kafka_version version;
    uint64_t slow_ms;
    int64_t now;
    const char *worker_file;
    bool is_registered_as_broker; /* By its own metadata log. Its config may have been edited since. */
    bool may_have_been_down; /* While the facts were gathered. Only the daemon says so, which reports that apart. */
};

/* Whether it leads to one of this node's listeners, and fails as it would while the node is down. */
bool link_is_own_and_down(const struct link_fact *link, const struct node_config *node);

#define CLUSTER_FAILURE ((struct job_failure){FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "the cluster"})

/* Adds findings, none of which has an effect on this node's start. Returns whether all could be seen. */
bool cluster_judge(const struct cluster_facts *facts, const struct cluster_input *input, struct report *out);

enum stop_purpose {
    STOP_TO_RESTART,
    STOP_FOR_REPAIR, /* What the node has already dropped out of does not count. */
    STOP_FOR_GOOD,   /* The same, and it must be drained. */
};

struct stop_request {
    enum stop_purpose purpose;
    bool allows_under_replicated;
    const struct log_dir *dir; /* One of the snapshot's, if only that goes for good. */
};

/* The same for the question whether this node may stop. Returns the exit status of `can-stop`. */
enum status cluster_judge_stop(const struct cluster_facts *facts, const struct cluster_input *input,
                               const struct stop_request *request, struct report *out);

/* And for whether it is back: STATUS_OK once it serves and has caught up. */
enum status cluster_judge_return(const struct cluster_facts *facts, const struct cluster_input *input,
                                 struct report *out);

/* Worst first. */
enum fleet_state { FLEET_CRITICAL, FLEET_SILENT, FLEET_UNKNOWN, FLEET_NO_AGENT, FLEET_WARNING, FLEET_MUTED, FLEET_OK };

struct fleet_node {
    int64_t node_id;
    enum fleet_state state;
    bool is_silent;
    const struct member_fact *member; /* Its latest report, or NULL. */
    const struct link_fact *broker;   /* NULL unless it is registered. */
};

struct fleet {
    ARRAY(struct fleet_node) nodes; /* Worst first. */
    enum status status;             /* The worst of what their agents report. */
};

void fleet_list(const struct cluster_facts *facts, int64_t now, struct fleet *out);

/* What only the fleet as a whole shows: silent and absent agents, and directory ids that two nodes have. */
void fleet_judge(const struct cluster_facts *facts, int64_t now, struct report *out);
