#include "format/jaas.h"
#include "harness.h"

#define MODULE "org.apache.kafka.common.security.plain.PlainLoginModule required "

static const char *password_in(const char *options)
{
    const char *value = jaas_option(scratch, pool_printf(scratch, MODULE "%s", options), "password");
    return value ? value : "(none)";
}

TEST(test_a_jaas_option_may_be_bare_or_in_either_quotes)
{
    assert_string_equal(password_in("password=plain;"), "plain");
    assert_string_equal(password_in("username='a'\n\tpassword = 'it is \"so\"';"), "it is \"so\"");
    assert_string_equal(password_in("password=\"a;b=c\" username=\"d\";"), "a;b=c");
    assert_string_equal(password_in("password=\"\";"), "");
}

TEST(test_a_jaas_value_has_the_escapes_of_javas_tokenizer)
{
    assert_string_equal(password_in("password=\"a\\\"b\\\\c\\td\\101\\q\";"), "a\"b\\c\tdAq");
    assert_string_equal(password_in("password=\"\\477\";"), "'7");
}

TEST(test_only_a_jaas_option_of_that_very_name_counts)
{
    assert_string_equal(password_in("user_password=\"a\" note=\"password=b\";"), "(none)");
    assert_string_equal(password_in("username=\"a\"; password=\"of another module\";"), "(none)");
    assert_string_equal(password_in("password=\"first\" password=\"last\";"), "last");
}

TEST(test_a_jaas_config_that_is_cut_short_is_read_to_its_end)
{
    assert_string_equal(password_in("password"), "(none)");
    assert_string_equal(password_in("password="), "");
    assert_string_equal(password_in("password=\"ab\\"), "ab\\");
}
