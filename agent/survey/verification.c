#include "survey/verification.h"
#include "host/user.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

struct part {
    struct verification *whole;
    struct verify_facts *facts;
    const struct user_fact *user;
    struct verify_job job;
};

static void work(const void *argument, struct fact_sink *sink)
{
    const struct part *part = argument;
    user_assume(part->user);
    probe_verify(&part->job, sink);
}

static bool add(void *context, enum fact_type type, const void *data, size_t size)
{
    struct part *part = context;
    bool is_taken = verify_facts_add(part->facts, type, data, size);
    if (part->whole->on_progress)
        part->whole->on_progress(part->whole, part->whole->context);
    return is_taken;
}

/* Long reads fill a disk's queue by themselves, so the cores set the pace. Two overlap reading with summing. */
static unsigned threads_for_each_dir(size_t dir_count)
{
    cpu_set_t set;
    unsigned most = survey_threads_for_each_dir(dir_count);
    return sched_getaffinity(0, sizeof(set), &set) == 0 ? MIN(most, MAX(2, (unsigned)CPU_COUNT(&set))) : most;
}

void verification_run(struct verification *verification, struct survey *survey, const struct snapshot *snapshot,
                      struct verify_job job, uint64_t bytes_per_second)
{
    const struct node_config *node = &snapshot->node;
    cleanup(free_pointer) struct part *parts = xcalloc(node->dir_count, sizeof(*parts));
    job.budget = mmap(NULL, sizeof(*job.budget), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (job.budget == MAP_FAILED)
        abort();

    job.budget->bytes_per_second = bytes_per_second;
    job.threads = threads_for_each_dir(node->dir_count);
    verification->count = node->dir_count;
    for (size_t i = 0; i < node->dir_count; i++) {
        job.path = node->dirs[i].path;
        job.holds_partitions = node_loads_dir(node, &node->dirs[i]);
        job.holds_metadata = node->dirs[i].is_metadata;
        parts[i] = (struct part){verification, &verification->dirs[i], &snapshot->user.user, job};
        crew_start(&survey->crew,
                   &(struct task){work, &parts[i], add, &parts[i], &verification->dirs[i].run, survey->stall_ms});
    }
    crew_wait(&survey->crew);
    munmap(job.budget, sizeof(*job.budget));
}

struct verify_progress_fact verification_total(const struct verification *verification)
{
    struct verify_progress_fact total = {0};
    for (size_t i = 0; i < verification->count; i++) {
        const struct verify_progress_fact *dir = &verification->dirs[i].progress;
        total.is_live |= dir->is_live;
        total.partitions += dir->partitions;
        total.files += dir->files;
        total.total_bytes += dir->total_bytes;
        total.read_bytes += dir->read_bytes;
    }
    return total;
}

void verification_done(struct verification *verification)
{
    for (size_t i = 0; i < verification->count; i++)
        verify_facts_done(&verification->dirs[i]);
}
