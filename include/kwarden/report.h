/* The report: what the rules make of one snapshot, and what every output is given. */
#pragma once

#include <kwarden/facts.h>
#include <kwarden/features.h>
#include <kwarden/finding.h>
#include <kwarden/pin.h>
#include <kwarden/recovery.h>

#include <time.h>

#define REPORT_SCHEMA 1
#define NOT_KNOWN (-1)

/* The values are the exit codes of monitoring plugins. */
enum status {
    STATUS_OK,
    STATUS_WARNING,
    STATUS_CRITICAL,
    STATUS_UNKNOWN,
};

/* A string that is not known is NULL, and a number is NOT_KNOWN. */
struct report_dir {
    const char *path, *directory_id, *mount, *fs_type, *shutdown;
    bool is_metadata, read_only, is_configured;
    int64_t free_bytes, total_bytes, free_inodes, total_inodes, partitions, segments, recovery_bytes;
    int64_t write_latency_us, full_in_seconds, inodes_full_in_seconds;
    int64_t recovery_seconds; /* The forecast for recovery_bytes. */
    struct recovery_progress recovery;
    int64_t muted_until; /* 0 if it is not muted. */
    unsigned known;      /* Which of SECTION_MOUNT, SECTION_DIR and SECTION_FILES. */
};

/* A gauge for Prometheus. Its name follows "kwarden_", and is permanent. */
struct metric {
    const char *name, *help;
    const char *label; /* What tells its samples apart, or NULL if it has only one. */
};

struct sample {
    const struct metric *metric;
    const char *label_value;
    double value; /* NAN while it is not known. */
};

/* Something that a running broker may have been in the middle of. One finding may stand for many. */
struct suspect {
    uint64_t digest;
    bool needs_scan;  /* A quick probe does not settle it. */
    bool awaits_sync; /* The broker syncs a disk in the middle of it, which may take as long as any I/O. */
};

/* Sound records that recovery will cut, and that the gate is to save first. */
struct rescue {
    size_t dir, example; /* Places in the snapshot. */
};

/* How much of what decides the next start was checked. */
enum coverage {
    COVERAGE_NONE,    /* The report says nothing of the next start, or an older kwarden made it. */
    COVERAGE_STORAGE, /* And what kwarden's own rules know of the config. */
    COVERAGE_PARTIAL, /* Kafka was asked, and some of it cannot be told without starting it. */
    COVERAGE_ALL,
};

/* NULL for COVERAGE_NONE. */
const char *coverage_name(enum coverage coverage);

/* NULL for RECOVERY_NONE. */
const char *recovery_state_name(enum recovery_state state);

enum broker_state {
    BROKER_NOT_KNOWN, /* The report is not about a node, or it could not be told. */
    BROKER_STOPPED,
    BROKER_STARTING,
    BROKER_RECOVERING,
    BROKER_SERVING,
    BROKER_UNRESPONSIVE,
    BROKER_STOPPING,
    BROKER_STATE_COUNT,
};

/* NULL for BROKER_NOT_KNOWN, which any other name than these gives. */
const char *broker_state_name(enum broker_state state);
enum broker_state broker_state_named(const char *name);

/* The remedy of broker.not_serving. */
const char *broker_state_advice(enum broker_state state, bool is_overdue);

struct report {
    time_t time;
    const char *host, *role, *cluster_id;
    const char *running_version, *installed_version;
    const char *kafka_version;    /* The running one, or else the installed one. */
    struct upgrade_levels levels; /* Only from the daemon of a running KRaft node. */
    enum coverage coverage;
    const char *unchecked; /* For COVERAGE_STORAGE, why the rest was not. For COVERAGE_PARTIAL, what was not. */
    int64_t node_id;
    bool broker_running; /* It holds the lock of a log dir. */
    bool is_recovering;  /* And is recovering the logs of one. */
    enum broker_state broker_state;
    const char *state_reason; /* How that is known, in one or more sentences. May be NULL. */
    int64_t muted_until;      /* Of the whole node, or 0. Until then every finding is only info. */
    bool has_no_node;         /* Its outcome is then OUTCOME_NONE. */
    enum status status;
    enum outcome outcome;
    unsigned known; /* The sections that were read. Each dir has its own as well. */
    ARRAY(struct suspect) suspects;
    ARRAY(struct report_dir) dirs;
    ARRAY(struct finding *) findings;
    ARRAY(struct sample) samples;
    ARRAY(struct pin) pins;       /* Of the dirs that are healthy. They are in no output. */
    bool has_proposed_pins;       /* The daemon has asked for them. There may be none. */
    ARRAY(const char *) accepted; /* Pinned paths that were wiped, as the settings expect. */
    ARRAY(struct rescue) rescues;
    struct pool pool;
};

/* Adds a finding with the catalogue's severity and remedy, which the caller may then change. */
#define report_add(...) report_add_by(__func__, __VA_ARGS__)
PRINTF_LIKE(6)
struct finding *report_add_by(const char *rule, struct report *report, enum finding_id id, enum outcome effect,
                              const char *subject, const char *format, ...);

/* The finding that stands for a job which did not get to its end. */
struct job_failure {
    enum finding_id id; /* FINDING_PROBE_FAILED becomes FINDING_PROBE_TIMEOUT if it only ran out of time. */
    enum outcome effect;
    const char *subject;
};

/* Adds that finding, unless the report has it already. */
void report_add_failure(struct report *report, const struct job_result *job, struct job_failure failure);

/* `metric` must outlast the report. */
void report_add_sample(struct report *report, const struct metric *metric, const char *label_value, double value);

/* Adds a finding of another report. */
struct finding *report_add_copy(struct report *report, const struct finding *finding);

/* Gives a finding of this report the cause and the lines of the log that another has. */
void report_copy_evidence(struct report *report, const struct finding *from, struct finding *to);

struct finding *report_find(const struct report *report, enum finding_id id, const char *subject);
bool report_has(const struct report *report, enum finding_id id);
void report_remove(struct report *report, size_t index);

const struct report_dir *report_find_dir(const struct report *report, const char *path);

/* Whether all is known here that a finding of an earlier report depends on. */
bool report_could_show(const struct report *report, const struct finding *finding);

/* The effects of all findings, as OUTCOME_BITs. */
unsigned report_effects(const struct report *report);

/* Sorts the findings, worst first, and works out the outcome and the status. */
void report_conclude(struct report *report);

/* The same for a report that says nothing of the next start. Unless it is critical, one that missed some is unknown. */
void report_conclude_apart(struct report *report, const enum finding_policy *policies, bool saw_all);

void report_drop_hidden(struct report *report, const enum finding_policy *policies);

/* The worst finding for which the gate refuses the start, or NULL. `block` is a set of OUTCOME_BITs. */
const struct finding *report_blocker(const struct report *report, unsigned block, const enum finding_policy *policies);

/* Critical is worse than unknown, and that than a warning. */
enum status status_worse(enum status a, enum status b);
const char *status_name(enum status status);
void report_done(struct report *report);
