/* Findings, and the catalogue that describes them. */
#pragma once

#include <kwarden/node_config.h>

enum finding_id {
#define FINDING(name, ...) FINDING_##name,
#include <kwarden/findings.def>
#undef FINDING
    FINDING_COUNT,
};

enum severity {
    SEVERITY_INFO,
    SEVERITY_WARNING,
    SEVERITY_CRITICAL,
};

/* In the order in which one hides another in a report. */
enum outcome {
    OUTCOME_NONE, /* For a finding that does not bear on this node's start. */
    OUTCOME_STARTS,
    OUTCOME_DEGRADED,
    OUTCOME_UNKNOWN,
    OUTCOME_UNSAFE,
    OUTCOME_FAILS,
};

#define OUTCOME_BIT(outcome) (1U << (outcome))

/* What [findings] in kwarden.conf says of one id. */
enum finding_policy {
    POLICY_DEFAULT,
    POLICY_OFF,
    POLICY_ALLOW,
    POLICY_BLOCK,
};

struct catalogue_entry {
    const char *id;
    enum severity severity;
    const char *summary, *meaning, *action, *avoid;
};

const struct catalogue_entry *catalogue_entry(enum finding_id id);
bool catalogue_find(const char *id, enum finding_id *out);
const char *catalogue_nearest(const char *id);

/* What could be seen. A finding that is absent has cleared only if everything that it rests on was seen. */
enum sight {
    SEES_CONFIG = 1 << 0,
    SEES_PINS = 1 << 1,
    SEES_PLACE = 1 << 2,   /* Whether the dir is there, and on which mount. */
    SEES_SURFACE = 1 << 3, /* Its filesystem, its lock, its identity and its entries. */
    SEES_FILES = 1 << 4,
    SEES_LINKS = 1 << 5,   /* The way to each of the cluster's addresses. */
    SEES_CLUSTER = 1 << 6, /* Its topics. */
    SEES_CONNECT = 1 << 7, /* The connectors. */
    SEES_SINKS = 1 << 8,   /* Their offsets. */
    SEES_HDFS = 1 << 9,
};

unsigned finding_rests_on(enum finding_id id);

/* Whether it is about the cluster or Connect, which every node sees alike. The id need not be in this release's
 * catalogue. */
bool finding_id_is_shared(const char *id);

const char *severity_name(enum severity severity);
const char *outcome_name(enum outcome outcome);

/* Where in a file `verify` has found damage. */
struct log_place {
    bool is_known;
    int64_t byte;
    bool has_offsets;
    int64_t last_good_offset; /* -1 if the log's very first batch is bad. */
    int64_t log_end_offset;   /* After the next start, or -1 if that is not known. */
};

/* Its strings belong to the report's pool. They hold outside text as it was found, so each output escapes them. */
/* How a remedy starts that must not be followed beside a running broker. */
#define STOP_THE_BROKER "Stop the broker"

struct finding {
    enum finding_id id;
    enum severity severity;
    enum outcome effect;
    const char *subject, *message, *remedy;
    /* One line for a root shell that carries the remedy out, or NULL. It follows no link that another user can plant.
     */
    const char *command;
    const char *kafka_says; /* Words from the error with which Kafka stops, or NULL. */

    struct log_place place;
    int64_t since; /* When the daemon first saw it, or 0. */
    bool is_note;  /* It is about kwarden's own doing, and no rule made it. */
    bool is_held;  /* The daemon does not see it now, and has reason not to clear it. */

    ARRAY(const char *) paths; /* The log dirs that it concerns. */
    bool dirs[MAX_DIRS];       /* The same, by their place in the config. */
    bool before_load;          /* The dir is offline before Kafka loads it. */
    bool takes_offline;        /* It is unsafe only for what some releases do once it has taken its dir offline. */
    bool needs_stop;           /* Its remedy changes files or mounts, which is safe only while the broker is stopped. */
    bool may_pass;             /* Kafka may get past it by itself, so it never makes a start fail for certain. */
};
