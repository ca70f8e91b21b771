#include "node.h"

/* 10,000 segments in 1,000 logs, and 500 transaction indexes. */
static struct node *large_node(void)
{
    struct node *node = NODE(KRAFT);
    for (size_t i = 0; i < 2; i++)
        node->dirs[i].totals =
            (struct totals_fact){.complete = true, .segments = 5000, .open_logs = 500, .txn_indexes = 250};
    return node;
}

static struct node *with_descriptors(uint64_t limit)
{
    struct node *node = large_node();
    node->input.open_files_limit = limit;
    return node;
}

static struct node *with_mappings(uint64_t limit)
{
    struct node *node = large_node();
    node->snapshot->host.limits = (struct host_fact){.reading = reading_of(0), .max_map_count = limit};
    return node;
}

TEST(test_too_few_descriptors_for_the_segments_fail_and_a_tight_limit_warns)
{
    assert_findings(with_descriptors(10500), "limit.open_files:fails");
    assert_findings(with_descriptors(11000), "limit.open_files:starts");
    assert_findings(with_descriptors(20000), "");
}

TEST(test_an_unknown_or_endless_descriptor_limit_is_no_finding)
{
    assert_findings(with_descriptors(0), "");
    assert_findings(with_descriptors(UINT64_MAX), "");
}

TEST(test_the_segments_of_a_dir_that_is_never_opened_take_no_descriptors)
{
    struct node *node = with_descriptors(10000);
    node->dirs[1].meta.meta.flaw = META_BAD_ESCAPE;
    assert_findings(node, "meta.malformed:degraded");
}

TEST(test_a_running_broker_is_held_against_its_own_descriptor_limit)
{
    struct node *node = with_descriptors(1024);
    node_set_running(node);
    node->dirs[0].lock.holder_open_files = 100000;
    assert_findings(node, "");
}

TEST(test_the_floor_of_the_mappings_fails_and_their_ceiling_only_warns)
{
    assert_findings(with_mappings(1999), "limit.memory_maps:fails");
    assert_findings(with_mappings(2000), "limit.memory_maps:starts");
    assert_findings(with_mappings(20000), "limit.memory_maps:starts");
    assert_findings(with_mappings(65530), "");
}
