#include "harness.h"

#include <kwarden/meta.h>

static struct meta parsed(const char *text)
{
    struct meta meta;
    meta_parse(span_of(text), &meta);
    return meta;
}

TEST(test_version_1_meta_yields_its_three_ids)
{
    struct meta meta =
        parsed("#\nnode.id=3\nbroker.id=9\ndirectory.id=AQAAAAAAAAAAAAAAAAAAAA\nversion=1\ncluster.id=c \n");
    assert_int_equal(meta.flaw, META_SOUND);
    assert_int_equal(meta.node_id, 3);
    assert_string_equal(meta.cluster_id, "c ");
    assert_true(meta.has_directory_id && meta.directory_id.bytes[0] == 1);
}

TEST(test_meta_without_a_version_is_version_0_and_ignores_node_id)
{
    assert_int_equal(parsed("broker.id=7\nnode.id=x").node_id, 7);
    assert_int_equal(parsed("node.id=3").flaw, META_SOUND);
    assert_false(parsed("node.id=3").has_node_id);
}

TEST(test_meta_has_the_first_flaw_that_kafka_meets)
{
    assert_int_equal(parsed("version=2\na=\\u1").flaw, META_BAD_ESCAPE);
    assert_int_equal(parsed("version=2\nbroker.id=x").flaw, META_BAD_VERSION);
    assert_int_equal(parsed("version=1").flaw, META_V1_LACKS_NODE_ID);
    assert_int_equal(parsed("version=1\nnode.id=1").flaw, META_V1_LACKS_CLUSTER_ID);
}

TEST(test_only_the_version_of_meta_is_trimmed)
{
    struct meta meta = parsed("version=1 \nnode.id=1 \ncluster.id=c");
    assert_true(meta.version == 1 && meta.version_has_blanks);
    assert_int_equal(meta.flaw, META_BAD_NODE_ID);
    assert_string_equal(meta.bad_value, "1 ");
}

TEST(test_an_empty_directory_id_is_bad_and_not_absent)
{
    assert_true(parsed("directory.id=").bad_directory_id);
    assert_false(parsed("version=0").bad_directory_id);
}

TEST(test_the_kinds_of_empty_meta_are_told_apart)
{
    struct meta meta;
    meta_parse(BYTES("\0\0\0"), &meta);
    assert_int_equal(meta.contents, META_ALL_NUL);
    assert_int_equal(parsed("").contents, META_ZERO_LENGTH);
    assert_int_equal(parsed("#\na=1").contents, META_NO_KNOWN_KEYS);
}

TEST(test_cluster_ids_too_long_to_keep_still_differ)
{
    struct meta a = parsed(pool_printf(scratch, "cluster.id=%sa", repeated("x", 300)));
    struct meta b = parsed(pool_printf(scratch, "cluster.id=%sb", repeated("x", 300)));
    assert_string_not_equal(a.cluster_id, b.cluster_id);
}

TEST(test_the_digest_of_meta_ignores_order_comments_and_replaced_values)
{
    assert_int_equal(parsed("a=1\nb=2").digest, parsed("#x\nb=9\nb=2\na=1").digest);
    assert_int_not_equal(parsed("a=1\nb=2").digest, parsed("a=2\nb=1").digest);
}
