#include "format/kernel_message.h"
#include "harness.h"

static const char *meaning(const char *message)
{
    struct span device;
    enum kernel_message_kind kind = kernel_message_parse(message, &device);
    if (kind == KERNEL_MESSAGE_OTHER)
        return "other";
    return pool_printf(scratch, "%s %s", kind == KERNEL_MESSAGE_ERROR ? "error" : "mounted", text_of(device));
}

TEST(test_kernel_errors_name_their_device)
{
    assert_string_equal(meaning("EXT4-fs error (device sda10): ext4_lookup:1855: inode #2"), "error sda10");
    assert_string_equal(meaning("EXT4-fs (dm-3): Remounting filesystem read-only"), "error dm-3");
    assert_string_equal(meaning("XFS (nvme0n1p1): Corruption detected. Unmount and run xfs_repair"), "error nvme0n1p1");
    assert_string_equal(meaning("BTRFS error (device sdc: state EA): bad tree block start"), "error sdc");
    assert_string_equal(meaning("blk_update_request: I/O error, dev sdb, sector 8"), "error sdb");
    assert_string_equal(meaning("Buffer I/O error on device loop1, logical block 7"), "error loop1");
}

TEST(test_a_mount_is_told_from_an_error)
{
    assert_string_equal(meaning("EXT4-fs (sda1): mounted filesystem with ordered data mode"), "mounted sda1");
    assert_string_equal(meaning("XFS (sdb): Mounting V5 Filesystem"), "mounted sdb");
}

TEST(test_routine_kernel_messages_are_ignored)
{
    assert_string_equal(meaning("XFS (sdb): Unmounting Filesystem"), "other");
    assert_string_equal(meaning("EXT4-fs (sda1): re-mounted. Opts: errors=remount-ro"), "other");
    assert_string_equal(meaning("EXT4-fs error (device "), "other");
}

TEST(test_the_oom_killer_names_its_victim)
{
    struct oom_victim victim;
    assert_true(kernel_message_is_oom_kill("Memory cgroup out of memory: Killed process 812 (java) total-vm:9kB, "
                                           "anon-rss:8kB, file-rss:0kB, shmem-rss:0kB, UID:998 pgtables:1kB",
                                           &victim));
    assert_true(victim.pid == 812 && victim.uid == 998 && victim.is_java && victim.is_for_cgroup);
    assert_true(kernel_message_is_oom_kill("Out of memory: Killed process 7 (javac) total-vm:9kB", &victim));
    assert_true(victim.pid == 7 && victim.uid == -1 && !victim.is_java && !victim.is_for_cgroup);
    assert_false(kernel_message_is_oom_kill("java invoked oom-killer: gfp_mask=0xcc0(GFP_KERNEL), order=0", &victim));
}
