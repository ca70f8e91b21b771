/* A dir that was not closed: how long its recovery will take, and whether more threads would shorten that. */
#include "node/rules/judge.h"

#include <inttypes.h>
#include <sys/param.h>

/* A recovery of less is over in moments on any disk, and needs no word on its time. */
#define SMALLEST_WORTH_TELLING_BYTES ((uint64_t)64 << 20)

static bool awaits_recovery(const struct dir_view *view)
{
    const char *state = shutdown_state(view);
    return state && text_equal(state, "unclean") && !view->is_alias && view->facts->totals.complete;
}

static const struct recovery_measurement *last_of(const struct dir_view *view)
{
    const struct measurement_facts *facts = &view->judge->snapshot->recoveries;
    uint64_t digest = text_digest(view->dir->path);
    for (size_t i = 0; i < facts->all.count; i++)
        if (facts->all.items[i].digest == digest)
            return &facts->all.items[i].last;
    return NULL;
}

/* The setting can also be made in the cluster. That shows in a recovery with more threads than the file has. */
static uint32_t threads_of(const struct judge *judge, const struct recovery_measurement *last)
{
    uint32_t configured = judge->snapshot->config.recovery_threads.count;
    uint32_t threads = kafka_has(judge, KAFKA_HAS_TWO_RECOVERY_THREADS) ? 2 : 1;
    if (configured)
        threads = configured;
    return last && last->configured == configured ? MAX(last->threads, threads) : threads;
}

/* The dirs share the cores for as long as they are recovered side by side. */
static struct recovery_task task_of(const struct dir_view *view, const struct recovery_measurement *last)
{
    struct judge *judge = view->judge;
    const struct totals_fact *totals = &view->facts->totals;
    double own_bytes = (double)MAX(totals->recovery_bytes, 1), beside_bytes = 0;
    FOR_EACH_DIR (other, judge)
        if (awaits_recovery(other))
            beside_bytes += MIN((double)other->facts->totals.recovery_bytes, own_bytes);

    return (struct recovery_task){totals->recovery_bytes, totals->recovered_logs, totals->largest_recovery_bytes,
                                  threads_of(judge, last),
                                  MAX(judge->snapshot->recoveries.read.cores, 1) * own_bytes / MAX(beside_bytes, 1)};
}

int64_t recovery_forecast_of(const struct dir_view *view)
{
    const struct recovery_measurement *last = last_of(view);
    if (!last || !awaits_recovery(view) || view->disk_failed || view->facts->totals.recovery_bytes == 0)
        return NOT_KNOWN;

    struct recovery_task task = task_of(view, last);
    return (int64_t)recovery_forecast_s(&task, last);
}

static const char *word_time(const struct dir_view *view, const struct recovery_measurement *last)
{
    const struct judge *judge = view->judge;
    struct pool *pool = judge->pool;
    if (!last)
        return "How long that takes is not known yet: the daemon and kwarden wait measure the next recovery.";
    return words(judge, "That takes about %s, going by the recovery of %.10s, which read %s in %s.",
                 text_duration(pool, (uint64_t)recovery_forecast_of(view)), text_time(pool, last->time),
                 text_bytes(pool, last->bytes), text_duration(pool, (last->ms + 500) / 1000));
}

static const char *word_threads(const struct dir_view *view, const struct recovery_measurement *last)
{
    const struct judge *judge = view->judge;
    struct recovery_task task = task_of(view, last), better = task;
    enum thread_advice advice = recovery_advise(&task, last, &better.threads);
    const char *more = words(judge, "More than %s", text_count(judge->pool, task.threads, "recovery thread"));
    const char *setting = words(judge, RECOVERY_THREADS_KEY "=%" PRIu32, better.threads);
    switch (advice) {
    case THREADS_LACK_LOGS:
        return words(judge, "%s would not help: a partition is recovered by one thread, and the largest has %s.", more,
                     text_bytes(judge->pool, task.largest_bytes));
    case THREADS_LACK_CORES:
        return words(judge, "%s would not help: the CPU was the limit, and no core is left for them.", more);
    case THREADS_HELP:
        return words(judge, "%s would help, as the CPU was the limit: about %s with %s.", more,
                     text_duration(judge->pool, recovery_forecast_s(&better, last)), setting);
    case THREADS_AWAIT_DISK:
        return words(judge,
                     "%s would help only if the disk is faster with more readers, as it was the limit. If it is an SSD "
                     "or an array, and not at a cap on its throughput, try %s.",
                     more, setting);
    case THREADS_MAY_HELP:
        return words(judge, "%s would help unless the disk is the limit: there are cores for %s.", more, setting);
    default:
        return words(judge, "%s would get no core of their own, and help only if the disk is faster with more readers.",
                     more);
    }
}

/* Sentences, each after a blank. */
static const char *word_recovery_time(const struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct recovery_measurement *last = last_of(view);
    if (!awaits_recovery(view) || view->facts->totals.recovery_bytes < SMALLEST_WORTH_TELLING_BYTES)
        return "";
    if (!reading_is_known(judge->snapshot->recoveries.read.reading))
        return " How long that takes is not known, as recoveries.json in the state dir was not read.";
    return words(judge, " %s %s", word_time(view, last), word_threads(view, last));
}

void rule_shutdown(struct dir_view *view)
{
    const struct totals_fact *totals = &view->facts->totals;
    const char *state = shutdown_state(view);
    if (!state || !text_equal(state, "unclean") || view->disk_failed || view->is_unused)
        return;

    found_in(view, FINDING_SHUTDOWN_UNCLEAN, OUTCOME_STARTS, view->dir->path,
             "It was not shut down cleanly, so the next start reads %s%s to recover %s.%s",
             totals->complete ? "" : "at least ", text_bytes(view->judge->pool, totals->recovery_bytes),
             text_count(view->judge->pool, totals->partitions, "partition"), word_recovery_time(view));
}
