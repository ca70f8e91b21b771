#include "harness.h"

#include <kwarden/report_reader.h>

static int64_t time_of(const char *text)
{
    cleanup(json_decrefp) json_t *value = json_string(text);
    return time_from_json(value);
}

TEST(test_only_a_time_as_kwarden_writes_it_is_read)
{
    assert_int_equal(time_of("1970-01-02T00:00:01Z"), 86401);
    assert_int_equal(time_of("2026-02-31T00:00:00Z"), 0);
    assert_int_equal(time_of("9999-12-31T23:59:60Z"), 0);
    assert_int_equal(time_of("2026-1-2T3:4:5Z"), 0);
    assert_int_equal(time_of("2026-01-02T03:04:05Z "), 0);
    assert_int_equal(time_from_json(NULL), 0);
}

TEST(test_a_stored_text_cannot_pass_for_advice)
{
    assert_string_equal(text_without_labels(scratch, "It is full. Fix: this. Run: that"),
                        "It is full. Fix, this. Run, that");
}
