#include "node.h"

static struct node *with_copies(struct node *node, uint8_t first_id, uint8_t second_id)
{
    dir_add_partition(&node->dirs[0], "t-0", first_id);
    dir_add_partition(&node->dirs[1], "t-0", second_id);
    return node;
}

static struct node *running(struct node *node)
{
    node_set_running(node);
    return node;
}

static struct node *with_anomaly(const char *version, enum anomaly_kind kind)
{
    struct node *node = NODE(.version = version);
    dir_add_anomaly(&node->dirs[1], kind, SCOPE_DATA, "t-0/file");
    return node;
}

TEST(test_one_partition_in_two_dirs_fails_and_names_both)
{
    struct node *node = with_copies(NODE(KRAFT), 1, 1);
    assert_findings(node, "partition.duplicate:fails");
    assert_string_equal(finding_of(node, FINDING_PARTITION_DUPLICATE)->subject, "/d1/kafka/t-0");
    assert_contains(finding_of(node, FINDING_PARTITION_DUPLICATE)->message, "/d0/kafka/t-0");
}

TEST(test_a_copy_with_another_topic_id_is_fatal_only_where_strays_are_not_set_aside_first)
{
    assert_findings(with_copies(NODE(.version = "3.9.1"), 1, 2), "partition.duplicate:starts");
    assert_findings(with_copies(NODE(.version = "3.6.2"), 1, 2), "partition.duplicate:fails");
    assert_findings(with_copies(NODE(ZOOKEEPER), 1, 2), "partition.duplicate:fails");
}

TEST(test_a_future_log_and_similar_names_are_no_duplicates)
{
    struct node *node = NODE(ZOOKEEPER);
    dir_add_partition(&node->dirs[0], "t-1", 1);
    dir_add_partition(&node->dirs[1], "t-1.5f3c-future", 1);
    dir_add_partition(&node->dirs[1], "t-10", 1);
    dir_add_partition(&node->dirs[1], "t-1-1", 1);
    assert_findings(node, "");
}

TEST(test_many_duplicates_are_one_finding_that_names_a_fatal_one)
{
    struct node *node = with_copies(NODE(KRAFT), 1, 2);
    dir_add_partition(&node->dirs[0], "u-1", 3);
    dir_add_partition(&node->dirs[1], "u-01", 3);
    assert_string_equal(finding_of(node, FINDING_PARTITION_DUPLICATE)->subject, "/d1/kafka/u-01");
    assert_contains(finding_of(node, FINDING_PARTITION_DUPLICATE)->message, "2 partitions");
}

TEST(test_a_duplicate_on_a_running_broker_counts_when_a_second_look_shows_it_too)
{
    struct node *node = running(with_copies(NODE(KRAFT), 1, 1));
    node->input.first_check = judged(node);
    assert_int_not_equal(node->input.first_check->suspects.count, 0);
    assert_findings(node, "partition.duplicate:fails");
}

TEST(test_a_duplicate_that_only_the_second_look_shows_does_not_count)
{
    struct node *node = running(NODE(KRAFT));
    node->input.first_check = judged(node);
    assert_findings(with_copies(node, 1, 1), "");
}

TEST(test_a_passing_duplicate_in_the_first_check_does_not_hide_a_lasting_one)
{
    struct node *first = running(with_copies(NODE(KRAFT), 1, 1));
    struct node *second = running(with_copies(NODE(KRAFT), 1, 1));
    dir_add_partition(&first->dirs[0], "moving-0", 2);
    dir_add_partition(&first->dirs[1], "moving-0", 2);
    second->input.first_check = judged(first);
    assert_findings(second, "partition.duplicate:fails");
}

TEST(test_an_io_error_in_a_partition_takes_its_dir_offline_and_any_other_stops_kafka)
{
    assert_findings(with_anomaly("3.9.1", ANOMALY_EPOCHS_MALFORMED), "partition.epochs_damaged:degraded");
    assert_findings(with_anomaly("3.9.1", ANOMALY_EPOCHS_BAD_VALUE), "partition.epochs_damaged:fails");
}

TEST(test_a_missing_topic_id_is_fatal_in_3_7_0_alone)
{
    assert_findings(with_anomaly("3.6.2", ANOMALY_TOPIC_ID_MISSING), "");
    assert_findings(with_anomaly("3.7.0", ANOMALY_TOPIC_ID_MISSING), "partition.topic_id_missing:fails");
    assert_findings(with_anomaly("3.7.1", ANOMALY_TOPIC_ID_MISSING), "partition.topic_id_missing:starts");
}

TEST(test_damage_in_a_dir_that_kafka_never_opens_does_not_block)
{
    struct node *node = with_anomaly("3.9.1", ANOMALY_FOREIGN_DIR);
    node->dirs[1].meta.meta.flaw = META_BAD_ESCAPE;
    assert_findings(node, "meta.malformed:degraded dir.foreign:starts");
}
