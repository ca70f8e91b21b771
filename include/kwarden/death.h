/* Why the broker's last run ended: the facts of its log, of its unit and of the kernel, and the rule that joins them.
 */
#pragma once

#include <kwarden/broker_log.h>
#include <kwarden/report.h>

#define QUOTE_SIZE 320
#define MAX_CLUES 12

/* Of each log. A shutdown after a fatal error writes a few lines for each partition. */
#define DEATH_LOG_BYTES ((size_t)16 << 20)

/* In the order of how much they tell. */
enum log_end {
    LOG_END_NONE,     /* The log has nothing of the run. */
    LOG_END_ABRUPT,   /* It just ends. */
    LOG_END_STOPPING, /* Kafka was told to stop, and did not get to the end of that. */
    LOG_END_STOPPED,
    LOG_END_FATAL,
};

/* How far a line of the log goes to show a cause. */
enum clue_weight {
    CLUE_SURE,         /* It names a fault that a check of the host would find too, while that lasts. */
    CLUE_BEYOND_CHECK, /* It names one that no such check can see. */
    CLUE_VAGUE,        /* Whatever a check finds says more. */
    CLUE_HINT,         /* It counts only if a check has the same finding. */
};

struct clue {
    enum finding_id id;
    enum clue_weight weight;
    char line[QUOTE_SIZE];
};

/* All its lines are quoted, so they have no password and no part of a record. One that there is not is empty. */
struct log_ending {
    enum log_end end;
    bool is_quiet;     /* Kafka logs only warnings and errors, so neither a start nor a stop shows. */
    bool has_no_entry; /* No line has a level, or is known as the JVM's. */
    bool is_past;      /* The run that is under way has got as far as serving. */
    int64_t ended_ms;  /* Since 1970. */
    size_t clue_count;
    struct clue clues[MAX_CLUES]; /* The best first. */
    char fatal[QUOTE_SIZE];       /* The error with which the end began. */
    char deepest[QUOTE_SIZE];     /* Its innermost exception. */
    char last[QUOTE_SIZE];
};

/* Since 1970. Each is 0 if it is not known. */
struct log_times {
    int64_t written_ms;
    int64_t begun_ms; /* When the run in question began. */
    int64_t next_ms;  /* When the one after it began, which is still under way. */
    bool may_be_copy; /* Then `written_ms` may be when it was copied. */
};

/* Reads how the last run in a log has ended. It rewrites the text. No I/O and no clock. */
void log_ending_read(struct buffer *text, struct log_times times, struct log_ending *out);

enum oom_killer {
    OOM_NONE,
    OOM_OF_HOST,
    OOM_OF_CGROUP,
};

struct death_fact {
    bool is_running; /* Then the rest is about the run before this one. */
    bool is_ending;  /* Its unit is stopping it right now. */
    struct unit_run run;
    enum oom_killer oom;
    bool oom_is_guess; /* The victim was some Java of the broker's user. */
    bool is_before_boot;
    char origin[PATH_MAX]; /* Of `log`, or the likeliest place if there is none. May be empty. */
    int log_error;
    struct log_ending log;
};

struct death_facts {
    struct job_result job;
    struct death_fact death;
};

extern const struct fact_table death_table;

/* In a worker that has not become the broker's user. */
void probe_death(const struct broker_log_job *job, struct fact_sink *sink);

struct death_input {
    const struct death_fact *fact;
    const struct report *check; /* Of the node as it is now. */
    const char *subject;        /* The unit, or else the config. */
    bool wants_past;            /* The end of the run before is of interest even if this one has come to serve. */
};

enum death_verdict {
    DEATH_UNSEEN,      /* Nothing tells of a run. */
    DEATH_STOPPED,     /* It was asked to stop, and did. */
    DEATH_UNEXPLAINED, /* From here on, there is a finding. */
    DEATH_EXPLAINED,
};

/* Adds one finding, which has the id of the cause, or else sets `reason`, which may be NULL. No I/O and no clock. */
enum death_verdict death_judge(const struct death_input *input, struct report *out, const char **reason);

/* Whether the cluster can tell more of that finding. */
bool death_concerns_cluster(const struct finding *finding);

/* Adds to that finding what the cluster's rules have found. `holder` is the address of a live broker with this id. */
void death_refine(struct finding *finding, const struct report *cluster, const char *holder, struct report *report);

/* Marks the finding that the input's check, `report`, has of the cause, and returns true. Or else adds broker.died. */
bool death_note(const struct death_input *input, struct report *report);
