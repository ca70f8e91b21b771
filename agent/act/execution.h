/* What the executor is asked to do, and what came of it. */
#pragma once

#include <kwarden/action.h>
#include <kwarden/snapshot.h>

#include <sys/types.h>

struct action_result {
    uint32_t index;      /* Of the action. */
    char failure[2048];  /* Empty if it was done. */
    char kept[PATH_MAX]; /* Where the first thing that it has set aside or saved is now, or empty. */
    uint32_t kept_count;
    bool was_needless;
};

struct progress_fact {
    uint64_t done_bytes, total_bytes;
};

struct execution_facts {
    struct job_result job;
    ARRAY(struct action_result) results; /* An action that has none was not tried, or was cut short. */
    struct progress_fact progress;
    struct undone_fact {
        uint32_t steps, owners;
        int64_t since_ms; /* When the run before it ended, or 0. */
    } undone;
};

enum { FACT_ACTION_RESULT = FIRST_OWN_FACT, FACT_PROGRESS, FACT_UNDONE };

struct execution {
    const char *command; /* For the audit. */
    const struct user_facts *user;
    const struct snapshot *snapshot; /* The look that the actions come from. NULL for one file that they replace. */
    struct words dirs;               /* What an action's `dir` counts in. One that is NULL is left alone. */
    ARRAY(struct action) actions;

    bool is_journaled; /* If not, each action must be atomic, and none is begun unless all can be. */
    bool only_checks;  /* Nothing is locked or changed. */
    bool may_create_locks;
    const char *save_to;       /* A directory for what is saved of a segment, or NULL. */
    uint64_t bytes_per_second; /* Of a move, or 0. */
    uint64_t deadline_ms;      /* Or 0. */
    void (*on_progress)(const struct progress_fact *progress, void *context);
    void *context;

    uid_t caller;
    struct execution_facts facts;
};
