/* What systemd says of a broker's unit. It crosses the pipe as one fact. */
#pragma once

#include <kwarden/node_facts.h>

#define UNIT_SUFFIX ".service"
#define UNIT_NAME_SIZE 256

/* Each of the lists is strings one after another, and then an empty one. */
struct unit_launch {
    char properties[PATH_MAX]; /* Empty if the command does not tell. */
    char working_dir[PATH_MAX];
    char libs[PATH_MAX];
    char script[PATH_MAX];
    char output[PATH_MAX];
    char jvm[32768]; /* A list: java and its options, if no script builds them. It may hold secrets. */
    char doubt[120]; /* Why the broker may get other variables or files than these, or empty. */
    char user[64], group[64];
    char groups[1024];       /* A list. */
    char overrides[32768];   /* A list. Like the next, it may hold secrets, and is in no output. */
    char environment[65536]; /* A list. */
    uint64_t open_files;     /* 0 if the command may set another limit. */
    bool switches_user;      /* The command does, so `user` is not the unit's User=. */
    bool formats;            /* Before it starts the node. */
    bool prepares;           /* It runs other programs before that. */
};

struct unit_sandbox {
    bool is_confined, hides_files, has_own_root, has_dynamic_user, bars_unix_sockets, bars_shell, refuses_leftovers;
};

/* How the drop-in's command begins. The seconds follow. */
#define GATE_KILLER "/usr/bin/timeout -s KILL "

/* The MESSAGE_ID with which the gate tells the journal that it has blocked a start. */
#define MESSAGE_GATE_BLOCKED "d5a03b79c4e1468f82f6195ce7b04a3d"

/* What systemd does after a blocked start. It gives up at more than `burst` starts within `interval_ms`. */
struct unit_retry {
    uint32_t burst; /* 0 if it has no such limit, or does not try again at all. */
    uint64_t interval_ms, delay_ms;
    bool is_retry;         /* The start that is under way is one. */
    uint64_t began_ms;     /* That start, by clock_now_ms(). */
    uint64_t gate_kill_ms; /* After this the drop-in kills the gate, and lets the start through. 0 if it has none. */
};

struct unit {
    char name[UNIT_NAME_SIZE]; /* Without its suffix, and not an alias. */
    bool is_own;               /* kwarden runs in it. */
    uint64_t start_timeout_ms; /* 0 for none. */
    struct unit_launch launch;
    struct unit_retry retry;
    struct stop_fact stop;

    /* Only `setup` needs the rest. */
    struct unit_sandbox sandbox;
    bool formats_before, gate_is_last; /* Of its ExecStartPre= lines. */
    char environment_files[PATH_MAX];  /* A list. */
    char live_options[PATH_MAX];       /* Shell words that describe the running broker, if the command does not tell. */
};

struct unit_facts {
    struct job_result job; /* job_problem() says whether it was read. */
    struct unit unit;
};

extern const struct fact_table unit_table;

/* In a worker. */
void unit_probe(const char *name, struct fact_sink *sink);

/* In a worker: sends as text a list of the units that start a Kafka node. Idle ones count only if none is in use. */
void unit_search(struct fact_sink *sink);

/* From the Result of a service. */
enum killer killer_of_result(const char *result);

/* Returns the name without its suffix, or NULL if no service can have it. */
const char *unit_name_parse(struct pool *pool, const char *text);
