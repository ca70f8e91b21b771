#include "format/address.h"
#include "harness.h"

static const char *parsed(const char *text, int32_t default_port)
{
    struct link_fact link = {0};
    if (!address_parse(span_of(text), default_port, &link))
        return "refused";
    return pool_printf(scratch, "%d %s %d", link.node_id, link.host, link.port);
}

TEST(test_an_address_may_have_an_id_a_protocol_and_brackets)
{
    assert_string_equal(parsed("kafka-1.example:9092", 0), "-1 kafka-1.example 9092");
    assert_string_equal(parsed("3@controller:9093", 0), "3 controller 9093");
    assert_string_equal(parsed("SASL_SSL://host:1", 0), "-1 host 1");
    assert_string_equal(parsed("0@[fe80::1%eth0]:65535", 0), "0 fe80::1%eth0 65535");
}

TEST(test_an_address_without_a_port_needs_a_default)
{
    assert_string_equal(parsed("zookeeper", 2181), "-1 zookeeper 2181");
    assert_string_equal(parsed("[::1]", 2181), "-1 ::1 2181");
    assert_string_equal(parsed("kafka", 0), "refused");
}

TEST(test_what_is_no_address_is_refused)
{
    static const char *const texts[] = {"",       ":9092", "host:",  "host:0",           "host:65536", "host:-1",
                                        "host:x", "[]:1",  "a b:12", "user:word@host:1", "a/b:1",      "[::1:9092"};
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        assert_string_equal(parsed(texts[i], 2181), "refused");
    assert_string_equal(parsed(repeated("a", HOST_SIZE), 1), "refused");
}
