#include "output/recovery.h"
#include "harness.h"

#include <kwarden/recovery.h>

#define MIB ((uint64_t)1 << 20)
#define GIB (1024 * MIB)
#define LARGE 65536
#define SMALL 128

static struct log_progress log_of(enum log_stage stage, uint64_t bytes, uint64_t batch_bytes)
{
    uint64_t left = stage == STAGE_RECOVERED ? 0 : bytes;
    return (struct log_progress){stage, {bytes, bytes / batch_bytes}, left, .segment_bytes = left};
}

/* One thread that has read so much of the logs, and been on a core for that part of the time. */
static struct recovery_sample sample_of(const struct log_progress *logs, size_t count, uint64_t seconds, uint64_t bytes,
                                        double on_cpu)
{
    uint64_t batches = bytes / LARGE;
    return (struct recovery_sample){1000 * seconds, false,
                                    (struct loader_counts){1, true, bytes + 17 * batches, 2 * batches,
                                                           (uint64_t)(1000 * on_cpu * (double)seconds), 0},
                                    logs, count};
}

static struct recovery_progress see(struct recovery_tracker *tracker, struct recovery_sample sample)
{
    recovery_observe(tracker, &sample);
    return tracker->progress;
}

#define SAMPLE(logs, ...) sample_of((logs), ARRAY_SIZE(logs), __VA_ARGS__)
#define FIRST_LOOK(sample) see(&(struct recovery_tracker){0}, (sample))

TEST(test_the_size_of_the_pools_follows_from_the_threads_and_the_logs)
{
    assert_int_equal(recovery_pool_size((size_t[]){10, 10}, 2, 8), 4);
    assert_int_equal(recovery_pool_size((size_t[]){10, 0, 1}, 3, 5), 4);
    assert_int_equal(recovery_pool_size((size_t[]){2, 1}, 2, 3), 2);
    assert_int_equal(recovery_pool_size((size_t[]){10, 10}, 2, 3), 0);
    assert_int_equal(recovery_pool_size((size_t[]){1, 1}, 2, 3), 0);
    assert_int_equal(recovery_pool_size((size_t[]){1, 1}, 2, 0), 0);
}

TEST(test_one_look_in_the_middle_of_a_recovery_gives_the_time_left)
{
    struct log_progress logs[] = {log_of(STAGE_RECOVERED, GIB, LARGE), log_of(STAGE_RECOVERING, GIB, LARGE),
                                  log_of(STAGE_WAITING, 4 * GIB, LARGE)};
    struct recovery_progress progress = FIRST_LOOK(SAMPLE(logs, 100, 3 * GIB / 2, 1));
    assert_int_equal(progress.state, RECOVERY_RUNNING);
    assert_int_equal(progress.done_bytes, 3 * GIB / 2);
    assert_int_equal(progress.total_bytes, 6 * GIB);
    assert_in_range(progress.seconds_left, 298, 302);
}

TEST(test_reads_count_only_within_the_segments_in_hand)
{
    struct log_progress logs[] = {log_of(STAGE_RECOVERED, GIB, LARGE), log_of(STAGE_RECOVERING, GIB, LARGE)};
    assert_int_equal(FIRST_LOOK(SAMPLE(logs, 100, MIB, 1)).done_bytes, GIB);

    cleanup(pool_done) struct pool pool = {0};
    struct recovery_progress progress = FIRST_LOOK(SAMPLE(logs, 100, 50 * GIB, 1));
    assert_string_equal(recovery_line(&pool, &progress, false), "99%, 2.0 GiB of 2.0 GiB, 1 s left");
}

TEST(test_a_dir_that_was_stopped_cleanly_is_not_being_recovered)
{
    struct log_progress logs[] = {log_of(STAGE_WAITING, GIB, LARGE), log_of(STAGE_LOADED, 0, LARGE),
                                  log_of(STAGE_WAITING, GIB, LARGE)};
    assert_int_equal(FIRST_LOOK(SAMPLE(logs, 5, MIB, 1)).state, RECOVERY_NONE);

    logs[0].stage = STAGE_SKIPPED;
    logs[2] = log_of(STAGE_RECOVERED, GIB, LARGE);
    assert_int_equal(FIRST_LOOK(SAMPLE(logs, 5, MIB, 1)).state, RECOVERY_NONE);
}

TEST(test_small_batches_that_are_still_to_come_count_for_more_unless_the_disk_is_the_limit)
{
    struct log_progress logs[] = {log_of(STAGE_RECOVERED, GIB, LARGE), log_of(STAGE_RECOVERING, GIB, SMALL)};
    assert_in_range(FIRST_LOOK(SAMPLE(logs, 100, GIB, 1)).seconds_left, 1000, 3000);
    assert_in_range(FIRST_LOOK(SAMPLE(logs, 100, GIB, 0.001)).seconds_left, 100, 103);
}

TEST(test_other_threads_do_not_shorten_the_last_log)
{
    struct log_progress logs[] = {log_of(STAGE_RECOVERED, GIB, LARGE), log_of(STAGE_RECOVERED, GIB, LARGE),
                                  log_of(STAGE_RECOVERING, GIB, LARGE)};
    struct recovery_sample sample = SAMPLE(logs, 100, 2 * GIB, 2);
    sample.loaders.threads = 2;
    assert_in_range(FIRST_LOOK(sample).seconds_left, 99, 101);
}

TEST(test_a_standstill_has_no_time_left_and_does_not_spoil_the_pace)
{
    struct recovery_tracker tracker = {0};
    struct log_progress logs[] = {log_of(STAGE_RECOVERING, GIB, LARGE)};
    struct recovery_sample sample = SAMPLE(logs, 10, GIB / 4, 1);
    assert_in_range(see(&tracker, sample).seconds_left, 29, 31);

    /* A thread may well run, as in a collection of the heap. */
    sample.elapsed_ms += 600000;
    sample.loaders.run_ms += 5;
    struct recovery_progress progress = see(&tracker, sample);
    assert_int_equal(progress.state, RECOVERY_STALLED);
    assert_int_equal(progress.stalled_seconds, 600);
    assert_false(recovery_has_time_left(&progress));

    sample = SAMPLE(logs, 10, GIB / 4 + MIB, 1);
    sample.elapsed_ms += 600000;
    assert_in_range(see(&tracker, sample).seconds_left, 29, 31);
    sample.is_frozen = true;
    assert_int_equal(see(&tracker, sample).state, RECOVERY_STALLED);
}

TEST(test_the_estimate_follows_a_recovery_that_has_slowed_down)
{
    struct recovery_tracker tracker = {0};
    struct log_progress logs[] = {log_of(STAGE_RECOVERING, 2000 * MIB, LARGE)};
    for (uint64_t second = 1; second <= 200; second++)
        see(&tracker, SAMPLE(logs, second, second <= 10 ? 100 * MIB * second : (990 + second) * MIB, 0.001));
    assert_in_range(tracker.progress.seconds_left, 805, 815);
}

TEST(test_without_the_threads_counts_whole_segments_are_counted_and_no_standstill_is_claimed)
{
    struct recovery_tracker tracker = {0};
    struct log_progress logs[] = {log_of(STAGE_RECOVERING, GIB, LARGE), log_of(STAGE_WAITING, GIB, LARGE)};
    struct recovery_sample sample = {1000, .logs = logs, .log_count = 2};
    see(&tracker, sample);
    sample.elapsed_ms = 100000;
    struct recovery_progress progress = see(&tracker, sample);
    assert_true(progress.state == RECOVERY_RUNNING && progress.is_coarse && !recovery_has_time_left(&progress));

    logs[0] = log_of(STAGE_RECOVERED, GIB, LARGE);
    assert_in_range(see(&tracker, sample).seconds_left, 99, 101);
}

TEST(test_a_recovery_is_measured_to_its_own_end_and_a_small_one_not_at_all)
{
    struct recovery_tracker tracker = {0};
    struct recovery_measurement last;
    struct log_progress logs[] = {log_of(STAGE_RECOVERING, GIB, LARGE)};
    see(&tracker, SAMPLE(logs, 2, MIB, 0.25));
    assert_false(recovery_measure(&tracker, 2, &last));

    /* It is killed, and the files say no more than before. */
    see(&tracker, SAMPLE(logs, 10, GIB / 2, 0.25));
    see(&tracker, (struct recovery_sample){.logs = logs, .log_count = 1});
    assert_true(recovery_measure(&tracker, 2, &last));
    assert_true(last.bytes == GIB / 2 && last.ms == 10000 && last.cpu_percent == 25);

    logs[0] = log_of(STAGE_RECOVERED, GIB, LARGE);
    logs[0].ended_ms = 20000;
    assert_int_equal(see(&tracker, (struct recovery_sample){.logs = logs, .log_count = 1}).state, RECOVERY_FINISHED);
    assert_true(recovery_measure(&tracker, 2, &last));
    assert_true(last.bytes == GIB && last.ms == 20000 && last.cpu_percent == 25);
}

static struct recovery_measurement measured(uint32_t lanes, int32_t cpu_percent)
{
    return (struct recovery_measurement){
        .bytes = GIB, .ms = 100000, .lanes_percent = 100 * lanes, .cores_percent = 400, .cpu_percent = cpu_percent};
}

TEST(test_the_forecast_goes_by_the_bytes_the_threads_the_cores_and_the_largest_log)
{
    static const struct {
        struct recovery_task task;
        uint32_t last_lanes;
        int32_t last_cpu_percent;
        uint64_t seconds;
    } cases[] = {
        {{8 * GIB, 8, GIB, 1, 4}, 1, 100, 800}, {{8 * GIB, 8, GIB, 2, 4}, 1, 100, 400},
        {{8 * GIB, 8, GIB, 8, 4}, 1, 100, 200}, {{8 * GIB, 8, 4 * GIB, 8, 4}, 1, 100, 400},
        {{8 * GIB, 8, GIB, 4, 4}, 1, 0, 800},   {{8 * GIB, 8, GIB, 4, 4}, 1, -1, 800},
        {{8 * GIB, 8, GIB, 1, 4}, 2, 0, 1600},  {{1, 1, 1, 1, 4}, 1, 100, 1},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct recovery_measurement last = measured(cases[i].last_lanes, cases[i].last_cpu_percent);
        assert_int_equal(recovery_forecast_s(&cases[i].task, &last), cases[i].seconds);
    }
}

TEST(test_more_threads_are_advised_only_with_logs_and_cores_for_them)
{
    static const struct {
        struct recovery_task task;
        int32_t last_cpu_percent;
        enum thread_advice advice;
        uint32_t threads;
    } cases[] = {
        {{8 * GIB, 8, GIB, 1, 4}, 95, THREADS_HELP, 4},       {{3 * GIB, 3, GIB, 1, 16}, 95, THREADS_HELP, 3},
        {{8 * GIB, 8, GIB, 4, 4}, 95, THREADS_LACK_CORES, 4}, {{8 * GIB, 9, 7 * GIB, 1, 4}, 95, THREADS_LACK_LOGS, 1},
        {{2 * GIB, 2, GIB, 2, 4}, 10, THREADS_LACK_LOGS, 2},  {{8 * GIB, 8, GIB, 2, 2}, 10, THREADS_AWAIT_DISK, 4},
        {{8 * GIB, 8, GIB, 1, 4}, -1, THREADS_MAY_HELP, 4},   {{8 * GIB, 8, GIB, 4, 4}, -1, THREADS_NEED_DISK, 4},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct recovery_measurement last = measured(1, cases[i].last_cpu_percent);
        uint32_t threads;
        assert_int_equal(recovery_advise(&cases[i].task, &last, &threads), cases[i].advice);
        assert_int_equal(threads, cases[i].threads);
    }
}

TEST(test_a_node_takes_as_long_as_its_slowest_dir)
{
    cleanup(report_done) struct report report = {0};
    ARRAY_PUSH(report.dirs, (struct report_dir){.path = "/clean"});
    assert_null(recovery_summary(&report.pool, &report));

    ARRAY_PUSH(report.dirs, (struct report_dir){.recovery = {RECOVERY_FINISHED, false, GIB, GIB, 0, 0}});
    ARRAY_PUSH(report.dirs, (struct report_dir){.recovery = {RECOVERY_RUNNING, false, GIB, 4 * GIB, 600, 0}});
    ARRAY_PUSH(report.dirs, (struct report_dir){.recovery = {RECOVERY_RUNNING, false, 0, 3 * GIB, 60, 0}});
    assert_string_equal(recovery_summary(&report.pool, &report), "25%, 2.0 GiB of 8.0 GiB, 10 min left");

    report.dirs.items[3].recovery.seconds_left = 0;
    assert_string_equal(recovery_summary(&report.pool, &report), "25%, 2.0 GiB of 8.0 GiB, time unknown");
    report.dirs.items[2].recovery = (struct recovery_progress){RECOVERY_STALLED, false, GIB, 4 * GIB, 0, 30};
    assert_string_equal(recovery_summary(&report.pool, &report), "25%, 2.0 GiB of 8.0 GiB, STALLED 30 s");
}
