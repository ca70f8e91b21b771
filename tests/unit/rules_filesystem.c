#include "node.h"

#include <errno.h>

static const char *severity_of_space(uint64_t free_bytes, uint64_t total_bytes)
{
    struct node *node = NODE(KRAFT);
    node->dirs[0].space.free_bytes = free_bytes;
    node->dirs[0].space.total_bytes = total_bytes;
    assert_int_equal(judged(node)->outcome, OUTCOME_STARTS);
    return *findings_of(node) ? severity_name(finding_of(node, FINDING_SPACE_LOW)->severity) : "fine";
}

static void run_out_of_inodes(struct dir_facts *dir)
{
    dir->write = (struct write_fact){.reading = reading_of(-ENOSPC), .failed_to_create = true};
    dir->space.free_inodes = 0;
}

TEST(test_space_is_low_just_under_each_share)
{
    assert_string_equal(severity_of_space(15 * GIB, 100 * GIB), "fine");
    assert_string_equal(severity_of_space(15 * GIB - 1, 100 * GIB), "warning");
    assert_string_equal(severity_of_space(5 * GIB, 100 * GIB), "warning");
    assert_string_equal(severity_of_space(5 * GIB - 1, 100 * GIB), "critical");
    assert_string_equal(severity_of_space(0, 0), "fine");
}

TEST(test_space_on_a_huge_disk_is_low_only_under_the_caps)
{
    assert_string_equal(severity_of_space(500 * GIB, 20000 * GIB), "fine");
    assert_string_equal(severity_of_space(500 * GIB - 1, 20000 * GIB), "warning");
    assert_string_equal(severity_of_space(100 * GIB, 20000 * GIB), "warning");
    assert_string_equal(severity_of_space(100 * GIB - 1, 20000 * GIB), "critical");
}

TEST(test_inodes_are_low_just_under_each_share)
{
    struct node *node = NODE(KRAFT);
    node->dirs[0].space.free_inodes = 100;
    assert_findings(node, "");
    node->dirs[0].space.free_inodes = 30;
    assert_int_equal(finding_of(node, FINDING_INODES_LOW)->severity, SEVERITY_WARNING);
    node->dirs[0].space.free_inodes = 29;
    assert_int_equal(finding_of(node, FINDING_INODES_LOW)->severity, SEVERITY_CRITICAL);
    assert_findings(node, "inodes.low:starts");
}

TEST(test_btrfs_with_its_total_of_zero_inodes_is_never_out_of_them)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].space.free_inodes = node->dirs[1].space.total_inodes = 0;
    assert_findings(node, "");
    assert_int_equal(judged(node)->dirs.items[1].free_inodes, NOT_KNOWN);
    run_out_of_inodes(&node->dirs[1]);
    assert_findings(node, "space.full:degraded");
}

TEST(test_no_inodes_block_only_where_the_lock_cannot_be_made)
{
    struct node *node = NODE(KRAFT);
    run_out_of_inodes(&node->dirs[0]);
    assert_findings(node, "inodes.full:starts");
    node->dirs[0].dir.has_marker = false;
    assert_findings(node, "inodes.full:unknown");
    node->dirs[0].lock.reading.error = ENOENT;
    assert_findings(node, "inodes.full:fails");
}

TEST(test_a_dir_that_cannot_lock_does_not_make_its_neighbours_shortage_certain)
{
    struct node *node = NODE(.settings[SETTING_LOG_DIRS] = "/d/a,/d/b");
    run_out_of_inodes(&node->dirs[0]);
    run_out_of_inodes(&node->dirs[1]);
    node->dirs[1].lock.reading.error = ENOENT;
    assert_int_equal(finding_of(node, FINDING_INODES_FULL)->severity, SEVERITY_CRITICAL);
    assert_string_equal(blocker_of(node), "nothing");
}

TEST(test_a_quota_is_told_from_a_full_disk)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].write.reading.error = EDQUOT;
    assert_findings(node, "space.quota:degraded");
    assert_contains(finding_of(node, FINDING_SPACE_QUOTA)->message, "user kafka");
}

TEST(test_network_and_memory_filesystems_only_warn)
{
    struct node *node = NODE(KRAFT);
    TEXT_COPY(node->dirs[0].place.fs_type, "nfs4");
    TEXT_COPY(node->dirs[1].place.fs_type, "tmpfs");
    assert_findings(node, "fs.network:starts fs.volatile:starts");
}

TEST(test_a_read_only_filesystem_that_claims_no_free_space_is_not_low_on_it)
{
    struct node *node = NODE(KRAFT);
    node->dirs[0].write.reading.error = EROFS;
    node->dirs[0].space.free_bytes = 1;
    assert_findings(node, "fs.read_only:fails space.low:starts");
    node->dirs[0].space.free_bytes = 0;
    assert_findings(node, "fs.read_only:fails");
    assert_int_equal(judged(node)->dirs.items[0].free_bytes, NOT_KNOWN);
}

TEST(test_a_read_only_filesystem_is_one_finding_for_all_its_dirs)
{
    struct node *node = NODE(.settings[SETTING_LOG_DIRS] = "/m/kafka,/d/a,/d/b");
    node->dirs[1].write.reading.error = node->dirs[2].write.reading.error = EROFS;
    assert_findings(node, "fs.read_only:degraded");
    assert_string_equal(finding_of(node, FINDING_FS_READ_ONLY)->subject, "/d");
}

TEST(test_a_remount_is_advised_only_where_no_error_is_recorded)
{
    struct node *node = NODE(KRAFT);
    node->dirs[1].write.reading.error = EROFS;
    node->dirs[1].place.read_only = true;
    assert_string_equal(finding_of(node, FINDING_FS_READ_ONLY)->command, "mount -o remount,rw /d1");
    node->dirs[1].health.error_count = 1;
    assert_string_equal(finding_of(node, FINDING_FS_READ_ONLY)->command, "umount /d1 && e2fsck -f /dev/sdb1");
}

TEST(test_xfs_that_has_shut_down_is_named)
{
    struct node *node = NODE(KRAFT);
    TEXT_COPY(node->dirs[1].place.fs_type, "xfs");
    node->dirs[1].dir.reading.error = EIO;
    assert_findings(node, "fs.shutdown:degraded");
}
