/* What the comparison with Java does not see: line numbers, notes and order. */
#include "format/properties.h"
#include "harness.h"

#include <errno.h>

#define PARSED(name, text)                                                                                             \
    cleanup(properties_done) struct properties name = {0};                                                             \
    assert_int_equal(properties_parse(BYTES(text), PROPERTIES_LATIN1, &(name)), 0)

TEST(test_a_key_ends_at_its_first_separator_and_the_value_keeps_the_rest)
{
    PARSED(parsed, "a=1 # c\nb : 2 \nc 3\nd==4\ne\n!f=6\ng\\ h=\\t");
    assert_string_equal(properties_get(&parsed, "a"), "1 # c");
    assert_string_equal(properties_get(&parsed, "b"), "2 ");
    assert_string_equal(properties_get(&parsed, "c"), "3");
    assert_string_equal(properties_get(&parsed, "d"), "=4");
    assert_string_equal(properties_get(&parsed, "e"), "");
    assert_string_equal(properties_get(&parsed, "g h"), "\t");
    assert_int_equal(parsed.all.count, 6);
}

TEST(test_bytes_are_latin1_and_escapes_become_utf8)
{
    PARSED(parsed, "a=\xe9\\u20ac\\ud83d\\ude00\0");
    assert_string_equal(properties_get(&parsed, "a"), "\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\xc0\x80");
}

TEST(test_a_continued_property_has_the_line_on_which_it_starts)
{
    PARSED(parsed, "# c\\\r\n\r\na=1,\\\r\n  #2\rb=3");
    assert_string_equal(properties_get(&parsed, "a"), "1,#2");
    assert_int_equal(properties_find(&parsed, "a")->line, 3);
    assert_int_equal(properties_find(&parsed, "b")->line, 5);
}

TEST(test_a_blank_after_a_continuation_backslash_is_noted)
{
    PARSED(parsed, "a=1,\\\n2,\\ \nb=\\\\ \n");
    assert_string_equal(properties_get(&parsed, "a"), "1,2, ");
    assert_int_equal(properties_find(&parsed, "a")->broken_continuation, 2);
    assert_int_equal(properties_find(&parsed, "b")->broken_continuation, 0);
}

TEST(test_a_broken_unicode_escape_is_reported_with_its_line)
{
    cleanup(properties_done) struct properties parsed = {0};
    assert_int_equal(properties_parse(BYTES("a=1\nb=C:\\users\nc=3"), PROPERTIES_LATIN1, &parsed), -EINVAL);
    assert_int_equal(parsed.error_line, 2);
    assert_int_equal(parsed.all.count, 1);
}

TEST(test_the_last_assignment_wins_before_and_after_sorting)
{
    PARSED(parsed, "b=1\na=2\nb=3\na=4");
    properties_add(&parsed, span_of("a"), span_of("override"));
    assert_string_equal(properties_get(&parsed, "b"), "3");
    properties_sort(&parsed);
    assert_string_equal(properties_get(&parsed, "a"), "override");
    assert_string_equal(properties_get(&parsed, "b"), "3");
    assert_true(properties_is_replaced(&parsed, 1));
    assert_false(properties_is_replaced(&parsed, 2));
}
