/*
 * The tasks that fill a snapshot's sections. A worker gets a copy of the parent's memory, so an argument need only last
 * until the task is started. `stall_ms` is 0, unless the task is worth less patience than a disk.
 */
#pragma once

#include "host/target.h"
#include "survey/worker.h"

struct config_argument {
    const struct target *target;
    const struct user_fact *user;
};

struct dir_argument {
    const struct user_fact *user;
    struct dir_job job;
};

struct history_argument {
    const struct snapshot *snapshot;
    int32_t node_id;
};

struct task task_for_user(const struct target *target, struct user_facts *out);
struct task task_for_config(const struct config_argument *argument, struct config_facts *out);
struct task task_for_pins(const struct target *target, struct pin_facts *out);
struct task task_for_host(const struct snapshot *snapshot, struct host_facts *out);
struct task task_for_kernel(struct kernel_facts *out);
struct task task_for_history(const struct history_argument *argument, struct history_facts *out);
struct task task_for_standings(const struct snapshot *snapshot, struct standing_facts *out);
struct task task_for_dir(const struct dir_argument *argument, struct dir_facts *out);

/* For a task's `work`: probe_watched_dir() on a struct dir_argument. */
void work_on_watched_dir(const void *argument, struct fact_sink *sink);

/* In a worker: takes on the unit's variables and working directory, which the config's providers use. */
void enter_surroundings(const struct config_job *job);
