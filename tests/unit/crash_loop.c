#include "harness.h"

#include <kwarden/crash_loop.h>

struct broker {
    struct crash_loop restarts;
    uint64_t now_s;
    int32_t pid;
};

static unsigned look(struct broker *broker, uint64_t later_s, enum run_state state)
{
    broker->now_s += later_s;
    return crash_loop_observe(
        &broker->restarts,
        &(struct crash_look){.uptime_s = broker->now_s, .state = state, .pid = state == RUN_GOES_ON ? broker->pid : 0});
}

static struct broker stopped_broker(void)
{
    struct broker broker = {.now_s = 1000};
    look(&broker, 0, RUN_ENDED_CLEANLY);
    return broker;
}

/* Starts it so many times, and returns what the last end amounts to. */
static unsigned run(struct broker *broker, unsigned times, uint64_t seconds, enum run_state end)
{
    unsigned ends = 0;
    for (unsigned i = 0; i < times; i++) {
        broker->pid++;
        look(broker, 0, RUN_GOES_ON);
        ends = look(broker, seconds, end);
    }
    return ends;
}

TEST(test_the_third_crash_is_a_loop)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 2, 200, RUN_CRASHED), 0);
    assert_int_equal(run(&broker, 1, 200, RUN_CRASHED), 3);
}

TEST(test_crashes_that_do_not_fit_in_ten_minutes_are_no_loop)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 10, 300, RUN_CRASHED), 0);
    assert_int_equal(run(&broker, 1, 299, RUN_CRASHED), 3);
}

TEST(test_the_sixth_short_run_is_a_loop_however_it_ends)
{
    const enum run_state ends[] = {RUN_ENDED_CLEANLY, RUN_ENDED};
    for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
        struct broker broker = stopped_broker();
        assert_int_equal(run(&broker, 5, 10, ends[i]), 0);
        assert_int_equal(run(&broker, 1, 10, ends[i]), 6);
    }
}

TEST(test_a_clean_stop_after_two_minutes_does_not_count)
{
    struct broker broker = stopped_broker();
    run(&broker, 5, 10, RUN_ENDED_CLEANLY);
    assert_int_equal(run(&broker, 1, 120, RUN_ENDED_CLEANLY), 0);
    assert_int_equal(run(&broker, 1, 119, RUN_ENDED_CLEANLY), 6);
}

TEST(test_a_run_that_began_before_the_first_check_is_not_taken_for_short)
{
    struct broker broker = {.now_s = 1000};
    assert_int_equal(run(&broker, 6, 10, RUN_ENDED_CLEANLY), 0);
    assert_int_equal(run(&broker, 1, 10, RUN_ENDED_CLEANLY), 6);
}

TEST(test_restarts_between_two_looks_show_in_the_pid)
{
    struct broker broker = stopped_broker();
    for (broker.pid = 1; broker.pid <= 6; broker.pid++)
        assert_int_equal(look(&broker, 10, RUN_GOES_ON), 0);
    assert_int_equal(look(&broker, 10, RUN_GOES_ON), 6);
}

TEST(test_one_crash_counts_once_however_often_it_is_seen)
{
    struct broker broker = stopped_broker();
    run(&broker, 1, 10, RUN_CRASHED);
    for (int i = 0; i < 10; i++)
        assert_int_equal(look(&broker, 10, RUN_CRASHED), 0);
}

TEST(test_a_loop_lasts_until_its_last_end_is_ten_minutes_old)
{
    struct broker broker = stopped_broker();
    run(&broker, 3, 100, RUN_CRASHED);
    assert_int_equal(look(&broker, CRASH_LOOP_WINDOW_S - 1, RUN_GOES_ON), 1);
    assert_int_equal(look(&broker, 1, RUN_GOES_ON), 0);
    assert_int_equal(look(&broker, 1, RUN_CRASHED), 0);
}

TEST(test_the_ends_that_are_kept_are_bounded)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 3 * MAX_ENDS, 0, RUN_CRASHED), MAX_ENDS);
}

static unsigned see_unit(struct broker *broker, struct unit_state unit, bool start_is_blocked)
{
    unit.reading = reading_of(0);
    broker->now_s += 10;
    return crash_loop_observe(&broker->restarts, &(struct crash_look){broker->now_s, RUN_ENDED_CLEANLY, .unit = &unit,
                                                                      .start_is_blocked = start_is_blocked});
}

TEST(test_restarts_of_the_unit_count_from_the_first_look_on)
{
    struct broker broker = stopped_broker();
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 40, .main_started_us = 1}, false), 0);
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 42, .main_started_us = 2}, false), 0);

    /* The gate is running, and then a start by hand sets the count back. */
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 43}, false), 0);
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 1, .main_started_us = 3}, false), 3);
}

TEST(test_starts_that_the_gate_has_blocked_are_no_crashes)
{
    struct broker broker = stopped_broker();
    see_unit(&broker, (struct unit_state){0}, false);
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 5, .was_refused = true}, false), 0);
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 10}, true), 0);
    assert_int_equal(see_unit(&broker, (struct unit_state){.restarts = 11, .main_started_us = 1}, false), 0);
}

TEST(test_a_crash_that_all_three_witnesses_have_seen_counts_once)
{
    struct broker broker = stopped_broker();
    struct starts starts = {3, {{0}, {5000, RUN_CRASHED}, {5100, RUN_CRASHED}}};
    see_unit(&broker, (struct unit_state){0}, false);
    run(&broker, 2, 10, RUN_CRASHED);
    see_unit(&broker, (struct unit_state){.restarts = 2, .main_started_us = 1}, false);
    struct crash_look look = {broker.now_s, RUN_CRASHED, .starts = &starts, .now_s = 5200};
    assert_int_equal(crash_loop_observe(&broker.restarts, &look), 0);

    starts.all[starts.count++] = (struct start){5201, RUN_CRASHED};
    assert_int_equal(crash_loop_observe(&broker.restarts, &look), 0);
    look.now_s++;
    assert_int_equal(crash_loop_observe(&broker.restarts, &look), 3);
}
