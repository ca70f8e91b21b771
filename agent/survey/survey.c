#include "survey/survey.h"
#include "host/user.h"
#include "survey/worker.h"

#include <kwarden/probe.h>

#include <errno.h>
#include <sched.h>
#include <sys/param.h>

/* The journal gives only hints, so a slow one is not worth a late start. */
#define JOURNAL_STALL_MS 1500

/* More threads than cores still help a cold disk, whose queue they keep filled. */
#define LEAST_THREADS 2
#define MOST_THREADS 8
#define MOST_THREADS_IN_ALL 64

struct survey {
    struct crew crew;
    const struct target *target;
    struct snapshot *snapshot;
    uint64_t stall_ms;
};

/* A worker gets a copy of the parent's memory, so its argument may live on the parent's stack. */
struct dir_argument {
    const struct user_fact *user;
    struct dir_job job;
};

static void work_on_user(const void *argument, struct fact_sink *sink)
{
    user_probe(((const struct survey *)argument)->target, sink);
}

static void work_on_config(const void *argument, struct fact_sink *sink)
{
    const struct survey *survey = argument;
    user_assume(&survey->snapshot->user.user);
    probe_config(&survey->target->config, sink);
    if (!survey->target->version.text[0])
        probe_jar(&survey->target->config, sink);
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

static void survey_user(struct survey *survey)
{
    struct user_facts *facts = &survey->snapshot->user;
    if (user_needs_probe(survey->target)) {
        crew_start(&survey->crew,
                   &(struct task){work_on_user, survey, user_facts_add, facts, &facts->run, survey->stall_ms});
        crew_wait(&survey->crew);
    }
    user_settle(survey->target, facts);
}

static void survey_config(struct survey *survey)
{
    struct config_facts *facts = &survey->snapshot->config;
    crew_start(&survey->crew,
               &(struct task){work_on_config, survey, config_facts_add, facts, &facts->run, survey->stall_ms});
    crew_wait(&survey->crew);
}

static void start_on_dir(struct survey *survey, size_t index)
{
    const struct node_config *node = &survey->snapshot->node;
    const struct log_dir *dir = &node->dirs[index];
    struct dir_facts *facts = &survey->snapshot->dirs[index];
    struct dir_argument argument = {
        &survey->snapshot->user.user,
        {dir->path, node_loads_dir(node, dir), dir->is_metadata, threads_for_each_dir(node->dir_count)},
    };
    crew_start(&survey->crew,
               &(struct task){work_on_dir, &argument, dir_facts_add, facts, &facts->run, survey->stall_ms});
}

static void survey_storage(struct survey *survey)
{
    struct snapshot *snapshot = survey->snapshot;
    struct host_facts *host = &snapshot->host;
    struct kernel_facts *kernel = &snapshot->kernel;
    if (snapshot->node.dir_count == 0)
        return;

    for (size_t i = 0; i < snapshot->node.dir_count; i++)
        start_on_dir(survey, i);
    crew_start(&survey->crew,
               &(struct task){work_on_host, snapshot, host_facts_add, host, &host->run, survey->stall_ms});
    crew_start(&survey->crew, &(struct task){work_on_kernel, NULL, kernel_facts_add, kernel, &kernel->run,
                                             MIN(survey->stall_ms, JOURNAL_STALL_MS)});
    crew_wait(&survey->crew);
}

void survey_node(const struct target *target, struct survey_limits limits, struct snapshot *out)
{
    struct survey survey = {.target = target, .snapshot = out, .stall_ms = limits.stall_ms};
    int r = crew_init(&survey.crew, limits.total_ms);
    if (r < 0) {
        out->config.run.state = RUN_FAILED;
        snprintf(out->config.run.failure, sizeof(out->config.run.failure), "could not be started: %s", strerror(-r));
        return;
    }

    survey_user(&survey);
    survey_config(&survey);
    snapshot_resolve(out, target->config.working_dir);
    survey_storage(&survey);
    crew_done(&survey.crew);
}
