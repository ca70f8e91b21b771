/* Restarts Connect's failed tasks, one at a time, and keeps the count across the daemon's own restarts. */
#pragma once

#include "config/settings.h"
#include "worker/job.h"

/* It must not move. */
struct restarter {
    struct restart_history history;
    const struct connect_settings *settings;
    uint64_t facts_ms; /* Of the facts that it was last given. */
    bool has_new_facts, may_restart;

    const char *state_dir;
    struct job file_job;
    bool has_tried; /* To read the file. Restarts wait for that, but not for its success. */
    bool is_loaded; /* Until then the file is not written, since it may hold counts that the history lacks. */
    bool wants_read;
    char file_problem[sizeof(((struct result_fact *)NULL)->problem)];

    /* The restart that is under way. */
    struct job job;
    char connector[CONNECTOR_NAME_SIZE];
    struct trouble_fact trouble;
    uint32_t number;
};

void restarter_init(struct restarter *restarter, const char *state_dir);
void restarter_done(struct restarter *restarter);

/* Starts whatever is due. `facts_ms` is when the facts were collected, and tells new ones. */
void restarter_step(struct restarter *restarter, const struct connect_settings *settings,
                    const struct connect_facts *facts, uint64_t facts_ms);

void restarter_judge(const struct restarter *restarter, struct report *report);
