#include "output/unit_files.h"
#include "harness.h"

TEST(test_mount_units_are_named_as_systemd_names_them)
{
    assert_string_equal(unit_of_mount(scratch, "/data/1"), "data-1.mount");
    assert_string_equal(unit_of_mount(scratch, "/.a-b/c d.e%\n"), "\\x2ea\\x2db-c\\x20d.e\\x25\\x0a.mount");
}

TEST(test_odd_paths_stay_one_word_in_a_drop_in)
{
    struct unit *unit = scratch_object(sizeof(*unit), NULL);
    unit->fittings.is_confined = true;
    struct wiring wiring = {unit, "/o p/$k", "/s\"%n\nUser=root", "/r", .gate_timeout_ms = 1000};
    const char *text = unit_file_for_gate(scratch, &wiring);
    assert_contains(text, "exit 0' \"/o p/$$k\" %n\n");
    assert_contains(text, "\nReadWritePaths=\"-/s\\\"%%n\\x0aUser=root\" -/r\n");
}

TEST(test_the_gate_ends_well_within_the_start_timeout)
{
    assert_int_equal(gate_time_limit_ms(60000, 0), 60000);
    assert_int_equal(gate_time_limit_ms(60000, 90000), 60000);
    assert_int_equal(gate_time_limit_ms(60000, 15000), 10000);
}

TEST(test_only_the_names_of_services_are_taken_for_units)
{
    assert_string_equal(unit_name_parse(scratch, "kafka@1.service"), "kafka@1");
    assert_string_equal(unit_name_parse(scratch, "confluent-server"), "confluent-server");
    for (const char *const *bad = (const char *const[]){"", ".service", "kafka@", "../x", "a b", "a\n", NULL}; *bad;
         bad++)
        assert_null(unit_name_parse(scratch, *bad));
}
