#include "collect/verification.h"
#include "collect/dirs.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

static void probe(const void *input, struct fact_sink *sink)
{
    probe_verify(input, sink);
}

static void on_fact(struct job *job, unsigned type)
{
    const struct verification *verification = job->context;
    if (type == FACT_VERIFY_PROGRESS)
        verification->on_progress(verification, verification->context);
}

/* Long reads fill a disk's queue by themselves, so the cores set the pace. Two overlap reading with summing. */
static unsigned count_threads(size_t dir_count)
{
    cpu_set_t set;
    unsigned most = threads_for_each_dir(dir_count);
    return sched_getaffinity(0, sizeof(set), &set) == 0 ? MIN(most, MAX(2, (unsigned)CPU_COUNT(&set))) : most;
}

void verification_run(struct verification *verification, const struct snapshot *snapshot, struct verify_job input,
                      uint64_t bytes_per_second)
{
    const struct node_config *node = &snapshot->node;
    cleanup(free_pointer) struct job *jobs = xcalloc(node->dir_count, sizeof(*jobs));
    input.budget = mmap(NULL, sizeof(*input.budget), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (input.budget == MAP_FAILED)
        abort();

    input.budget->bytes_per_second = bytes_per_second;
    input.threads = count_threads(node->dir_count);
    verification->count = node->dir_count;
    for (size_t i = 0; i < node->dir_count; i++) {
        input.path = node->dirs[i].path;
        input.holds_partitions = node_loads_dir(node, &node->dirs[i]);
        input.holds_metadata = node->dirs[i].is_metadata;
        jobs[i] = (struct job){.name = "verify",
                               .subject = input.path,
                               .run = probe,
                               .input = &input,
                               .user = &snapshot->user.user,
                               .table = &verify_table,
                               .facts = &verification->dirs[i],
                               .on_fact = on_fact,
                               .context = verification};
        job_start(&jobs[i]);
    }
    for (size_t i = 0; i < node->dir_count; i++) {
        job_wait(&jobs[i]);
        job_done(&jobs[i]);
    }
    munmap(input.budget, sizeof(*input.budget));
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
        facts_clear(&verify_table, &verification->dirs[i]);
}
