#include "output/unit_files.h"
#include "harness.h"

#include <stdlib.h>

TEST(test_mount_units_are_named_as_systemd_names_them)
{
    assert_string_equal(unit_of_mount(scratch, "/data/1"), "data-1.mount");
    assert_string_equal(unit_of_mount(scratch, "/.a-b/c d.e%\n"), "\\x2ea\\x2db-c\\x20d.e\\x25\\x0a.mount");
}

TEST(test_odd_paths_stay_one_word_in_a_drop_in)
{
    struct unit *unit = scratch_object(sizeof(*unit), NULL);
    unit->sandbox.is_confined = true;
    struct drop_in_input input = {unit, "/o p/$k", "/s\"%n\nUser=root", "/r", .gate_timeout_ms = 1000};
    const char *text = unit_file_for_gate(scratch, &input);
    assert_contains(text, "exit 0' \"/o p/$$k\" %n\n");
    assert_contains(text, "\nReadWritePaths=\"-/s\\\"%%n\\x0aUser=root\" -/r\n");
}

TEST(test_the_gate_ends_well_within_the_start_timeout)
{
    assert_int_equal(gate_time_limit_ms(60000, 0), 60000);
    assert_int_equal(gate_time_limit_ms(60000, 90000), 60000);
    assert_int_equal(gate_time_limit_ms(60000, 15000), 10000);
}

static struct unit *retried(uint64_t interval_s, uint32_t burst, uint64_t delay_ms)
{
    struct unit *unit = scratch_object(sizeof(*unit), NULL);
    unit->start_timeout_ms = 90000;
    unit->retry = (struct unit_retry){burst, interval_s * 1000, delay_ms, .is_retry = true};
    return unit;
}

static const char *drop_in_of(const struct unit *unit)
{
    return unit_file_for_gate(scratch, &(struct drop_in_input){unit, "/k", "/s", "/r", .gate_timeout_ms = 60000});
}

TEST(test_only_a_retry_that_would_come_too_soon_is_held)
{
    struct unit *unit = retried(10, 5, 100);
    assert_int_equal(gate_hold_for(unit, 60000).ms, 5400);
    unit->retry.is_retry = false;
    assert_int_equal(gate_hold_for(unit, 60000).ms, 0);
    assert_int_equal(gate_hold_for(retried(10, 5, 10000), 60000).ms, 0);
    assert_int_equal(gate_hold_for(retried(10, 0, 100), 60000).ms, 0);
}

TEST(test_a_hold_ends_before_an_older_drop_in_kills_the_gate)
{
    struct unit *unit = retried(200, 5, 100);
    unit->retry.gate_kill_ms = 8000;
    struct gate_hold hold = gate_hold_for(unit, 60000);
    assert_int_equal(hold.ms, 6000);
    assert_int_equal(hold.deadline_ms, 7000);
    assert_true(hold.is_too_short);
}

/* As systemd counts, with a gate that takes no time of its own. */
static bool reaches_start_limit(struct unit *unit)
{
    uint64_t now_ms = 0, window_ms = 0;
    for (uint32_t start = 0, counted = 0; start < 200; start++) {
        if (now_ms - window_ms > unit->retry.interval_ms) {
            window_ms = now_ms;
            counted = 0;
        }
        if (++counted > unit->retry.burst)
            return true;
        unit->retry.is_retry = start > 0;
        now_ms += gate_hold_for(unit, 60000).ms + unit->retry.delay_ms;
    }
    return false;
}

static void assert_retried_for_ever_after_setup(struct unit *unit)
{
    const char *text = drop_in_of(unit), *line = strstr(text, "\nStartLimitIntervalSec=");
    if (line) {
        uint64_t interval_ms = strtoull(strchr(line, '=') + 1, NULL, 10) * 1000;
        assert_in_range(interval_ms, 1, unit->retry.interval_ms);
        unit->retry.interval_ms = interval_ms;
    }
    assert_false(reaches_start_limit(unit));
    assert_false(gate_hold_for(unit, 60000).is_too_short);
    assert_string_equal(drop_in_of(unit), text);
}

TEST(test_no_start_limit_is_reached_by_blocked_starts_and_a_second_setup_changes_nothing)
{
    static const uint64_t intervals_s[] = {1, 10, 60, 239, 240, 300, 3600, UINT64_MAX / 1000000};
    static const uint64_t delays_ms[] = {0, 100, 5000, 30000, 600000};
    for (size_t i = 0; i < ARRAY_SIZE(intervals_s); i++)
        for (size_t j = 0; j < ARRAY_SIZE(delays_ms); j++)
            for (uint32_t burst = 1; burst <= 10; burst++)
                assert_retried_for_ever_after_setup(retried(intervals_s[i], burst, delays_ms[j]));
}

TEST(test_only_an_interval_that_holds_cannot_outlast_is_shortened)
{
    assert_null(strstr(drop_in_of(retried(10, 5, 100)), "StartLimit"));
    assert_null(strstr(drop_in_of(retried(300, 5, 30000)), "StartLimit"));
    assert_contains(drop_in_of(retried(600, 5, 100)), "\nStartLimitIntervalSec=239\n");
}

TEST(test_only_the_names_of_services_are_taken_for_units)
{
    assert_string_equal(unit_name_parse(scratch, "kafka@1.service"), "kafka@1");
    assert_string_equal(unit_name_parse(scratch, "confluent-server"), "confluent-server");
    for (const char *const *bad = (const char *const[]){"", ".service", "kafka@", "../x", "a b", "a\n", NULL}; *bad;
         bad++)
        assert_null(unit_name_parse(scratch, *bad));
}
