#include "format/java.h"
#include "harness.h"

static const char *pieces(bool (*next)(struct span *, struct span *), const char *text)
{
    const char *all = "";
    for (struct span rest = span_of(text), piece; next(&rest, &piece);)
        all = pool_printf(scratch, "%s<%s>", all, text_of(piece));
    return all;
}

TEST(test_java_numbers_take_a_sign_and_leading_zeros_up_to_their_range)
{
    int32_t small = 0;
    int64_t large = 0;
    assert_true(java_parse_int(span_of("+007"), &small) && small == 7);
    assert_true(java_parse_int(span_of("-2147483648"), &small) && small == INT32_MIN);
    assert_false(java_parse_int(span_of("2147483648"), &small));
    assert_true(java_parse_long(span_of("-9223372036854775808"), &large) && large == INT64_MIN);
    assert_true(java_parse_long(span_of("9223372036854775807"), &large) && large == INT64_MAX);
}

TEST(test_java_numbers_refuse_blanks_bare_signs_and_overflow)
{
    static const char *const cases[] = {
        "", "-", "+", "+-1", " 1", "1 ", "0x1", "1.0", "9223372036854775808", "-9223372036854775809"};
    int64_t value = 42;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_false(java_parse_long(span_of(cases[i]), &value));
    assert_int_equal(value, 42);
}

TEST(test_trim_drops_controls_and_encoded_nuls_but_no_other_space)
{
    assert_span_equal(java_trim(span_of("\x01 \xc0\x80x y\xc0\x80\r\n")), "x y");
    assert_span_equal(java_trim(span_of("x\xc2\xa0")), "x\xc2\xa0");
    assert_span_equal(java_trim(span_of("  ")), "");
}

TEST(test_lines_end_in_lf_cr_or_crlf)
{
    assert_string_equal(pieces(java_next_line, "a\nb\rc\r\n\n\rd"), "<a><b><c><><><d>");
    assert_string_equal(pieces(java_next_line, "a\n"), "<a>");
}

TEST(test_list_items_are_trimmed_and_empty_ones_are_kept)
{
    assert_string_equal(pieces(java_next_item, "a , b c,,"), "<a><b c><><>");
    assert_string_equal(pieces(java_next_item, ""), "");
}
