#include "format/placeholder.h"
#include "harness.h"

static const char *parts(const char *text)
{
    struct placeholder found;
    if (!placeholder_find(text, &found))
        return "none";
    return pool_printf(scratch, "%s|%s|%s|%s", text_of(found.whole), text_of(found.provider), text_of(found.path),
                       text_of(found.key));
}

TEST(test_a_placeholder_splits_at_its_first_two_colons)
{
    assert_string_equal(parts("/d/${env:N}/${env:M}"), "${env:N}|env||N");
    assert_string_equal(parts("${file:/a:b:c}"), "${file:/a:b:c}|file|/a|b:c");
}

TEST(test_braces_without_a_colon_or_an_end_are_no_placeholder)
{
    assert_string_equal(parts("${HOME}:${env:N"), "none");
    assert_string_equal(parts("${HOME}${env:N}"), "${env:N}|env||N");
}

TEST(test_placeholders_do_not_nest)
{
    assert_string_equal(parts("${a:${b:c}}"), "${a:${b:c}|a|${b|c");
}
