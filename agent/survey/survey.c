#include "survey/survey.h"
#include "host/user.h"
#include "state/pins.h"

#include <kwarden/repair.h>

#include <sched.h>
#include <sys/param.h>

/* The journal gives only hints, so a slow one is not worth a late start. */
#define JOURNAL_STALL_MS 1500

/* More threads than cores still help a cold disk, whose queue they keep filled. */
#define LEAST_THREADS 2
#define MOST_THREADS 8
#define MOST_THREADS_IN_ALL 64

/* A worker gets a copy of the parent's memory, so its argument may live on the parent's stack. */
struct node_argument {
    const struct target *target;
    const struct snapshot *snapshot;
    int32_t node_id;
};

struct dir_argument {
    const struct user_fact *user;
    struct dir_job job;
};

static void work_on_user(const void *target, struct fact_sink *sink)
{
    user_probe(target, sink);
}

static void work_on_config(const void *argument, struct fact_sink *sink)
{
    const struct node_argument *node = argument;
    user_assume(&node->snapshot->user.user);
    probe_config(&node->target->config, sink);
    if (!node->target->version.text[0])
        probe_jar(&node->target->config, sink);
}

static void work_on_history(const void *argument, struct fact_sink *sink)
{
    const struct node_argument *node = argument;
    user_assume(&node->snapshot->user.user);
    probe_history(node->snapshot, node->node_id, sink);
}

static void work_on_pins(const void *state_dir, struct fact_sink *sink)
{
    pins_read(state_dir, sink);
}

static void work_on_host(const void *argument, struct fact_sink *sink)
{
    const struct snapshot *snapshot = argument;
    user_assume(&snapshot->user.user);
    probe_host(&snapshot->node.listeners, sink);
}

static void work_on_kernel(const void *argument, struct fact_sink *sink)
{
    (void)argument;
    probe_kernel(sink);
}

static void work_on_dir(const void *argument, struct fact_sink *sink)
{
    const struct dir_argument *dir = argument;
    struct place_fact place;
    probe_place(dir->job.path, sink, &place);
    user_assume(dir->user);
    probe_dir(&dir->job, &place, sink);
}

static unsigned threads_for_each_dir(size_t dir_count)
{
    cpu_set_t set;
    unsigned cores = sched_getaffinity(0, sizeof(set), &set) == 0 ? (unsigned)CPU_COUNT(&set) : MOST_THREADS;
    unsigned threads = MIN(MAX(cores, LEAST_THREADS), MOST_THREADS);
    return MAX(1, MIN(threads, MOST_THREADS_IN_ALL / (unsigned)dir_count));
}

void survey_begin(struct survey *survey, const struct target *target, uint64_t stall_ms, uint64_t total_ms)
{
    survey->target = target;
    survey->stall_ms = stall_ms;
    crew_init(&survey->crew, total_ms);
}

void survey_end(struct survey *survey)
{
    crew_done(&survey->crew);
}

static void start(struct survey *survey, struct task task)
{
    task.stall_ms = task.stall_ms ? MIN(task.stall_ms, survey->stall_ms) : survey->stall_ms;
    crew_start(&survey->crew, &task);
}

void survey_run(struct survey *survey, struct task task)
{
    start(survey, task);
    crew_wait(&survey->crew);
}

void survey_user(struct survey *survey, struct user_facts *out)
{
    if (user_needs_probe(survey->target))
        survey_run(survey, (struct task){work_on_user, survey->target, user_facts_add, out, &out->run, 0});
    user_settle(survey->target, out);
}

static struct task pins_task(const struct survey *survey, struct pin_facts *out)
{
    return (struct task){work_on_pins, survey->target->state_dir, pin_facts_add, out, &out->run, 0};
}

void survey_pins(struct survey *survey, struct pin_facts *out)
{
    survey_run(survey, pins_task(survey, out));
}

static struct task dir_task(const struct dir_argument *argument, struct dir_facts *out)
{
    return (struct task){work_on_dir, argument, dir_facts_add, out, &out->run, 0};
}

void survey_lone_dir(struct survey *survey, const struct user_fact *user, const char *path, struct dir_facts *out)
{
    survey_run(
        survey,
        dir_task(&(struct dir_argument){user, {.path = path, .holds_partitions = true, .threads = LEAST_THREADS}},
                 out));
}

static void survey_storage(struct survey *survey, struct snapshot *snapshot)
{
    const struct node_config *node = &snapshot->node;
    struct host_facts *host = &snapshot->host;
    struct kernel_facts *kernel = &snapshot->kernel;
    for (size_t i = 0; i < node->dir_count; i++) {
        const struct log_dir *dir = &node->dirs[i];
        struct dir_job job = {dir->path, node_loads_dir(node, dir), dir->is_metadata,
                              threads_for_each_dir(node->dir_count)};
        start(survey, dir_task(&(struct dir_argument){&snapshot->user.user, job}, &snapshot->dirs[i]));
    }
    start(survey, pins_task(survey, &snapshot->pins));
    start(survey, (struct task){work_on_host, snapshot, host_facts_add, host, &host->run, 0});
    survey_run(survey, (struct task){work_on_kernel, NULL, kernel_facts_add, kernel, &kernel->run, JOURNAL_STALL_MS});
}

static void read_history(struct survey *survey, struct snapshot *snapshot, int32_t node_id)
{
    struct history_facts *facts = &snapshot->history;
    struct node_argument argument = {.snapshot = snapshot, .node_id = node_id};
    if (facts->run.state == RUN_NOT_STARTED)
        survey_run(survey, (struct task){work_on_history, &argument, history_facts_add, facts, &facts->run, 0});
}

void survey_node(struct survey *survey, struct snapshot *out)
{
    struct node_argument argument = {.target = survey->target, .snapshot = out};
    survey_user(survey, &out->user);
    survey_run(survey, (struct task){work_on_config, &argument, config_facts_add, &out->config, &out->config.run, 0});
    snapshot_resolve(out, survey->target->config.working_dir);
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
