/*
 * Finds the broker's own log, and reads its end. Only a worker calls this. The text is as Kafka wrote it, so it may
 * hold passwords, parts of records and terminal escapes.
 */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/jvm.h>

struct broker_log_job {
    struct jvm_job java;          /* Its command tells where the logging config is. */
    const struct user_fact *user; /* The broker's. */
    size_t max_bytes;             /* For each log. */

    /* Each of these may be NULL. */
    const char *only;       /* A file that the caller has named. No other log is then read. */
    const char *server_log; /* Takes the place of the file that the logging config names. */
    const char *unit;       /* Without its suffix. */
    const char *output;     /* The file to which the unit's command redirects Kafka's output. */
    const char *skipped;    /* The invocation id of a run of the unit that is to be passed over. */
    int32_t pid;            /* The unit's last main process, or 0. */
};

/* How systemd's own lines begin, as journalctl has them. */
#define SYSTEMDS_LINE "systemd[1]: "

enum broker_log_kind {
    BROKER_LOG_JOURNAL, /* Of the unit's latest run, with systemd's own lines. */
    BROKER_LOG_SERVER,  /* server.log, after the end of the files that it was last rotated to. */
    BROKER_LOG_CONSOLE, /* Kafka's stdout and stderr: the redirection, or the kafkaServer.out of -daemon. */
    BROKER_LOG_CRASH,   /* The summary at the top of the newest hs_err file. */
    BROKER_LOG_KINDS,
};

struct broker_log {
    char origin[PATH_MAX]; /* A path, or words for the journal. Empty if there is no place to look. */
    int error;             /* An errno, or 0. */
    int64_t written_ms;    /* Since 1970. */
    struct buffer text;    /* It begins with a whole line, and may have NULs. */
};

/* How one run of a unit went, in systemd's words. */
struct unit_run {
    bool is_known;
    char result[32];
    bool was_refused;    /* By one of its ExecStartPre= commands. */
    bool never_got_up;   /* The time-out in `result` was that of the start. */
    bool has_exited;     /* Its main process has, with `status`. */
    bool was_killed;     /* And `status` is a signal. */
    bool is_before_boot; /* The host has booted since. */
    int32_t status, pid;
    int64_t begun_ms, ended_ms; /* Since 1970, or 0. */
    char gate_finding[64];      /* The id for which the gate blocked it. */
};

struct broker_logs {
    struct broker_log all[BROKER_LOG_KINDS];
    struct unit_run run; /* What the journal says of the run that its text is of. */
};

/* The first sets up `out`, and reads as this process's user. The second becomes the broker's for good. */
void broker_logs_read_journal(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out);
void broker_logs_read_files(const struct broker_log_job *job, struct fact_sink *sink, struct broker_logs *out);

/* The one that shows most of what Kafka did last, or NULL if none has any text. */
const struct broker_log *broker_logs_best(const struct broker_logs *logs);

void broker_logs_done(struct broker_logs *logs);
