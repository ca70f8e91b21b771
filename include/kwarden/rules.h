/* From a snapshot to a report. The rules do no I/O and read no clock. */
#pragma once

#include <kwarden/report.h>
#include <kwarden/snapshot.h>

/* Free space is low when it is under both the share and its cap, or under the amount. */
struct threshold {
    double percent;
    uint64_t bytes; /* The cap. */
    uint64_t amount;
};

struct thresholds {
    struct threshold space_warning, space_critical;
    double inodes_warning_percent, inodes_critical_percent;
    uint64_t full_warning_ms, full_critical_ms; /* Of the time until bytes or inodes run out. */
    struct threshold ballast;                   /* Its size: the lesser of the share and the cap, or the amount. */
};

/* What the daemon knows beyond the snapshot. */
struct watch_input {
    const struct report *previous; /* Its latest report. A finding of that one takes more to clear than to raise. */
    const struct report *earlier;  /* So does one that an earlier run has left. May be NULL. */
    bool wants_pins;
    unsigned crashes, crash_window_seconds; /* How often the broker has ended, if that amounts to a loop. */
};

struct rules_input {
    const char *config_path, *state_dir;

    /* Shell words, each after a blank, that make a remedy's kwarden find the same state and node. May be NULL. */
    const char *state_options, *node_options;
    struct kafka_version version; /* If it is unknown, the jar's is used. */
    bool has_named_home;          /* The jar in it is then used in any case. */
    int64_t now_s;                /* Since 1970. */
    struct thresholds thresholds;
    const enum finding_policy *policies; /* One for each finding id. */

    bool before_start;         /* The broker is about to start here, so whoever holds its locks is in its way. */
    uint64_t open_files_limit; /* The broker's hard limit, or 0. */
    bool may_raise_limit;      /* Its start script runs as root. */
    bool plans_cures;          /* If not, one action is enough for a finding, to give it its command. */
    bool marked_files_stay;    /* `fix` has deleted those that it may, so what is left gives no room. */
    struct stop_fact stop;

    /* On a running broker, a conflict counts only if this earlier report's snapshot showed it too. */
    const struct report *first_check;

    const struct watch_input *watch; /* NULL outside the daemon. */
};

void rules_judge(const struct snapshot *snapshot, const struct rules_input *input, struct report *out);
