#include "harness.h"

#include <kwarden/quantity.h>

#define REFUSED UINT64_MAX

static uint64_t value_of(bool (*parse)(const char *, uint64_t *), const char *text)
{
    uint64_t value = 0;
    return parse(text, &value) ? value : REFUSED;
}

TEST(test_a_duration_takes_a_unit_and_is_seconds_without_one)
{
    assert_int_equal(value_of(quantity_parse_duration, "500ms"), 500);
    assert_int_equal(value_of(quantity_parse_duration, "10"), 10000);
    assert_int_equal(value_of(quantity_parse_duration, "1.005 S"), 1005);
    assert_int_equal(value_of(quantity_parse_duration, "1.5 min"), 90000);
    assert_int_equal(value_of(quantity_parse_duration, "7d"), 604800000);
}

TEST(test_a_duration_is_plain_decimal_and_bounded)
{
    static const char *const cases[] = {"", "s", "-1s", "1e3", "0x10", "inf", "1,5s", "1m30s", "99999999999999999999d"};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_int_equal(value_of(quantity_parse_duration, cases[i]), REFUSED);
}

TEST(test_a_size_needs_a_unit_which_is_binary_unless_it_ends_in_b_alone)
{
    assert_int_equal(value_of(quantity_parse_size, "100GiB"), UINT64_C(100) << 30);
    assert_int_equal(value_of(quantity_parse_size, "1.5 t"), UINT64_C(3) << 39);
    assert_int_equal(value_of(quantity_parse_size, "500GB"), 500000000000);
    assert_int_equal(value_of(quantity_parse_size, "500"), REFUSED);
}

TEST(test_a_share_needs_its_sign_and_is_at_most_one_hundred)
{
    double share = 0;
    assert_true(quantity_parse_percent("100%", &share) && share == 100);
    assert_true(quantity_parse_percent("2.5 %", &share));
    assert_false(quantity_parse_percent("15", &share));
    assert_false(quantity_parse_percent("100.1%", &share));
    assert_true(share == 2.5);
}
