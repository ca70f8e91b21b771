/* Looking at a node through workers, all under one time limit. */
#pragma once

#include "host/target.h"
#include "survey/worker.h"

struct survey {
    struct crew crew;
    const struct target *target;
    uint64_t stall_ms; /* For one worker without progress. */

    /* By clock_now_ms(), or 0. A look reads what recovery will, for half of the time that is left until then. */
    uint64_t reading_ends_ms;
};

/* A `total_ms` of 0 is no limit. */
void survey_begin(struct survey *survey, const struct target *target, uint64_t stall_ms, uint64_t total_ms);
void survey_end(struct survey *survey);

/*
 * The user, the config, then the pins and all dirs at once, and last what those call for: the pinned dirs that have
 * left the config, and the metadata log. What went wrong is in the snapshot's runs.
 */
void survey_node(struct survey *survey, struct snapshot *out);

/* Only the user and the config. */
void survey_config(struct survey *survey, struct snapshot *out);

unsigned survey_threads_for_each_dir(size_t dir_count);

/* Adds what the metadata log says, if a repair could use it. */
void survey_history(struct survey *survey, struct snapshot *snapshot);

/* The parts, for commands that have no config. */
void survey_user(struct survey *survey, struct user_facts *out);
void survey_pins(struct survey *survey, struct pin_facts *out);
void survey_lone_dir(struct survey *survey, const struct user_fact *user, const char *path, struct dir_facts *out);

/* Runs one task to its end, with the survey's limits. */
void survey_run(struct survey *survey, struct task task);

/* The same without a survey, for a task that needs no target. */
void survey_run_alone(struct task task, uint64_t stall_ms);

/* Runs one with its own patience, for one that waits for a network and not for a disk. */
void survey_run_patiently(struct survey *survey, struct task task);

/* Starts one in a vacant slot, and leaves the waiting to whoever runs the loop. */
void survey_start_in(struct survey *survey, struct slot *slot, struct task task);
void survey_join_patrol(struct survey *survey, struct slot *slot, struct task task);
