#include "node.h"

#include <errno.h>

static void done(void *facts)
{
    dir_facts_done(facts);
}

/* Every section is filled, and carries the mark. */
static struct dir_facts *marked(uint8_t mark)
{
    struct dir_facts *facts = scratch_object(sizeof(*facts), done);
    facts->place.reading = reading_of(0);
    facts->place.lost_found_count = facts->health.error_count = mark;
    facts->dir.inode = facts->space.free_bytes = facts->meta.contents_digest = facts->write.latency_us = mark;
    facts->lock.pid = facts->quorum_state.reading.error = facts->checkpoints[CHECKPOINT_CLEANER].reading.error = mark;
    facts->entries = (struct entries_fact){.reading = reading_of(0), .partitions_listed = mark, .partitions = mark};
    facts->totals = (struct totals_fact){.complete = true, .segments = mark};
    facts->history.slow_writes = mark;
    ARRAY_PUSH(facts->partition_keys, mark);
    dir_add_partition(facts, "orders-0", mark);
    dir_add_anomaly(facts, ANOMALY_TAIL_TORN, SCOPE_DATA, pool_printf(scratch, "torn-%u", mark));
    return facts;
}

static void assert_quick_probe(const struct dir_facts *facts, uint8_t mark)
{
    const uint64_t marks[] = {facts->place.lost_found_count, facts->health.error_count,   facts->dir.inode,
                              facts->space.free_bytes,       facts->meta.contents_digest, facts->write.latency_us,
                              (uint64_t)facts->lock.pid,     facts->entries.partitions};
    for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
        assert_int_equal(marks[i], mark);
    assert_int_equal(facts->partition_keys.count ? facts->partition_keys.items[0] : 0, mark);
}

static const char *examples_of(const struct dir_facts *facts)
{
    const char *all = "";
    for (size_t i = 0; i < facts->examples.count; i++)
        all = pool_printf(scratch, "%s%s%s", all, i ? " " : "", facts->examples.items[i].path);
    return all;
}

static void assert_scan(const struct dir_facts *facts, uint8_t mark)
{
    assert_int_equal(facts->totals.segments, mark);
    assert_int_equal(facts->quorum_state.reading.error, mark);
    assert_int_equal(facts->checkpoints[CHECKPOINT_CLEANER].reading.error, mark);
    assert_int_equal(facts->partitions.count ? facts->partitions.items[0]->topic_id.bytes[0] : 0, mark);
    assert_string_equal(examples_of(facts), mark ? pool_printf(scratch, "torn-%u", mark) : "");
}

static void list_foreign_dirs(struct dir_facts *facts, uint64_t count)
{
    facts->entries.anomalies[0].count = count;
    for (size_t i = 0; i < count && i < MAX_EXAMPLES; i++)
        TEXT_COPY(facts->entries.anomalies[0].names[i], pool_printf(scratch, "f%zu", i));
}

TEST(test_a_new_quick_probe_leaves_the_scan_and_the_history)
{
    struct dir_facts *to = marked(1), *from = marked(2);
    dir_facts_take_quick(to, from);
    assert_quick_probe(to, 2);
    assert_scan(to, 1);
    assert_quick_probe(from, 0);
    assert_scan(from, 2);
    assert_int_equal(to->history.slow_writes, 1);
}

TEST(test_a_new_scan_leaves_the_quick_probe_and_the_history)
{
    struct dir_facts *to = marked(1), *from = marked(2);
    dir_facts_take_scan(to, from);
    assert_quick_probe(to, 1);
    assert_scan(to, 2);
    assert_quick_probe(from, 2);
    assert_scan(from, 0);
    assert_int_equal(to->history.slow_writes, 1);
}

TEST(test_the_entries_of_a_new_quick_probe_replace_those_of_the_scan)
{
    struct dir_facts *to = marked(1), *from = marked(2);
    dir_add_anomaly(to, ANOMALY_STRAY_DIR, SCOPE_DATA, "stray");
    dir_add_anomaly(to, ANOMALY_REMOTE_CACHE, SCOPE_DATA, "cache");
    list_foreign_dirs(from, 100);
    dir_facts_take_quick(to, from);
    assert_string_equal(examples_of(to), "torn-1 f0 f1 f2 f3 f4");
    assert_int_equal(to->totals.anomalies[SCOPE_DATA][ANOMALY_FOREIGN_DIR], 100);
    assert_int_equal(to->totals.anomalies[SCOPE_DATA][ANOMALY_STRAY_DIR], 0);
    assert_int_equal(to->totals.partitions, 2);
    assert_int_equal(to->totals.partitions_listed, 2);
}

TEST(test_a_listing_that_failed_replaces_nothing)
{
    struct dir_facts *to = marked(1), *from = marked(2);
    dir_add_anomaly(to, ANOMALY_FOREIGN_DIR, SCOPE_DATA, "foreign");
    from->entries.reading = reading_of(-EIO);
    dir_facts_take_quick(to, from);
    assert_string_equal(examples_of(to), "torn-1 foreign");
    assert_int_equal(to->totals.partitions, 1);
}

TEST(test_a_forgotten_scan_leaves_what_the_quick_probe_has_listed)
{
    struct dir_facts *facts = marked(3);
    list_foreign_dirs(facts, 1);
    dir_facts_forget_scan(facts);
    assert_quick_probe(facts, 3);
    assert_false(facts->totals.complete);
    assert_int_equal(facts->partitions.count, 0);
    assert_int_equal(facts->totals.partitions, 3);
    assert_string_equal(examples_of(facts), "f0");
}
