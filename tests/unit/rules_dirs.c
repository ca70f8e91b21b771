/* Log dirs as a whole: unmounted volumes, aliases, locks and the last stop. */
#include "node.h"

#include <errno.h>

static struct node *unmounted(struct node *node, bool writable)
{
    node->dirs[1] = (struct dir_facts){
        .job.state = JOB_DONE,
        .place = {.reading = reading_of(0), .mount = "/", .fs_type = "ext4", .missing_mount = "/d1"},
        .dir = {.reading = reading_of(-ENOENT), .creatable = writable},
    };
    return node;
}

TEST(test_an_unmounted_volume_is_unsafe_where_kafka_would_write_beneath_it)
{
    struct node *node = unmounted(NODE(ZOOKEEPER), true);
    assert_findings(node, "mount.missing:unsafe");
    assert_string_equal(finding_of(node, FINDING_MOUNT_MISSING)->command, "mount /d1");
}

TEST(test_an_unmounted_volume_that_kafka_takes_offline_does_not_hold_back_the_others)
{
    assert_findings(unmounted(NODE(ZOOKEEPER), false), "mount.missing:degraded");
}

TEST(test_an_unmounted_volume_replaces_the_failures_that_it_explains)
{
    assert_findings(unmounted(NODE(KRAFT), true), "mount.missing:fails");
}

TEST(test_a_formatted_dir_beneath_an_unmounted_volume_is_unsafe_in_every_release)
{
    struct node *node = NODE(.version = "");
    TEXT_COPY(node->dirs[1].place.missing_mount, "/d1");
    assert_findings(node, "mount.missing:unsafe version.unknown:none");
}

TEST(test_a_noauto_line_does_not_block_a_dir_that_is_in_use_without_it)
{
    struct node *node = NODE(KRAFT);
    TEXT_COPY(node->dirs[1].place.missing_mount, "/d1");
    node->dirs[1].place.missing_mount_is_manual = true;
    assert_findings(node, "mount.missing:unsafe");
    dir_add_partition(&node->dirs[1], "t-0", 1);
    assert_findings(node, "mount.missing:starts");
}

TEST(test_two_paths_to_one_directory_are_one_finding)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].dir = node->dirs[0].dir;
    dir_add_partition(&node->dirs[0], "t-0", 1);
    dir_add_partition(&node->dirs[1], "t-0", 1);
    assert_findings(node, "dir.duplicate:fails");
}

TEST(test_a_brokers_locks_stop_the_gate_and_are_no_finding_in_a_check)
{
    struct node *node = NODE(KRAFT);
    node_set_running(node);
    assert_findings(node, "");
    assert_true(judged(node)->broker_running);
    node->input.before_start = true;
    assert_findings(node, "lock.held:fails");
}

TEST(test_a_dir_without_a_marker_is_unclean_only_if_it_has_partitions)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].dir.has_marker = false;
    assert_string_equal(judged(node)->dirs.items[1].shutdown, "fresh");
    dir_add_partition(&node->dirs[1], "t-0", 1);
    node->dirs[1].totals.recovery_bytes = 38 * GIB;
    assert_findings(node, "shutdown.unclean:starts");
    assert_contains(finding_of(node, FINDING_SHUTDOWN_UNCLEAN)->message, "38 GiB");
}

TEST(test_what_is_denied_to_another_user_says_nothing_of_the_broker)
{
    struct node *node = NODE(KRAFT);
    node->dirs[0].write.reading.error = node->dirs[1].write.reading.error = EACCES;
    assert_findings(node, "access.denied:fails access.denied:fails");
    node->snapshot->user.viewpoint = VIEW_CALLER;
    node->snapshot->user.user.uid = 2000;
    assert_findings(node, "user.not_broker:unknown");
}
