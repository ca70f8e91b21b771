#include "format/jaas.h"
#include "harness.h"

#define MODULE "org.apache.kafka.common.security.plain.PlainLoginModule required "

static const char *password_in(const char *options)
{
    struct jaas_login login;
    const char *flaw = jaas_parse(scratch, pool_printf(scratch, MODULE "%s", options), &login);
    if (flaw)
        return flaw;
    return login.password ? login.password : "(none)";
}

TEST(test_a_jaas_option_may_be_bare_or_in_either_quotes)
{
    assert_string_equal(password_in("password=a1.b-c_$;"), "a1.b-c_$");
    assert_string_equal(password_in("username='a'\n\tpassword = 'it is \"so\"';"), "it is \"so\"");
    assert_string_equal(password_in("password=\"a;b=c/d #e\" username=\"d\";"), "a;b=c/d #e");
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
    assert_string_equal(password_in("password=\"first\" password=\"last\";"), "last");
    assert_string_equal(password_in("password=\"new\" /* password=\"old\" */; // rotated"), "new");
}

TEST(test_a_jaas_config_that_kafka_refuses_is_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"password=\"b\"", "does not end in a semicolon"},
        {"password=a/b;", "does not end in a semicolon"},
        {"/* password=\"b\";", "does not end in a semicolon"},
        {"password=\"b;", "lacks a double quote"},
        {"password=\"ab\\", "lacks a double quote"},
        {"password=123;", "lacks a double quote"},
        {"password=;", "lacks a double quote"},
        {"password", "not of the form"},
        {"password=a@b;", "not of the form"},
        {"username=\"a\", password=\"b\";", "not of the form"},
        {"username=\"a\"; password=\"b\";", "goes on after"},
        {"password=\"b\"; # rotated", "goes on after"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_contains(password_in(cases[i][0]), cases[i][1]);
    assert_contains(jaas_parse(scratch, "Module password=\"b\";", &(struct jaas_login){0}), "a flag");
}
