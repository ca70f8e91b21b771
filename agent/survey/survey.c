#include "survey/survey.h"
#include "host/user.h"
#include "survey/tasks.h"

#include <kwarden/clock.h>
#include <kwarden/repair.h>

#include <sys/param.h>

/* More threads than cores help a cold disk, whose queue they keep filled, and do not slow a warm one. */
#define MOST_THREADS 8
#define MOST_THREADS_IN_ALL 64

unsigned survey_threads_for_each_dir(size_t dir_count)
{
    return MAX(1, MIN(MOST_THREADS, MOST_THREADS_IN_ALL / (unsigned)dir_count));
}

void survey_begin(struct survey *survey, const struct target *target, uint64_t stall_ms, uint64_t total_ms)
{
    survey->target = target;
    survey->stall_ms = stall_ms;
    survey->reading_ends_ms = 0;
    crew_init(&survey->crew, total_ms);
}

void survey_end(struct survey *survey)
{
    crew_done(&survey->crew);
}

static uint64_t patience_with(const struct survey *survey, const struct task *task)
{
    return task->stall_ms ? MIN(task->stall_ms, survey->stall_ms) : survey->stall_ms;
}

static void start(struct survey *survey, struct task task)
{
    task.stall_ms = patience_with(survey, &task);
    crew_start(&survey->crew, &task);
}

void survey_start_in(struct survey *survey, struct slot *slot, struct task task)
{
    task.stall_ms = patience_with(survey, &task);
    slot_start(slot, &survey->crew, &task);
}

void survey_join_patrol(struct survey *survey, struct slot *slot, struct task task)
{
    task.stall_ms = patience_with(survey, &task);
    slot_join_patrol(slot, &survey->crew, &task);
}

void survey_run(struct survey *survey, struct task task)
{
    start(survey, task);
    crew_wait(&survey->crew);
}

void survey_run_alone(struct task task, uint64_t stall_ms)
{
    cleanup(survey_end) struct survey survey;
    survey_begin(&survey, NULL, stall_ms, 0);
    survey_run(&survey, task);
}

void survey_run_patiently(struct survey *survey, struct task task)
{
    crew_start(&survey->crew, &task);
    crew_wait(&survey->crew);
}

void survey_user(struct survey *survey, struct user_facts *out)
{
    if (user_needs_probe(survey->target))
        survey_run(survey, task_for_user(survey->target, out));
    user_settle(survey->target, out);
}

void survey_pins(struct survey *survey, struct pin_facts *out)
{
    survey_run(survey, task_for_pins(survey->target, out));
}

void survey_lone_dir(struct survey *survey, const struct user_fact *user, const char *path, struct dir_facts *out)
{
    struct dir_argument argument = {user, {.path = path, .holds_partitions = true, .threads = MOST_THREADS}};
    survey_run(survey, task_for_dir(&argument, out));
}

/* The other half is for the metadata log, and for saving what recovery would cut. */
static uint64_t read_until_ms(const struct survey *survey)
{
    uint64_t now = clock_now_ms();
    return survey->reading_ends_ms > now ? now + (survey->reading_ends_ms - now) / 2 : survey->reading_ends_ms;
}

static void start_dirs(struct survey *survey, struct snapshot *snapshot, size_t first, size_t count)
{
    const struct node_config *node = &snapshot->node;
    for (size_t i = first; i < first + count; i++) {
        const struct log_dir *dir = &node->dirs[i];
        struct dir_job job = {.path = dir->path,
                              .holds_partitions = i >= node->dir_count || node_loads_dir(node, dir),
                              .holds_metadata = dir->is_metadata,
                              .threads = survey_threads_for_each_dir(count),
                              .read_until_ms = read_until_ms(survey)};
        start(survey, task_for_dir(&(struct dir_argument){&snapshot->user.user, job}, &snapshot->dirs[i]));
    }
}

static void survey_storage(struct survey *survey, struct snapshot *snapshot)
{
    start_dirs(survey, snapshot, 0, snapshot->node.dir_count);
    start(survey, task_for_pins(survey->target, &snapshot->pins));
    start(survey, task_for_host(snapshot, &snapshot->host));
    survey_run(survey, task_for_kernel(&snapshot->kernel));

    snapshot_add_dropped_dirs(snapshot);
    start_dirs(survey, snapshot, snapshot->node.dir_count, snapshot->former_count);
    if (snapshot_wants_standings(snapshot))
        start(survey, task_for_standings(snapshot, &snapshot->standings));
    crew_wait(&survey->crew);
}

static void read_history(struct survey *survey, struct snapshot *snapshot, int32_t node_id)
{
    if (snapshot->history.run.state == RUN_NOT_STARTED)
        survey_run(survey, task_for_history(&(struct history_argument){snapshot, node_id}, &snapshot->history));
}

void survey_config(struct survey *survey, struct snapshot *out)
{
    survey_user(survey, &out->user);
    survey_run(survey, task_for_config(&(struct config_argument){survey->target, &out->user.user}, &out->config));
    snapshot_resolve(out, survey->target->config.working_dir);
}

void survey_node(struct survey *survey, struct snapshot *out)
{
    survey_config(survey, out);
    if (out->node.dir_count > 0)
        survey_storage(survey, out);
    for (size_t i = 0; i < out->node.dir_count; i++)
        if (snapshot_voter_id_changed(out, i) && out->dirs[i].run.state == RUN_DONE)
            read_history(survey, out, out->dirs[i].meta.meta.node_id);
}

void survey_history(struct survey *survey, struct snapshot *snapshot)
{
    int32_t node_id;
    if (repair_wants_history(snapshot, &node_id))
        read_history(survey, snapshot, node_id);
}
