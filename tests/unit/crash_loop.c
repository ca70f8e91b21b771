#include "harness.h"

#include <kwarden/crash_loop.h>

struct broker {
    struct crash_loop restarts;
    uint64_t now_s;
    int32_t pid;
};

static unsigned look(struct broker *broker, uint64_t later_s, enum broker_state state)
{
    broker->now_s += later_s;
    return crash_loop_observe(&broker->restarts, broker->now_s, state, state == BROKER_RUNNING ? broker->pid : 0);
}

static struct broker stopped_broker(void)
{
    struct broker broker = {.now_s = 1000};
    look(&broker, 0, BROKER_STOPPED_CLEANLY);
    return broker;
}

/* Starts it so many times, and returns what the last end amounts to. */
static unsigned run(struct broker *broker, unsigned times, uint64_t seconds, enum broker_state end)
{
    unsigned ends = 0;
    for (unsigned i = 0; i < times; i++) {
        broker->pid++;
        look(broker, 0, BROKER_RUNNING);
        ends = look(broker, seconds, end);
    }
    return ends;
}

TEST(test_the_third_crash_is_a_loop)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 2, 200, BROKER_STOPPED_UNCLEANLY), 0);
    assert_int_equal(run(&broker, 1, 200, BROKER_STOPPED_UNCLEANLY), 3);
}

TEST(test_crashes_that_do_not_fit_in_ten_minutes_are_no_loop)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 10, 300, BROKER_STOPPED_UNCLEANLY), 0);
    assert_int_equal(run(&broker, 1, 299, BROKER_STOPPED_UNCLEANLY), 3);
}

TEST(test_the_sixth_short_run_is_a_loop_however_it_ends)
{
    const enum broker_state ends[] = {BROKER_STOPPED_CLEANLY, BROKER_STOPPED};
    for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
        struct broker broker = stopped_broker();
        assert_int_equal(run(&broker, 5, 10, ends[i]), 0);
        assert_int_equal(run(&broker, 1, 10, ends[i]), 6);
    }
}

TEST(test_a_clean_stop_after_two_minutes_does_not_count)
{
    struct broker broker = stopped_broker();
    run(&broker, 5, 10, BROKER_STOPPED_CLEANLY);
    assert_int_equal(run(&broker, 1, 120, BROKER_STOPPED_CLEANLY), 0);
    assert_int_equal(run(&broker, 1, 119, BROKER_STOPPED_CLEANLY), 6);
}

TEST(test_a_run_that_began_before_the_first_check_is_not_taken_for_short)
{
    struct broker broker = {.now_s = 1000};
    assert_int_equal(run(&broker, 6, 10, BROKER_STOPPED_CLEANLY), 0);
    assert_int_equal(run(&broker, 1, 10, BROKER_STOPPED_CLEANLY), 6);
}

TEST(test_restarts_between_two_looks_show_in_the_pid)
{
    struct broker broker = stopped_broker();
    for (broker.pid = 1; broker.pid <= 6; broker.pid++)
        assert_int_equal(look(&broker, 10, BROKER_RUNNING), 0);
    assert_int_equal(look(&broker, 10, BROKER_RUNNING), 6);
}

TEST(test_one_crash_counts_once_however_often_it_is_seen)
{
    struct broker broker = stopped_broker();
    run(&broker, 1, 10, BROKER_STOPPED_UNCLEANLY);
    for (int i = 0; i < 10; i++)
        assert_int_equal(look(&broker, 10, BROKER_STOPPED_UNCLEANLY), 0);
}

TEST(test_a_loop_lasts_until_its_last_end_is_ten_minutes_old)
{
    struct broker broker = stopped_broker();
    run(&broker, 3, 100, BROKER_STOPPED_UNCLEANLY);
    assert_int_equal(look(&broker, CRASH_LOOP_WINDOW_S - 1, BROKER_RUNNING), 1);
    assert_int_equal(look(&broker, 1, BROKER_RUNNING), 0);
    assert_int_equal(look(&broker, 1, BROKER_STOPPED_UNCLEANLY), 0);
}

TEST(test_the_ends_that_are_kept_are_bounded)
{
    struct broker broker = stopped_broker();
    assert_int_equal(run(&broker, 3 * MAX_ENDS, 0, BROKER_STOPPED_UNCLEANLY), MAX_ENDS);
}
