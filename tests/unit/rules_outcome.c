/* How findings fold into one outcome, for one release and for several. */
#include "node.h"

#include <errno.h>

TEST(test_a_healthy_node_has_no_findings)
{
    const struct report *report = judged(NODE(.version = "4.1.0"));
    assert_int_equal(report->findings.count, 0);
    assert_int_equal(report->outcome, OUTCOME_STARTS);
    assert_int_equal(report->status, STATUS_OK);
    assert_int_equal(report->node_id, 1);
    assert_string_equal(report->cluster_id, "one");
    assert_string_equal(report->dirs.items[1].shutdown, "clean");
    assert_findings(NODE(ZOOKEEPER), "");
}

TEST(test_an_offline_data_dir_does_not_block)
{
    struct node *node = NODE(KRAFT);
    dir_damage_checkpoint(&node->dirs[1]);
    assert_findings(node, "checkpoint.damaged:degraded");
    assert_string_equal(blocker_of(node), "nothing");
}

TEST(test_an_offline_metadata_dir_is_fatal_from_3_7)
{
    struct node *old = NODE(.version = "3.6.2"), *node = NODE(.version = "3.7.0");
    dir_damage_checkpoint(&old->dirs[0]);
    dir_damage_checkpoint(&node->dirs[0]);
    assert_findings(old, "checkpoint.damaged:degraded");
    assert_findings(node, "checkpoint.damaged:fails");
    assert_contains(finding_of(node, FINDING_CHECKPOINT_DAMAGED)->message, "it is the metadata dir");
}

TEST(test_losing_the_last_dir_is_fatal_whatever_took_the_others)
{
    struct node *node = NODE(ZOOKEEPER);
    dir_damage_checkpoint(&node->dirs[0]);
    assert_findings(node, "checkpoint.damaged:degraded");
    node->dirs[1].write.reading.error = EROFS;
    assert_findings(node, "fs.read_only:fails checkpoint.damaged:fails");
}

TEST(test_a_separate_metadata_dir_does_not_count_as_a_dir_that_is_left)
{
    struct node *node = NODE(.settings = {[SETTING_LOG_DIRS] = "/d0/kafka", [SETTING_METADATA_LOG_DIR] = "/m/kafka"});
    dir_damage_checkpoint(&node->dirs[0]);
    assert_findings(node, "checkpoint.damaged:fails");
}

TEST(test_a_dir_that_fails_while_loading_halts_a_migrating_broker)
{
    struct node *node = NODE(ZOOKEEPER, .settings[SETTING_MIGRATION] = "true");
    dir_damage_checkpoint(&node->dirs[1]);
    assert_findings(node, "checkpoint.damaged:fails");
}

TEST(test_a_dir_that_is_offline_before_loading_does_not_halt_a_migrating_broker)
{
    struct node *node = NODE(ZOOKEEPER, .settings[SETTING_MIGRATION] = "true");
    node->dirs[1].meta.reading.error = EACCES;
    assert_findings(node, "access.denied:degraded");
}

TEST(test_a_full_metadata_dir_blocks_only_if_kafka_has_nothing_to_free)
{
    struct node *node = NODE(KRAFT);
    node->dirs[0].write.reading.error = ENOSPC;
    assert_findings(node, "space.full:fails");

    node->dirs[0].totals.reclaimable_files = 1;
    assert_findings(node, "space.full:unknown");
}

TEST(test_a_full_last_dir_makes_another_dirs_damage_block_only_if_kafka_has_nothing_to_free)
{
    struct node *node = NODE(ZOOKEEPER);
    node->dirs[0].write.reading.error = ENOSPC;
    dir_damage_checkpoint(&node->dirs[1]);
    assert_findings(node, "space.full:fails checkpoint.damaged:fails");

    node->dirs[0].totals.reclaimable_files = 1;
    assert_findings(node, "space.full:unknown checkpoint.damaged:unknown");
}

TEST(test_a_hung_disk_does_not_block)
{
    struct node *node = NODE(ZOOKEEPER);
    node->dirs[0] = (struct dir_facts){.job = {.state = JOB_HUNG, .timeout_ms = 10000, .step = "opening it"}};
    dir_damage_checkpoint(&node->dirs[1]);
    assert_findings(node, "disk.hung:unknown checkpoint.damaged:degraded");
    assert_contains(finding_of(node, FINDING_DISK_HUNG)->message, "10 s while kwarden was opening it");
}

TEST(test_kwardens_own_trouble_does_not_cancel_an_established_failure)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].meta.reading.error = ENOENT;
    node->dirs[0].job.state = JOB_HUNG;
    node->dirs[1].job.state = JOB_FAILED;
    assert_findings(node, "meta.missing:fails disk.hung:unknown probe.failed:unknown");
    assert_int_equal(judged(node)->outcome, OUTCOME_FAILS);
}

TEST(test_a_scan_that_ran_out_of_time_says_what_it_did_not_reach)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].job.state = JOB_CUT_SHORT;
    node->dirs[1].totals = (struct totals_fact){.partitions_listed = 10, .partitions_scanned = 3};
    assert_findings(node, "probe.timeout:unknown");
    assert_contains(finding_of(node, FINDING_PROBE_TIMEOUT)->message, "7 of its 10 partitions");
    assert_int_equal(judged(node)->dirs.items[1].partitions, NOT_KNOWN);
}

TEST(test_a_finding_that_is_off_leaves_the_outcome_alone)
{
    struct node *node = NODE(KRAFT);
    dir_damage_checkpoint(&node->dirs[0]);
    node->policies[FINDING_CHECKPOINT_DAMAGED] = POLICY_OFF;
    assert_findings(node, "");
}

TEST(test_an_unknown_version_blocks_what_fails_in_every_release)
{
    struct node *node = NODE(.version = "");
    dir_add_anomaly(&node->dirs[1], ANOMALY_FOREIGN_DIR, SCOPE_DATA, "lost+found");
    assert_findings(node, "dir.foreign:fails version.unknown:none");
}

TEST(test_an_unknown_or_newer_version_lets_through_what_fails_in_only_some_releases)
{
    static const char *const versions[] = {"", "99.0.0"};
    for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
        struct node *node = NODE(.version = versions[i]);
        dir_damage_checkpoint(&node->dirs[0]);
        assert_findings(node, "checkpoint.damaged:unknown version.unknown:none");
    }
}

TEST(test_different_causes_that_together_stop_every_release_block)
{
    struct node *node = NODE(.version = "");
    node->dirs[1].meta.meta.flaw = META_V1_LACKS_NODE_ID;
    dir_damage_checkpoint(&node->dirs[0]);
    assert_int_equal(judged(node)->outcome, OUTCOME_FAILS);
}

TEST(test_an_allowed_finding_does_not_make_one_of_only_some_releases_block)
{
    struct node *node = NODE(.version = "");
    dir_damage_checkpoint(&node->dirs[0]);
    ARRAY_PUSH(node->snapshot->host.taken_ports, (struct port_fact){.certain = true});
    node->policies[FINDING_PORT_IN_USE] = POLICY_ALLOW;
    assert_string_equal(blocker_of(node), "nothing");
}

TEST(test_the_jars_version_is_used_unless_one_is_given)
{
    struct node *found = NODE(.version = ""), *given = NODE(.version = "4.1.0");
    assert_true(kafka_version_parse("3.6.2", &found->snapshot->config.jar.version));
    given->snapshot->config.jar = found->snapshot->config.jar;
    assert_string_equal(judged(found)->kafka_version, "3.6.2");
    assert_string_equal(judged(given)->kafka_version, "4.1.0");
}
