/* Whether the broker serves: its probe, which only a worker calls, and the rule that gives the report its state. */
#pragma once

#include <kwarden/life.h>
#include <kwarden/report.h>
#include <kwarden/snapshot.h>

#include <netinet/in.h>

enum listener_answer {
    LISTENER_NOT_ASKED, /* Its port is not known or cannot be reached, or its process is suspended. */
    LISTENER_CLOSED,
    LISTENER_SILENT,
    LISTENER_ANSWERS,
    LISTENER_HANGS_UP,     /* As Kafka does to an address that has too many connections. */
    LISTENER_OUT_OF_REACH, /* It listens, in another network namespace. */
};

static inline bool listener_serves(enum listener_answer answer)
{
    return answer >= LISTENER_ANSWERS;
}

struct listener_fact {
    enum listener_answer answer;
    int32_t port;
    bool may_speak_tls;
    struct sockaddr_in6 address; /* Of either family, which is 0 if nothing listens. */
};

enum suspension { SUSPENDED_NOT, SUSPENDED_BY_SIGNAL, SUSPENDED_BY_DEBUGGER, SUSPENDED_BY_FREEZER };

/* What the host shows of the broker's process. What could not be read is 0. */
struct symptoms {
    bool are_known; /* /proc shows the process to this user. */
    bool has_ended, is_shutting_down;
    enum suspension suspension;
    uint64_t age_s;

    /* Only for a broker that keeps silent. */
    uint32_t stuck_threads;
    char stuck_file[PATH_MAX];   /* That one of them is using. */
    uint32_t collecting_percent; /* Of its processor time. */
    uint32_t memory_wait_percent;
    uint64_t swapped_bytes;
    uint64_t open_files, open_files_limit;
};

struct broker_fact {
    bool had_lock;        /* As far as the snapshot knew. */
    int32_t pid;          /* Of the lock's holder, or else of the process that runs Kafka with this config. May be 0. */
    bool config_is_newer; /* Than the process. Looked at only if the listener is closed. */
    struct listener_fact listener;
    struct symptoms symptoms;
    struct unit_state unit; /* Not asked for while one and the same process answers. */
};

struct broker_facts {
    struct job_result job;
    struct broker_fact latest;
};

extern const struct fact_table broker_table;

struct broker_job {
    const struct snapshot *snapshot;
    const char *config_path;
    const char *unit;                  /* Or NULL. */
    const struct broker_fact *earlier; /* All zeros if there is none. */
    uint64_t timeout_ms;               /* For the answer. No step takes longer than two of these. */
};

/* It connects only to an address on which the kernel shows a listener, so it never leaves the host. */
void probe_broker(const struct broker_job *job, struct fact_sink *sink);

/* Whether the fact is about the process that the snapshot shows. */
bool broker_fact_is_current(const struct broker_fact *fact, const struct snapshot *snapshot);

/* What the daemon carries from one report to the next. All zeros has seen nothing yet. */
struct broker_memory {
    enum broker_state state;
    int32_t pid;
    bool has_served; /* That process has. */

    /* By the uptime. An outage that began before the boot has a negative time. */
    int64_t looked_s, down_since_s;
    int64_t recovered_s; /* How long that process has been recovering. */

    int64_t planned_until; /* Since 1970: when the time for the latest clean restart is over, or 0. */
};

struct broker_input {
    const struct snapshot *snapshot;
    const char *subject;
    int64_t timeout_s, grace_s;
    int64_t uptime_s, now_s;
    struct broker_memory *memory;  /* NULL outside the daemon, where a broker may well be stopped. */
    const struct finding *earlier; /* The broker.not_serving that stood when the daemon's earlier run ended, or NULL. */
};

/* Sets the report's state, and adds the findings about it. The node's rules must have run. */
void broker_judge(const struct broker_fact *fact, const struct broker_input *input, struct report *report);

/* After that, in the daemon, for a broker that does not serve: whether the time for a restart is over. */
bool broker_is_overdue(const struct broker_input *input);
