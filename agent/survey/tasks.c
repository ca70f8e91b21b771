#include "survey/tasks.h"
#include "host/user.h"
#include "state/pins.h"

#include <kwarden/repair.h>

#include <unistd.h>

/* The journal gives only hints, so a slow one is not worth a late start. */
#define JOURNAL_STALL_MS 1500

static void work_on_user(const void *target, struct fact_sink *sink)
{
    user_probe(target, sink);
}

struct task task_for_user(const struct target *target, struct user_facts *out)
{
    return (struct task){work_on_user, target, user_facts_add, out, &out->run, 0};
}

void enter_surroundings(const struct config_job *job)
{
    if (job->environment && chdir(job->working_dir) == 0)
        environ = (char **)job->environment;
}

static void work_on_config(const void *argument, struct fact_sink *sink)
{
    const struct config_argument *config = argument;
    user_assume(config->user);
    enter_surroundings(&config->target->config);
    probe_config(&config->target->config, sink);
    if (!config->target->version.text[0])
        probe_jar(&config->target->config, sink);
}

struct task task_for_config(const struct config_argument *argument, struct config_facts *out)
{
    return (struct task){work_on_config, argument, config_facts_add, out, &out->run, 0};
}

static void work_on_pins(const void *state_dir, struct fact_sink *sink)
{
    pins_read(state_dir, sink);
}

struct task task_for_pins(const struct target *target, struct pin_facts *out)
{
    return (struct task){work_on_pins, target->state_dir, pin_facts_add, out, &out->run, 0};
}

static void work_on_host(const void *argument, struct fact_sink *sink)
{
    const struct snapshot *snapshot = argument;
    user_assume(&snapshot->user.user);
    probe_host(&snapshot->node.listeners, sink);
}

struct task task_for_host(const struct snapshot *snapshot, struct host_facts *out)
{
    return (struct task){work_on_host, snapshot, host_facts_add, out, &out->run, 0};
}

static void work_on_kernel(const void *argument, struct fact_sink *sink)
{
    (void)argument;
    probe_kernel(sink);
}

struct task task_for_kernel(struct kernel_facts *out)
{
    return (struct task){work_on_kernel, NULL, kernel_facts_add, out, &out->run, JOURNAL_STALL_MS};
}

static void work_on_history(const void *argument, struct fact_sink *sink)
{
    const struct history_argument *history = argument;
    user_assume(&history->snapshot->user.user);
    probe_history(history->snapshot, history->node_id, sink);
}

struct task task_for_history(const struct history_argument *argument, struct history_facts *out)
{
    return (struct task){work_on_history, argument, history_facts_add, out, &out->run, 0};
}

static void work_on_standings(const void *argument, struct fact_sink *sink)
{
    const struct snapshot *snapshot = argument;
    user_assume(&snapshot->user.user);
    probe_standings(snapshot, sink);
}

struct task task_for_standings(const struct snapshot *snapshot, struct standing_facts *out)
{
    return (struct task){work_on_standings, snapshot, standing_facts_add, out, &out->run, 0};
}

static void enter_dir(const struct dir_argument *dir, struct fact_sink *sink, struct place_fact *place)
{
    probe_place(dir->job.path, sink, place);
    user_assume(dir->user);
}

static void work_on_dir(const void *argument, struct fact_sink *sink)
{
    const struct dir_argument *dir = argument;
    struct place_fact place;
    enter_dir(dir, sink, &place);
    probe_dir(&dir->job, &place, sink);
}

void work_on_watched_dir(const void *argument, struct fact_sink *sink)
{
    const struct dir_argument *dir = argument;
    struct place_fact place;
    enter_dir(dir, sink, &place);
    probe_watched_dir(&dir->job, &place, sink);
}

struct task task_for_dir(const struct dir_argument *argument, struct dir_facts *out)
{
    return (struct task){work_on_dir, argument, dir_facts_add, out, &out->run, 0};
}
