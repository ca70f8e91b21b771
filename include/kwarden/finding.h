/* Findings, and the catalogue that describes them. */
#pragma once

#include <kwarden/action.h>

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

enum section_number {
#define SECTION(name) SECTION_NUMBER_##name,
#include <kwarden/findings.def>
#undef SECTION
};

/* The parts of what kwarden can know, as bits. findings.def lists them. */
enum section {
    NO_SECTION = 0,
#define SECTION(name) SECTION_##name = 1 << SECTION_NUMBER_##name,
#include <kwarden/findings.def>
#undef SECTION
    SECTIONS_OF_DIR = SECTION_CONFIG | SECTION_MOUNT | SECTION_DIR,
    SECTIONS_OF_SCAN = SECTIONS_OF_DIR | SECTION_FILES,
};

/* What a finding is about. */
enum finding_area {
    AREA_NODE,
    AREA_MEMBERSHIP, /* This node's place in the cluster. */
    AREA_CLUSTER,
    AREA_WORKER, /* The Connect worker that this host watches. */
    AREA_CONNECT,
};

struct catalogue_entry {
    const char *id;
    enum severity severity;
    enum finding_area area;
    unsigned depends_on; /* The daemon clears the finding only while all these sections are known. */
    const char *summary, *meaning, *action, *avoid;

    /* Optional. */
    bool is_measured;            /* It comes from a number that moves, and may cross its threshold again and again. */
    bool takes_time;             /* The daemon raises it only after it has watched for a while. */
    bool tells_of_outage;        /* It comes with this node's being down, and is no cause of its own. */
    const char *kafka_errors[8]; /* What Kafka or its clients say in this case, for `explain` to find it by. */
};

const struct catalogue_entry *catalogue_entry(enum finding_id id);
bool catalogue_find(const char *id, enum finding_id *out);
const char *catalogue_nearest(const char *id);

/* Whether the text is a part of the id, or is, holds or is a part of one of Kafka's errors for it. */
bool catalogue_entry_matches(const struct catalogue_entry *entry, const char *search);

/* Whether every node reports it alike, because it is about the cluster or about Connect as a whole. */
bool finding_is_shared(enum finding_id id);

/* "cluster" for those, and else "node". */
const char *finding_scope(enum finding_id id);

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

/* Put in front of a remedy that must not be followed beside the broker that is running. */
#define STOP_THE_BROKER "Stop the broker first. "

/* Its strings belong to the report's pool. They hold outside text as it was found, so each output escapes them. */
struct finding {
    enum finding_id id;
    enum severity severity;
    enum outcome effect;
    const char *rule; /* The function that raised it, for --debug. */
    const char *subject, *message, *remedy;
    /* One line for a root shell that carries the remedy out, or NULL. It follows no link that another user can plant.
     */
    const char *command;
    const char *kafka_says; /* Words from the error with which Kafka stops, or NULL. */
    const char *correction; /* The line of server.properties as it should be, or NULL. */

    ARRAY(struct action) actions; /* That cure it. A copy of the finding has none. */
    bool is_partly_cured;         /* Some of what it stands for has no action. */

    /* The node whose being down or behind is all there is to it. Alerts are grouped by that. */
    bool has_cause_node;
    int32_t cause_node;

    /* Only for one that says why the broker died. */
    const struct catalogue_entry *cause; /* Its own entry, unless it is broker.died. NULL if that is not known. */
    ARRAY(const char *) evidence;        /* The lines that show it, without secrets. */
    const char *log;                     /* Where they are from. */

    struct log_place place;
    int64_t since; /* When the daemon first saw it, or 0. */
    bool is_held;  /* The daemon does not see it now, and has reason not to clear it. */

    ARRAY(const char *) paths; /* The log dirs that it concerns. */
    bool dirs[MAX_DIRS];       /* The same, by their place in the config. */
    bool before_load;          /* The dir is offline before Kafka loads it. */
    bool takes_offline;        /* It is unsafe only for what some releases do once it has taken its dir offline. */
    bool needs_stop;           /* Its remedy changes files or mounts, which is safe only while the broker is stopped. */
    bool has_error_count, has_kernel_errors; /* Its message already tells of these signs of a damaged filesystem. */
    bool may_pass; /* Kafka may get past it by itself, so it never makes a start fail for certain. */
};

/* Sets its cause_node, unless the id is negative, which means that it is not known. */
void finding_blame_node(struct finding *finding, int64_t node_id);
