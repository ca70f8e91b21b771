#include "collect/dirs.h"

#include <kwarden/clock.h>

#include <stdlib.h>
#include <sys/param.h>

/* More threads than cores help a cold disk, whose queue they keep filled, and do not slow a warm one. */
#define MOST_THREADS 8
#define MOST_THREADS_IN_ALL 64

struct dir_input {
    const struct user_fact *user;
    struct dir_job dir;
};

unsigned threads_for_each_dir(size_t dir_count)
{
    return MAX(1, MIN(MOST_THREADS, MOST_THREADS_IN_ALL / (unsigned)dir_count));
}

static void probe(const void *dir_input, struct fact_sink *sink)
{
    const struct dir_input *input = dir_input;
    struct place_fact place;
    probe_place(input->dir.path, sink, &place);
    user_assume(input->user);
    probe_dir(&input->dir, &place, sink);
}

static void start(const struct collection *collection, struct job *job, struct dir_job dir, struct dir_facts *out)
{
    struct dir_input input = {&collection->snapshot->user.user, dir};
    *job = (struct job){.name = "dir",
                        .subject = dir.path,
                        .run = probe,
                        .input = &input,
                        .table = &dir_table,
                        .facts = out,
                        .timeout_ms = collection->options->settings.io_timeout_ms,
                        .deadline_ms = collection->deadline_ms};
    job_start(job);
    job->input = NULL;
}

void collect_lone_dir(const struct collection *collection, const char *path, struct dir_facts *out)
{
    cleanup(job_done) struct job job;
    start(collection, &job, (struct dir_job){.path = path, .holds_partitions = true, .threads = MOST_THREADS}, out);
    job_wait(&job);
}

/* Segments get half of the time that is left. The rest is for the metadata log, and for saving records. */
static uint64_t read_until_ms(const struct collection *collection)
{
    uint64_t now_ms = clock_now_ms(), end_ms = collection->reading_ends_ms;
    return end_ms > now_ms ? now_ms + (end_ms - now_ms) / 2 : end_ms;
}

void dir_jobs_start(struct source *source, size_t first, size_t count)
{
    struct dir_jobs *state = source->state;
    struct snapshot *snapshot = source->collection->snapshot;
    const struct node_config *node = &snapshot->node;
    *state = (struct dir_jobs){xcalloc(count, sizeof(struct job)), count};
    if (!source->collection->is_watching)
        mount_library_load();
    for (size_t i = first; i < first + count; i++) {
        const struct log_dir *dir = &node->dirs[i];
        struct dir_job input = {.path = dir->path,
                                .holds_partitions = i >= node->dir_count || node_loads_dir(node, dir),
                                .holds_metadata = dir->is_metadata,
                                .threads = threads_for_each_dir(count),
                                .read_until_ms = read_until_ms(source->collection),
                                .is_for_cures = source->collection->target.plans_cures};
        start(source->collection, &state->jobs[i - first], input, &snapshot->dirs[i]);
    }
}

bool dir_jobs_are_running(const struct source *source)
{
    const struct dir_jobs *state = source->state;
    for (size_t i = 0; i < state->count; i++)
        if (job_is_running(&state->jobs[i]))
            return true;
    return false;
}

void dir_jobs_free(struct source *source)
{
    struct dir_jobs *state = source->state;
    for (size_t i = 0; i < state->count; i++)
        job_done(&state->jobs[i]);
    free(state->jobs);
}

static void start_jobs(struct source *source, bool is_due)
{
    if (is_due)
        dir_jobs_start(source, 0, source->collection->snapshot->node.dir_count);
}

/* rules_judge() reports a dir whose job has failed, since dirs on one disk share the finding. */
const struct collector dirs_collector = {
    .name = "dirs",
    .state_size = sizeof(struct dir_jobs),
    .in_check = true,
    .needs = COLLECT_CONFIG,
    .start_jobs = start_jobs,
    .is_running = dir_jobs_are_running,
    .free_state = dir_jobs_free,
};
