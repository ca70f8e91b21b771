#include "node.h"

#include <errno.h>

#define HOUR 3600.0

struct watched {
    struct node *node;
    struct dir_facts *dir; /* /d1/kafka */
    struct watch_input watch;
};

static struct watched *watching(struct node *node)
{
    static const struct report nothing;
    struct watched *watched = scratch_object(sizeof(*watched), NULL);
    *watched = (struct watched){node, &node->dirs[1], {.previous = &nothing}};
    node_set_running(node);
    node->input.watch = &watched->watch;
    return watched;
}

/* Makes a report, which then stands, and returns the severity that the finding has in it. */
static const char *next_severity(struct watched *watched, enum finding_id id)
{
    watched->watch.previous = judged(watched->node);
    const struct finding *finding = report_find(watched->watch.previous, id, "/d1");
    return finding ? severity_name(finding->severity) : "fine";
}

static const char *with_space(struct watched *watched, uint64_t free_bytes)
{
    watched->dir->space.free_bytes = free_bytes;
    return next_severity(watched, FINDING_SPACE_LOW);
}

static const char *with_inodes(struct watched *watched, uint64_t free_inodes)
{
    watched->dir->space.free_inodes = free_inodes;
    return next_severity(watched, FINDING_INODES_LOW);
}

static const char *full_in(struct watched *watched, double seconds)
{
    watched->dir->history.bytes = (struct forecast){seconds, (double)GIB / HOUR, 7200};
    return next_severity(watched, FINDING_SPACE_FILLING);
}

static const char *after_writes(struct watched *watched, unsigned slow, unsigned fast)
{
    watched->dir->history.slow_writes = slow;
    watched->dir->history.fast_writes = fast;
    return next_severity(watched, FINDING_DISK_SLOW);
}

TEST(test_low_space_eases_only_a_fifth_or_two_points_above_its_threshold)
{
    struct watched *watched = watching(NODE(KRAFT));
    assert_string_equal(with_space(watched, 15 * GIB), "fine");
    assert_string_equal(with_space(watched, 15 * GIB - 1), "warning");
    assert_string_equal(with_space(watched, 5 * GIB), "warning");
    assert_string_equal(with_space(watched, 5 * GIB - 1), "critical");
    assert_string_equal(with_space(watched, 6 * GIB - 1), "critical");
    assert_string_equal(with_space(watched, 6 * GIB), "warning");
    assert_string_equal(with_space(watched, 17 * GIB - 1), "warning");
    assert_string_equal(with_space(watched, 17 * GIB), "fine");
    assert_string_equal(with_space(watched, 15 * GIB), "fine");
}

TEST(test_a_cap_and_an_amount_have_the_same_margin)
{
    struct watched *capped = watching(NODE(KRAFT));
    capped->dir->space.total_bytes = 20000 * GIB;
    assert_string_equal(with_space(capped, 499 * GIB), "warning");
    assert_string_equal(with_space(capped, 599 * GIB), "warning");
    assert_string_equal(with_space(capped, 601 * GIB), "fine");

    struct watched *fixed = watching(NODE(KRAFT));
    fixed->node->input.thresholds.space_warning = (struct threshold){.amount = 30 * GIB};
    assert_string_equal(with_space(fixed, 29 * GIB), "warning");
    assert_string_equal(with_space(fixed, 31 * GIB), "warning");
    assert_string_equal(with_space(fixed, 33 * GIB), "fine");
}

TEST(test_low_inodes_ease_only_a_fifth_above_their_threshold)
{
    struct watched *watched = watching(NODE(KRAFT));
    assert_string_equal(with_inodes(watched, 29), "critical");
    assert_string_equal(with_inodes(watched, 35), "critical");
    assert_string_equal(with_inodes(watched, 37), "warning");
    assert_string_equal(with_inodes(watched, 119), "warning");
    assert_string_equal(with_inodes(watched, 120), "fine");
}

TEST(test_a_margin_belongs_to_the_filesystem_that_was_low)
{
    struct watched *watched = watching(NODE(KRAFT));
    watched->node->dirs[0].space.free_bytes = 10 * GIB;
    with_space(watched, 50 * GIB);
    assert_string_equal(with_space(watched, 16 * GIB), "fine");
}

TEST(test_a_forecast_warns_under_a_day_is_critical_under_four_hours_and_eases_a_quarter_later)
{
    struct watched *watched = watching(NODE(KRAFT));
    assert_string_equal(full_in(watched, 24 * HOUR), "fine");
    assert_string_equal(full_in(watched, 24 * HOUR - 1), "warning");
    assert_string_equal(full_in(watched, 4 * HOUR), "warning");
    assert_string_equal(full_in(watched, 4 * HOUR - 1), "critical");
    assert_string_equal(full_in(watched, 5 * HOUR - 1), "critical");
    assert_string_equal(full_in(watched, 5 * HOUR), "warning");
    assert_string_equal(full_in(watched, 30 * HOUR - 1), "warning");
    assert_string_equal(full_in(watched, 30 * HOUR), "fine");
}

TEST(test_forecast_limits_of_zero_never_warn)
{
    struct watched *watched = watching(NODE(KRAFT));
    watched->node->input.thresholds.full_warning_ms = watched->node->input.thresholds.full_critical_ms = 0;
    assert_string_equal(full_in(watched, 0), "fine");
}

TEST(test_a_forecast_names_its_rate_and_gives_way_to_a_disk_that_is_full)
{
    struct watched *watched = watching(NODE(KRAFT));
    watched->dir->history.inodes = (struct forecast){HOUR, 0.25, 7200};
    assert_findings(watched->node, "inodes.filling:starts");
    assert_contains(finding_of(watched->node, FINDING_INODES_FILLING)->message, "900 inodes an hour");

    watched->dir->write.reading = reading_of(-ENOSPC);
    assert_string_equal(full_in(watched, HOUR), "fine");
    assert_string_equal(with_space(watched, 0), "fine");
    assert_true(report_has(watched->watch.previous, FINDING_SPACE_FULL));
}

TEST(test_a_disk_is_slow_after_three_slow_writes_until_three_fast_ones)
{
    struct watched *watched = watching(NODE(KRAFT));
    assert_string_equal(after_writes(watched, 2, 0), "fine");
    assert_string_equal(after_writes(watched, 3, 0), "warning");
    assert_string_equal(after_writes(watched, 0, 2), "warning");
    assert_string_equal(after_writes(watched, 0, 3), "fine");
}

TEST(test_a_muted_dir_is_one_finding_that_does_not_bear_on_the_start)
{
    struct watched *watched = watching(NODE(KRAFT));
    memset(watched->dir, 0, sizeof(*watched->dir));
    watched->dir->history.muted_until = 86400;
    assert_findings(watched->node, "dir.muted:none");
    assert_contains(finding_of(watched->node, FINDING_DIR_MUTED)->message, "1970-01-02");
    assert_int_equal(judged(watched->node)->outcome, OUTCOME_STARTS);
}

TEST(test_a_fault_in_a_dir_that_has_left_the_config_does_not_bear_on_the_start)
{
    struct watched *watched = watching(NODE(KRAFT));
    struct snapshot *snapshot = watched->node->snapshot;
    watched->dir->write.reading = reading_of(-EROFS);
    assert_findings(watched->node, "fs.read_only:degraded");

    snapshot->node.dir_count--;
    snapshot->former_count++;
    assert_findings(watched->node, "fs.read_only:none");
    watched->dir->dir.reading = reading_of(-ENOENT);
    assert_findings(watched->node, "");
}

TEST(test_a_crash_loop_names_its_count)
{
    struct watched *watched = watching(NODE(KRAFT));
    assert_findings(watched->node, "");
    watched->watch.crashes = 4;
    watched->watch.crash_window_seconds = 600;
    assert_findings(watched->node, "broker.crash_loop:none");
    assert_contains(finding_of(watched->node, FINDING_BROKER_CRASH_LOOP)->message, "4 times within 10 min");
}

TEST(test_a_partition_in_two_dirs_may_be_a_move_only_while_the_broker_runs)
{
    struct watched *watched = watching(NODE(KRAFT));
    for (size_t i = 0; i < 2; i++) {
        dir_add_partition(&watched->node->dirs[i], "orders-0", 1);
        ARRAY_PUSH(watched->node->dirs[i].partition_keys, 7);
    }
    const struct report *report = judged(watched->node);
    assert_true(report->suspects.items[report->suspects.count - 1].awaits_sync);

    watched->node->dirs[0].lock.held = watched->node->dirs[1].lock.held = false;
    report = judged(watched->node);
    assert_false(report->suspects.items[report->suspects.count - 1].awaits_sync);
}
