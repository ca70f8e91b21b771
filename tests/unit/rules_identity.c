#include "node.h"

#define THREE_DIRS .settings[SETTING_LOG_DIRS] = "/d0/kafka,/d1/kafka,/d2/kafka"

static void assert_blames(const struct node *node, enum finding_id id, const char *dir, const char *verdict)
{
    const struct finding *finding = finding_of(node, id);
    assert_int_equal(finding->effect, OUTCOME_FAILS);
    assert_string_equal(finding->subject, pool_printf(scratch, "%s/meta.properties", dir));
    assert_contains(finding->message, verdict);
}

TEST(test_the_minority_is_blamed_for_a_cluster_id_mismatch)
{
    struct node *node = NODE(THREE_DIRS);
    for (size_t i = 0; i < 3; i++)
        dir_add_partition(&node->dirs[i], pool_printf(scratch, "t-%zu", i), 1);
    TEXT_COPY(node->dirs[0].meta.meta.cluster_id, "two");
    assert_blames(node, FINDING_META_CLUSTER_ID_MISMATCH, "/d0/kafka", "another cluster's disk");
    assert_null(judged(node)->cluster_id);
}

TEST(test_one_dir_with_data_outweighs_several_that_were_only_formatted)
{
    struct node *node = NODE(THREE_DIRS);
    dir_add_partition(&node->dirs[2], "t-0", 1);
    TEXT_COPY(node->dirs[2].meta.meta.cluster_id, "two");
    assert_blames(node, FINDING_META_CLUSTER_ID_MISMATCH, "/d0/kafka", "formatted with the wrong id");
}

TEST(test_a_trailing_blank_is_blamed_before_anything_else)
{
    struct node *node = NODE(KRAFT);
    dir_add_partition(&node->dirs[0], "t-0", 1);
    TEXT_COPY(node->dirs[0].meta.meta.cluster_id, "one ");
    assert_blames(node, FINDING_META_CLUSTER_ID_MISMATCH, "/d0/kafka", "trailing space");
}

TEST(test_a_tie_between_cluster_ids_is_shown_and_not_settled)
{
    struct node *node = NODE(KRAFT);
    TEXT_COPY(node->dirs[1].meta.meta.cluster_id, "two");
    const char *message = finding_of(node, FINDING_META_CLUSTER_ID_MISMATCH)->message;
    assert_contains(message, "/d0/kafka has cluster.id \"one\"");
    assert_contains(message, "/d1/kafka has cluster.id \"two\"");
    assert_contains(message, "kwarden cannot tell which is wrong");
}

TEST(test_a_tie_between_node_ids_that_the_config_does_not_break_is_not_settled)
{
    struct node *node = NODE(ZOOKEEPER, .settings[SETTING_BROKER_ID] = UNSET);
    node->dirs[1].meta.meta.node_id = 2;
    assert_contains(finding_of(node, FINDING_META_NODE_ID_MISMATCH)->message, "kwarden cannot tell which is wrong");
}

TEST(test_a_disk_of_another_cluster_and_node_is_one_finding)
{
    struct node *node = NODE(KRAFT);
    TEXT_COPY(node->dirs[1].meta.meta.cluster_id, "two");
    node->dirs[1].meta.meta.node_id = 2;
    assert_findings(node, "meta.cluster_id_mismatch:fails");
}

TEST(test_the_dir_that_agrees_with_the_config_is_never_blamed)
{
    struct node *node = NODE(THREE_DIRS);
    node->dirs[1].meta.meta.node_id = node->dirs[2].meta.meta.node_id = 2;
    assert_blames(node, FINDING_META_NODE_ID_MISMATCH, "/d1/kafka", "the disk of node 2");
}

TEST(test_the_config_is_blamed_when_all_dirs_agree_and_hold_data)
{
    struct node *node = NODE(.settings[SETTING_NODE_ID] = "5");
    assert_blames(node, FINDING_META_NODE_ID_MISMATCH, "/d0/kafka", "formatted for another node");
    dir_add_partition(&node->dirs[1], "t-0", 1);
    assert_blames(node, FINDING_META_NODE_ID_MISMATCH, "/d0/kafka", "The config is probably wrong");
}

TEST(test_a_shared_directory_id_is_not_blamed_on_the_metadata_dir)
{
    struct node *node = NODE(.settings[SETTING_METADATA_LOG_DIR] = "/d1/kafka");
    node->dirs[1].meta.meta.directory_id = node->dirs[0].meta.meta.directory_id;
    assert_blames(node, FINDING_META_DIRECTORY_ID_DUPLICATE, "/d0/kafka", "/d1/kafka/meta.properties");
}

TEST(test_a_reserved_directory_id_matters_from_3_7)
{
    struct node *old = NODE(.version = "3.6.2"), *node = NODE(.version = "3.7.0");
    old->dirs[1].meta.meta.directory_id = node->dirs[1].meta.meta.directory_id = (struct uuid){0};
    assert_findings(old, "");
    assert_findings(node, "meta.directory_id_invalid:fails");
}

TEST(test_empty_meta_properties_blocks_the_start_in_kraft_mode_alone)
{
    struct node *kraft = NODE(KRAFT), *zookeeper = NODE(ZOOKEEPER);
    kraft->dirs[1].meta.meta = zookeeper->dirs[1].meta.meta = (struct meta){.contents = META_ZERO_LENGTH};
    assert_findings(kraft, "meta.empty:fails");
    assert_findings(zookeeper, "meta.empty:starts");
}
