#include "broker/rules/silence.h"

#include <inttypes.h>

#define MOSTLY_COLLECTING_PERCENT 70

/* systemd-oomd calls 60% of this figure fatal. A host with memory to spare shows 0. */
#define MEMORY_WAIT_PERCENT 20

/* A JVM that has run out closes and opens a few all the time. */
#define LAST_DESCRIPTORS 4

static void add_sign(struct silence *silence, struct pool *pool, const char *sign, const char *remedy)
{
    silence->signs = pool_printf(pool, "%s %s", silence->signs, sign);
    if (!silence->remedy)
        silence->remedy = remedy;
}

static void explain_suspension(const struct broker_fact *fact, struct silence *silence, struct pool *pool)
{
    if (fact->symptoms.suspension == SUSPENDED_BY_SIGNAL)
        add_sign(silence, pool, pool_printf(pool, "Its process, %d, was stopped by a signal.", fact->pid),
                 pool_printf(pool, "Find out who stopped it. kill -CONT %d lets it go on.", fact->pid));
    else if (fact->symptoms.suspension == SUSPENDED_BY_DEBUGGER)
        add_sign(silence, pool, pool_printf(pool, "Its process, %d, is held by a debugger.", fact->pid),
                 pool_printf(pool, "Let the debugger detach. TracerPid in /proc/%d/status names it.", fact->pid));
    else if (fact->symptoms.suspension == SUSPENDED_BY_FREEZER)
        add_sign(silence, pool, "Its cgroup is frozen.",
                 "Thaw its unit with systemctl thaw, or unpause its container.");
}

static bool lies_in(const char *file, const char *dir)
{
    return *dir && text_starts_with(file, dir) && file[strlen(dir)] == '/';
}

/* The file that a thread is using, or else the dir on which kwarden's own worker is stuck too. */
static const char *where_stuck(const struct symptoms *symptoms, const struct snapshot *snapshot, struct pool *pool)
{
    for (size_t i = 0; i < snapshot->node.dir_count + snapshot->former_count; i++) {
        const struct dir_facts *dir = &snapshot->dirs[i];
        bool is_meant =
            symptoms->stuck_file[0] ? lies_in(symptoms->stuck_file, dir->place.real_path) : dir->job.state == JOB_HUNG;
        if (is_meant && dir->place.source[0])
            return pool_printf(pool, "on %s, the disk of %s", dir->place.source, snapshot->node.dirs[i].path);
        if (is_meant)
            return pool_printf(pool, "on the disk of %s", snapshot->node.dirs[i].path);
    }
    if (symptoms->stuck_file[0])
        return pool_printf(pool, "on %s", symptoms->stuck_file);
    return "in the kernel, most likely on a disk";
}

struct silence silence_explain(const struct broker_fact *fact, const struct snapshot *snapshot, struct pool *pool)
{
    const struct symptoms *symptoms = &fact->symptoms;
    struct silence silence = {.signs = ""};
    explain_suspension(fact, &silence, pool);
    if (symptoms->open_files_limit > 0 && symptoms->open_files + LAST_DESCRIPTORS >= symptoms->open_files_limit)
        add_sign(&silence, pool,
                 pool_printf(pool, "It is out of file descriptors, with %" PRIu64 " open and a limit of %" PRIu64 ".",
                             symptoms->open_files, symptoms->open_files_limit),
                 pool_printf(pool,
                             "Raise the limit with prlimit --pid %d --nofile=NUMBER, which needs no restart, and with "
                             "LimitNOFILE= in its unit. Then look for a client that leaks connections.",
                             fact->pid));

    /* Threads that wait for memory look stuck on a disk, so this comes before them. */
    if (symptoms->memory_wait_percent >= MEMORY_WAIT_PERCENT)
        add_sign(&silence, pool,
                 pool_printf(pool, "Memory is short: for %u%% of the last 10 s something was waiting for it%s.",
                             symptoms->memory_wait_percent,
                             symptoms->swapped_bytes == 0 ? ""
                                                          : pool_printf(pool, ", and %s of the broker is in swap",
                                                                        text_bytes(pool, symptoms->swapped_bytes))),
                 "Free memory on the host, or raise the memory limit of the broker's unit or container.");
    if (symptoms->stuck_threads > 0 && !symptoms->suspension)
        add_sign(&silence, pool,
                 pool_printf(pool, "It has %s stuck %s.", text_count(pool, symptoms->stuck_threads, "thread"),
                             where_stuck(symptoms, snapshot, pool)),
                 "Check that disk and the path to it, with journalctl -k. Killing the broker does not help: it cannot "
                 "exit until the disk answers.");
    if (symptoms->collecting_percent >= MOSTLY_COLLECTING_PERCENT)
        add_sign(
            &silence, pool,
            pool_printf(pool, "It spends %u%% of its processor time on garbage collection.",
                        symptoms->collecting_percent),
            "Its heap is probably full, which its GC log will show. Raise -Xmx in KAFKA_HEAP_OPTS, and restart it.");
    return silence;
}
