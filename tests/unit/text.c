#include "harness.h"

TEST(test_utf8_decodes_the_edges_of_each_length)
{
    static const struct {
        const char *text;
        uint32_t code_point;
    } cases[] = {
        {"\x7f", 0x7f},
        {"\xc2\x80", 0x80},
        {"\xdf\xbf", 0x7ff},
        {"\xe0\xa0\x80", 0x800},
        {"\xef\xbf\xbf", 0xffff},
        {"\xf0\x90\x80\x80", 0x10000},
        {"\xf4\x8f\xbf\xbf", 0x10ffff},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        uint32_t code_point = 0;
        assert_int_equal(utf8_decode(span_of(cases[i].text), &code_point), strlen(cases[i].text));
        assert_int_equal(code_point, cases[i].code_point);
    }
}

TEST(test_utf8_refuses_overlong_surrogate_cut_and_too_large_sequences)
{
    static const char *const cases[] = {"\x80",         "\xc0\x80",  "\xe0\x9f\xbf", "\xf0\x8f\xbf\xbf",
                                        "\xed\xa0\x80", "a\xe2\x82", "\xc3(",        "\xf4\x90\x80\x80",
                                        "\xff"};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_false(utf8_is_valid(span_of(cases[i])));
    assert_true(utf8_is_valid(BYTES("a\0\xe2\x82\xac")));
}

TEST(test_printable_text_escapes_controls_and_stray_bytes_and_keeps_letters)
{
    assert_string_equal(text_printable(scratch, "caf\xc3\xa9 1"), "caf\xc3\xa9 1");
    assert_string_equal(text_printable(scratch, "a\n\x1b[m\x7f\xff"), "a\\x0a\\x1b[m\\x7f\\xff");
    assert_string_equal(text_printable(scratch, "\xc2\x9b"), "\\xc2\\x9b");
    assert_string_equal(text_printable(scratch, ""), "");
}

TEST(test_printable_text_escapes_direction_marks)
{
    assert_string_equal(text_printable(scratch, "\xe2\x80\x8f"), "\\xe2\\x80\\x8f");
    assert_string_equal(text_printable(scratch, "\xe2\x80\xae\xe2\x80\xac"), "\\xe2\\x80\\xae\\xe2\\x80\\xac");
    assert_string_equal(text_printable(scratch, "\xd8\x9c"), "\\xd8\\x9c");
}

TEST(test_shell_word_is_quoted_only_as_far_as_needed)
{
    assert_string_equal(text_shell_word(scratch, "/data/1/t-0"), "/data/1/t-0");
    assert_string_equal(text_shell_word(scratch, ""), "''");
    assert_string_equal(text_shell_word(scratch, "a b;$(c)*"), "'a b;$(c)*'");
    assert_string_equal(text_shell_word(scratch, "~"), "'~'");
    assert_string_equal(text_shell_word(scratch, "it's\\\n"), "$'it\\x27s\\x5c\\x0a'");
}

TEST(test_text_is_cut_at_the_first_secret)
{
    assert_string_equal(text_without_secrets(scratch, "/d,ssl.key.PASSWORD = x"), "/d,ssl.key.PASSWORD =[hidden]");
    assert_string_equal(text_without_secrets(scratch, "token: a password=b"), "token:[hidden]");
    assert_string_equal(text_without_secrets(scratch, "/secret/a,sasl.jaas.config=x"),
                        "/secret/a,sasl.jaas.config=[hidden]");
}

TEST(test_a_secret_word_in_a_path_or_host_hides_nothing)
{
    assert_string_equal(text_without_secrets(scratch, "/srv/secret/kafka"), "/srv/secret/kafka");
    assert_string_equal(text_without_secrets(scratch, "SSL://token:9093"), "SSL://token:9093");
}

TEST(test_bytes_have_a_decimal_only_below_ten_units)
{
    assert_string_equal(text_bytes(scratch, 0), "0 B");
    assert_string_equal(text_bytes(scratch, 1023), "1023 B");
    assert_string_equal(text_bytes(scratch, 1536), "1.5 KiB");
    assert_string_equal(text_bytes(scratch, 10239), "10 KiB");
    assert_string_equal(text_bytes(scratch, UINT64_C(38) << 30), "38 GiB");
    assert_string_equal(text_bytes(scratch, UINT64_MAX), "16 EiB");
}

TEST(test_only_a_count_of_one_is_singular)
{
    assert_string_equal(text_count(scratch, 0, "file"), "0 files");
    assert_string_equal(text_count(scratch, 1, "file"), "1 file");
}

TEST(test_a_copy_is_cut_to_fit)
{
    char copy[4];
    TEXT_COPY(copy, "abcdef");
    assert_string_equal(copy, "abc");
}

TEST(test_distance_counts_single_character_edits)
{
    assert_int_equal(text_distance("kitten", "sitting"), 3);
    assert_int_equal(text_distance("", "abc"), 3);
    assert_int_equal(text_distance("abc", "abc"), 0);
}
