/* The arithmetic of a recovery: what is done, what is left, and what more threads would change. */
#include <kwarden/recovery.h>

#include <stdlib.h>
#include <sys/param.h>

/* Kafka reads each batch in two calls: this much of its header, and then all of it. */
#define HEADER_READ_BYTES 17
#define READS_PER_BATCH 2

/*
 * What costs as much CPU time as reading and checking so many bytes. On Kafka 4.4 a batch took 1.4 us, and a byte 0.5
 * ns. A log's share is a guess of 2 ms, which keeps many empty ones from counting for nothing.
 */
#define BATCH_COSTS_BYTES 3000.0
#define LOG_COSTS_BYTES 4e6

/* The first moments go into loading and compiling classes. */
#define SHORTEST_PACE_MS 500
#define SHORTEST_MEASURED_MS 1000
#define SMALLEST_MEASURED_BYTES ((uint64_t)64 << 20)

/* The pace is that of the latest third to half, and of at least this much. That soon leaves out the JVM's warm-up. */
#define SHORTEST_WINDOW_MS 1000

#define LONGEST_ESTIMATE_S (365 * 86400.0)
#define CPU_BOUND_PERCENT 60
#define WORTHWHILE_GAIN 1.25

uint32_t recovery_pool_size(const size_t *log_counts, size_t dir_count, size_t threads)
{
    for (uint32_t size = 1; size <= threads; size++) {
        size_t made = 0;
        for (size_t i = 0; i < dir_count; i++)
            made += MIN(log_counts[i], size);
        if (made >= threads)
            return made == threads ? size : 0;
    }
    return 0;
}

static bool is_loaded(const struct log_progress *log)
{
    return log->stage != STAGE_WAITING && log->stage != STAGE_RECOVERING;
}

/* The CPU time for that many of a log's bytes. Small batches take ten times as long as large ones. */
static double work_of(const struct log_progress *log, double bytes)
{
    return bytes * (1 + BATCH_COSTS_BYTES * (double)log->total.batches / (double)MAX(log->total.bytes, 1));
}

struct tally {
    size_t at_stage[STAGE_LOADED + 1];
    uint64_t total_bytes, finished_bytes, in_hand_bytes;
    uint64_t logs, largest_bytes, ended_ms;
};

static struct tally count_logs(const struct recovery_sample *sample)
{
    struct tally tally = {0};
    for (const struct log_progress *log = sample->logs; log < sample->logs + sample->log_count; log++) {
        tally.at_stage[log->stage]++;
        tally.total_bytes += log->total.bytes;
        tally.finished_bytes += log->total.bytes - log->left_bytes;
        tally.in_hand_bytes += log->stage == STAGE_RECOVERING ? log->segment_bytes : 0;
        tally.logs += log->total.bytes > 0;
        tally.largest_bytes = MAX(tally.largest_bytes, log->total.bytes);
        tally.ended_ms = MAX(tally.ended_ms, log->ended_ms);
    }
    return tally;
}

/* The files show which segments are finished, and the threads' reads how far the others are. They also read classes. */
static double share_in_hand(const struct tally *tally, const struct loader_counts *loaders)
{
    if (!loaders->has_reads || tally->in_hand_bytes == 0)
        return 0;

    double read = (double)loaders->read_bytes - (double)loaders->read_calls * HEADER_READ_BYTES / READS_PER_BATCH;
    return MIN(MAX(read - (double)tally->finished_bytes, 0) / (double)tally->in_hand_bytes, 1);
}

struct work {
    double done, left;
    double longest; /* What is left for the thread that will end last. */
};

static double *least_of(double *values, size_t count)
{
    double *least = values;
    for (double *value = values; value < values + count; value++)
        if (*value < *least)
            least = value;
    return least;
}

/* Each log goes to the thread that is free first. */
static struct work weigh(const struct recovery_sample *sample, double in_hand)
{
    size_t threads = MAX(sample->loaders.threads, 1);
    cleanup(free_pointer) double *lanes = xcalloc(threads, sizeof(*lanes));
    struct work work = {0};
    for (const struct log_progress *log = sample->logs; log < sample->logs + sample->log_count; log++) {
        double read = log->stage == STAGE_RECOVERING ? in_hand * (double)log->segment_bytes : 0;
        double left = is_loaded(log) ? 0 : work_of(log, (double)log->left_bytes - read) + LOG_COSTS_BYTES;
        double *lane = least_of(lanes, threads);
        *lane += left;
        work.longest = MAX(work.longest, *lane);
        work.left += left;
        work.done += work_of(log, (double)log->total.bytes) + LOG_COSTS_BYTES - left;
    }
    return work;
}

/* Returns for how long nothing has changed. A long pause is taken out of the time that the pace goes by. */
static uint64_t note_signs(struct recovery_tracker *tracker, const struct recovery_sample *sample, uint64_t signs)
{
    uint64_t quiet_ms = sample->elapsed_ms - MIN(tracker->changed_ms, sample->elapsed_ms);
    if (signs == tracker->signs)
        return quiet_ms;

    if (tracker->progress.state == RECOVERY_STALLED)
        tracker->stalled_ms += quiet_ms;
    tracker->signs = signs;
    tracker->changed_ms = sample->elapsed_ms;
    return 0;
}

/* Time on the CPU goes with the work that is left, and time on the disk with the bytes. */
static uint32_t estimate_seconds(const struct recovery_tracker *tracker, const struct recovery_mark *now,
                                 const struct work *work)
{
    const struct recovery_mark *then = &tracker->older;
    double ms = (double)now->busy_ms - (double)then->busy_ms;
    double bytes = now->bytes - then->bytes, worked = now->work - then->work;
    if (ms < SHORTEST_PACE_MS || bytes <= 0 || worked <= 0)
        return 0;

    double on_cpu = 1, run_ms = 0;
    if (now->run_ms > then->run_ms) {
        on_cpu = MIN((double)(now->cpu_ms - then->cpu_ms) / (ms * tracker->loaders.threads), 1);
        run_ms = (double)(now->run_ms - then->run_ms);
    }
    double left_bytes = (double)tracker->progress.total_bytes - now->bytes;
    double left_ms = ms * (on_cpu * work->left / worked + (1 - on_cpu) * left_bytes / bytes);

    /* The other threads cannot help the last one, however fast the dir has been as a whole. */
    left_ms = MAX(left_ms, run_ms * work->longest / worked);
    return (uint32_t)MIN(MAX(left_ms / 1000 + 0.5, 1), LONGEST_ESTIMATE_S);
}

static void keep_pace(struct recovery_tracker *tracker, const struct recovery_sample *sample, double in_hand)
{
    const struct loader_counts *loaders = &tracker->loaders;
    struct work work = weigh(sample, in_hand);
    struct recovery_mark now = {tracker->busy_ms, loaders->run_ms + loaders->queued_ms, loaders->run_ms,
                                (double)tracker->progress.done_bytes, work.done};

    /* Whole segments come too seldom for a window. */
    if (!tracker->progress.is_coarse &&
        now.busy_ms >= tracker->newer.busy_ms + MAX(SHORTEST_WINDOW_MS, now.busy_ms / 3)) {
        tracker->older = tracker->newer;
        tracker->newer = now;
    }
    tracker->progress.seconds_left = estimate_seconds(tracker, &now, &work);
}

void recovery_observe(struct recovery_tracker *tracker, const struct recovery_sample *sample)
{
    struct recovery_progress *progress = &tracker->progress;
    const struct loader_counts *loaders = &sample->loaders;
    struct tally tally = count_logs(sample);
    if (progress->state == RECOVERY_FINISHED)
        return;

    /* Kafka has deleted the marker by now. One log with unusual snapshots can look like the other kind. */
    if (tally.at_stage[STAGE_RECOVERING] + tally.at_stage[STAGE_RECOVERED] <= tally.at_stage[STAGE_SKIPPED]) {
        *progress = (struct recovery_progress){0};
        return;
    }

    tracker->logs = tally.logs;
    tracker->largest_bytes = tally.largest_bytes;
    uint64_t quiet_ms = note_signs(tracker, sample,
                                   1 + tally.finished_bytes + tally.at_stage[STAGE_WAITING] + loaders->read_calls +
                                       (loaders->has_reads ? 0 : loaders->run_ms));
    bool is_finished = tally.at_stage[STAGE_WAITING] + tally.at_stage[STAGE_RECOVERING] == 0;

    /* The broker was killed. What it had done by the look before stands. */
    if (!is_finished && sample->elapsed_ms == 0)
        return;

    /* Without its threads' counts, a large segment looks the same as a standstill. */
    bool would_show = loaders->has_reads || loaders->run_ms > 0;
    uint64_t until_ms = would_show ? tracker->changed_ms : sample->elapsed_ms;
    if (is_finished)
        until_ms = tally.ended_ms;
    tracker->busy_ms = until_ms - MIN(tracker->stalled_ms, until_ms);
    if (loaders->threads > 0) {
        tracker->loaders = *loaders;
        tracker->counted_ms = MAX(tracker->busy_ms, 1);
    }
    if (is_finished) {
        *progress = (struct recovery_progress){RECOVERY_FINISHED, .done_bytes = tally.total_bytes,
                                               .total_bytes = tally.total_bytes};
        return;
    }

    double in_hand = share_in_hand(&tally, loaders);
    uint64_t done_bytes = tally.finished_bytes + (uint64_t)(in_hand * (double)tally.in_hand_bytes);
    *progress = (struct recovery_progress){RECOVERY_RUNNING, !loaders->has_reads, MAX(done_bytes, progress->done_bytes),
                                           .total_bytes = tally.total_bytes};
    if (sample->is_frozen || (would_show && quiet_ms >= RECOVERY_STALL_MS)) {
        progress->state = RECOVERY_STALLED;
        progress->stalled_seconds = (uint32_t)(quiet_ms / 1000);
        return;
    }
    keep_pace(tracker, sample, in_hand);
}

/* How many threads can be kept busy to the end. A log is recovered by one. */
static double lanes_of(const struct recovery_task *task)
{
    double most = (double)task->bytes / (double)MAX(task->largest_bytes, 1);
    return MAX(MIN(most, task->threads), 1);
}

bool recovery_measure(const struct recovery_tracker *tracker, double cores, struct recovery_measurement *out)
{
    const struct recovery_progress *progress = &tracker->progress;
    const struct loader_counts *loaders = &tracker->loaders;
    if (progress->done_bytes < SMALLEST_MEASURED_BYTES || tracker->busy_ms < SHORTEST_MEASURED_MS ||
        loaders->threads == 0)
        return false;

    double lanes = lanes_of(&(struct recovery_task){progress->total_bytes, tracker->logs, tracker->largest_bytes,
                                                    .threads = loaders->threads});
    double on_cpu = (double)(loaders->run_ms + loaders->queued_ms) / ((double)tracker->counted_ms * lanes);
    *out = (struct recovery_measurement){
        .bytes = progress->done_bytes,
        .ms = tracker->busy_ms,
        .lanes_percent = (uint32_t)(100 * lanes),
        .cores_percent = (uint32_t)MAX(100 * cores, 1),
        .cpu_percent = loaders->run_ms > 0 ? (int32_t)(100 * MIN(on_cpu, 1)) : -1,
    };
    return true;
}

/* More threads are taken to shorten only the time on the CPU, and fewer to lengthen all of it. */
uint64_t recovery_forecast_s(const struct recovery_task *task, const struct recovery_measurement *last)
{
    double lanes = lanes_of(task), last_lanes = last->lanes_percent / 100.0;
    double on_cpu = MAX(last->cpu_percent, 0) / 100.0;
    double cpu_factor = MIN(last_lanes, last->cores_percent / 100.0) / MIN(lanes, task->cores);
    double factor = on_cpu * cpu_factor + (1 - on_cpu) * MAX(last_lanes / lanes, 1);
    double seconds = (double)last->ms / 1000 * factor * (double)task->bytes / (double)last->bytes;
    return (uint64_t)MIN(MAX(seconds + 0.5, 1), LONGEST_ESTIMATE_S);
}

enum thread_advice recovery_advise(const struct recovery_task *task, const struct recovery_measurement *last,
                                   uint32_t *threads)
{
    struct recovery_task ample = *task;
    ample.threads = UINT32_MAX;
    double now = lanes_of(task), most = lanes_of(&ample), usable = MIN(most, task->cores);
    bool has_idle_cores = usable >= now * WORTHWHILE_GAIN;
    *threads = task->threads;
    if (most < now * WORTHWHILE_GAIN)
        return THREADS_LACK_LOGS;

    bool is_known = last && last->cpu_percent >= 0;
    if (is_known && last->cpu_percent < CPU_BOUND_PERCENT) {
        *threads = (uint32_t)MIN(2.0 * task->threads, (double)task->logs);
        return THREADS_AWAIT_DISK;
    }
    if (!has_idle_cores)
        return is_known ? THREADS_LACK_CORES : THREADS_NEED_DISK;

    *threads = MAX((uint32_t)(usable + 0.5), task->threads + 1);
    return is_known ? THREADS_HELP : THREADS_MAY_HELP;
}
