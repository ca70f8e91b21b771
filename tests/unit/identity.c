#include "harness.h"

#include <kwarden/meta.h>

#define ID "AQIDBAUGBwgJCgsMDQ4PEA"
#define WHOLE_FILE "#\n#Thu Jan 01\ncluster.id=one-two\ndirectory.id=" ID "\nnode.id=123\nversion=1\n"

/* "CLUSTER NODE DIRECTORY", with "-" for an id that is not there. */
static const char *ids_of(struct identity ids)
{
    return pool_printf(scratch, "%s %s %s", ids.has_cluster_id ? ids.cluster_id : "-",
                       ids.has_node_id ? pool_printf(scratch, "%d", ids.node_id) : "-",
                       ids.has_directory_id ? uuid_to_text(&ids.directory_id).text : "-");
}

#define assert_salvaged(literal, expected) assert_string_equal(ids_of(identity_salvage(BYTES(literal))), (expected))

TEST(test_every_id_of_a_whole_file_is_salvaged)
{
    assert_salvaged(WHOLE_FILE, "one-two 123 " ID);
    assert_salvaged(" cluster.id = one \r\nbroker.id=0\r\n", "one 0 -");
}

TEST(test_a_file_that_is_cut_anywhere_never_gives_part_of_an_id)
{
    for (size_t size = 0; size < sizeof(WHOLE_FILE); size++) {
        char padded[sizeof(WHOLE_FILE)] = {0};
        memcpy(padded, WHOLE_FILE, size);
        struct identity cuts[] = {identity_salvage((struct span){padded, size}),
                                  identity_salvage((struct span){padded, sizeof(padded)})};
        for (size_t i = 0; i < ARRAY_SIZE(cuts); i++) {
            assert_true(!cuts[i].has_cluster_id || text_equal(cuts[i].cluster_id, "one-two"));
            assert_true(!cuts[i].has_node_id || cuts[i].node_id == 123);
            assert_true(!cuts[i].has_directory_id || text_equal(uuid_to_text(&cuts[i].directory_id).text, ID));
        }
    }
}

TEST(test_only_a_directory_id_is_salvaged_from_a_last_line_without_an_end)
{
    assert_salvaged("node.id=1\ndirectory.id=" ID, "- 1 " ID);
    assert_salvaged("directory.id=" ID "\0\0\0", "- - " ID);
    assert_salvaged("node.id=12", "- - -");
    assert_salvaged("cluster.id=one", "- - -");
}

TEST(test_a_run_of_nuls_costs_only_the_lines_that_it_touches)
{
    assert_salvaged("cluster.id=o\0\0\0e\nnode.id=1\n", "- 1 -");
    assert_salvaged("\0\0\0\0node.id=1\n", "- 1 -");
}

TEST(test_comments_and_impossible_values_are_not_salvaged)
{
    assert_salvaged("", "- - -");
    assert_salvaged("#cluster.id=one\n!node.id=1\n", "- - -");
    assert_salvaged("node.id=-1\nbroker.id=2147483648\nnode.id=1x\n", "- - -");
    assert_salvaged("cluster.id=\ncluster.id=a b\ncluster.id=a\\u00\ncluster.id=\xff\n", "- - -");
    assert_salvaged("directory.id=AAAAAAAAAAAAAAAAAAAAAQ\ndirectory.id=short\n", "- - -");
}

TEST(test_a_plain_cluster_id_is_printable_ascii_of_a_bounded_length)
{
    assert_true(cluster_id_is_plain(span_of("a=b:#!~")));
    assert_true(cluster_id_is_plain(span_of(repeated("c", CLUSTER_ID_KEPT_BYTES))));
    assert_false(cluster_id_is_plain(span_of(repeated("c", CLUSTER_ID_KEPT_BYTES + 1))));

    static const char *const odd[] = {"", "a b", "a\nnode.id=2", "a\\", "a\x7f", "caf\xc3\xa9"};
    for (size_t i = 0; i < ARRAY_SIZE(odd); i++)
        assert_false(cluster_id_is_plain(span_of(odd[i])));
}

TEST(test_a_written_file_reads_back_as_the_same_identity_in_both_versions)
{
    for (int version = 0; version <= 1; version++) {
        struct identity identity = {version, true, true, version == 1, "=a:b#", INT32_MAX, {{1, 2}}};
        struct meta meta;
        const char *text = pool_adopt(scratch, identity_to_meta_text(&identity));
        meta_parse(span_of(text), &meta);
        assert_int_equal(meta.flaw, META_SOUND);
        assert_int_equal(identity_of_meta(&meta).version, version);
        assert_string_equal(ids_of(identity_of_meta(&meta)), ids_of(identity));
        assert_contains(text, version ? "\nnode.id=" : "\nbroker.id=");
    }
}
