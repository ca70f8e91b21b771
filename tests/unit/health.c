#include "output/health.h"
#include "harness.h"

/* With this interval a report lasts 33 s. */
static const struct daemon_info info = {.interval_ms = 10000};

TEST(test_only_a_broker_that_serves_is_ready_and_no_state_of_it_fails_the_agent)
{
    for (enum broker_state each = BROKER_NOT_KNOWN; each < BROKER_STATE_COUNT; each++) {
        struct report report = {.time = 1, .broker_state = each, .status = STATUS_CRITICAL};
        struct health broker = health_of_broker(scratch, &report, &info, 0);
        assert_int_equal(broker.is_good, each == BROKER_SERVING);
        assert_string_equal(broker.line, each == BROKER_NOT_KNOWN ? "unknown" : broker_state_name(each));
        assert_true(health_of_agent(scratch, &report, &info, 0).is_good);
    }
}

TEST(test_the_reason_for_not_being_ready_stays_one_line_of_text)
{
    struct report report = {.time = 1, .broker_state = BROKER_RECOVERING, .state_reason = "It reads /a\nserving"};
    const char *line = health_of_broker(scratch, &report, &info, 0).line;
    assert_contains(line, "recovering: It reads /a");
    assert_null(strchr(line, '\n'));
}

TEST(test_a_stale_report_vouches_for_nothing)
{
    struct report report = {.time = 1, .broker_state = BROKER_SERVING};
    assert_true(health_of_broker(scratch, &report, &info, 33000).is_good);
    assert_true(health_of_agent(scratch, &report, &info, 33000).is_good);
    assert_false(health_of_broker(scratch, &report, &info, 33001).is_good);
    assert_false(health_of_agent(scratch, &report, &info, 33001).is_good);
    assert_string_equal(health_of_agent(scratch, &report, &info, 40000).line,
                        "stale: The daemon has made no report for 40 s.");
}
