#include "node.h"

static struct node *stopped_by(uint64_t timeout_s, enum killer killer, uint64_t partitions)
{
    struct node *node = NODE(KRAFT);
    node->input.stop = (struct stop_fact){"kafka.service", timeout_s * 1000, killer};
    node->dirs[1].totals.partitions = partitions;
    return node;
}

TEST(test_the_stop_timeout_must_grow_with_the_partitions)
{
    assert_true(report_has(judged(stopped_by(10, KILLER_NONE, 0)), FINDING_UNIT_STOP_TIMEOUT));
    assert_true(report_has(judged(stopped_by(90, KILLER_NONE, 1300)), FINDING_UNIT_STOP_TIMEOUT));
    assert_findings(stopped_by(90, KILLER_NONE, 1000), "");
    assert_findings(stopped_by(0, KILLER_NONE, 100000), "");
}

TEST(test_a_kill_is_reported_only_with_the_unclean_stop_that_it_caused)
{
    struct node *node = stopped_by(400, KILLER_TIMEOUT, 1);
    assert_findings(node, "");

    dir_add_partition(&node->dirs[1], "orders-0", 1);
    node->dirs[1].dir.has_marker = false;
    assert_contains(finding_of(node, FINDING_UNIT_KILLED)->remedy, "TimeoutStopSec=840");
}

TEST(test_a_unit_that_never_kills_is_blamed_only_for_a_lack_of_memory)
{
    struct node *node = stopped_by(0, KILLER_TIMEOUT, 1);
    dir_add_partition(&node->dirs[1], "orders-0", 1);
    node->dirs[1].dir.has_marker = false;
    assert_false(report_has(judged(node), FINDING_UNIT_KILLED));

    node->input.stop.killer = KILLER_MEMORY;
    assert_contains(finding_of(node, FINDING_UNIT_KILLED)->message, "memory");
}
