#include "harness.h"

#include <kwarden/endpoint.h>

static const char *parts(const char *text)
{
    struct endpoint endpoint;
    if (!endpoint_parse(span_of(text), &endpoint))
        return "refused";
    return pool_printf(scratch, "%s|%s|%d", endpoint.name, endpoint.host, endpoint.port);
}

TEST(test_an_endpoint_has_its_name_in_upper_case_and_its_host_without_brackets)
{
    assert_string_equal(parts("internal://Kafka-1.example:9092"), "INTERNAL|Kafka-1.example|9092");
    assert_string_equal(parts("SSL://:0"), "SSL||0");
    assert_string_equal(parts("A://[fe80::1%eth0]:9093"), "A|fe80::1%eth0|9093");
}

TEST(test_an_endpoint_needs_a_scheme_a_plain_host_and_a_port)
{
    static const char *const cases[] = {"",         "host:9092", "A:/host:1", "A://host",   "A://host:",
                                        "A://h:+1", "A://h:1/",  "A://a b:1", "A://${h}:1", "A://h:1 # c"};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_string_equal(parts(cases[i]), "refused");
}
