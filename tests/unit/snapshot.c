/* The checks on messages as they are filed in the snapshot. */
#include "node.h"

#define ADD(table, facts, type, ...) facts_add((table), (facts), (type), &(__VA_ARGS__), sizeof(__VA_ARGS__))

static struct snapshot *snapshot(void)
{
    return NODE(ZOOKEEPER)->snapshot;
}

static struct span message(const void *header, size_t header_size, struct span text)
{
    char *bytes = scratch_object(header_size + text.size, NULL);
    memcpy(bytes, header, header_size);
    memcpy(bytes + header_size, text.data, text.size);
    return (struct span){bytes, header_size + text.size};
}

static bool add_setting(struct config_facts *facts, uint32_t key, struct span value)
{
    struct span bytes =
        message(&(struct setting_fact){.key = key, .line = 4}, offsetof(struct setting_fact, value), value);
    return facts_add(&config_table, facts, FACT_SETTING, bytes.data, bytes.size);
}

static bool add_partition(struct dir_facts *facts, uint8_t topic_size, struct span name)
{
    struct span bytes =
        message(&(struct partition_fact){.topic_size = topic_size}, offsetof(struct partition_fact, name), name);
    return facts_add(&dir_table, facts, FACT_PARTITION, bytes.data, bytes.size);
}

TEST(test_a_fact_is_filed_only_at_its_exact_size)
{
    struct snapshot *s = snapshot();
    const struct {
        const struct fact_table *table;
        void *facts;
        unsigned type;
        size_t size;
    } cases[] = {
        {&user_table, &s->user, FACT_USER, sizeof(struct user_fact)},
        {&config_table, &s->config, FACT_CONFIG_FILE, sizeof(struct config_file_fact)},
        {&config_table, &s->config, FACT_CONFIG_NOTE, sizeof(struct config_note_fact)},
        {&config_table, &s->config, FACT_JAR, sizeof(struct jar_fact)},
        {&host_table, &s->host, FACT_HOST, sizeof(struct host_fact)},
        {&host_table, &s->host, FACT_PORT, sizeof(struct port_fact)},
        {&kernel_table, &s->kernel, FACT_KERNEL_ERRORS, sizeof(struct kernel_errors_fact)},
        {&dir_table, s->dirs, FACT_PLACE, sizeof(struct place_fact)},
        {&dir_table, s->dirs, FACT_DIR, sizeof(struct dir_fact)},
        {&dir_table, s->dirs, FACT_SPACE, sizeof(struct space_fact)},
        {&dir_table, s->dirs, FACT_HEALTH, sizeof(struct health_fact)},
        {&dir_table, s->dirs, FACT_META, sizeof(struct meta_fact)},
        {&dir_table, s->dirs, FACT_LOCK, sizeof(struct lock_fact)},
        {&dir_table, s->dirs, FACT_WRITE, sizeof(struct write_fact)},
        {&dir_table, s->dirs, FACT_CHECKPOINT, sizeof(struct checkpoint_fact)},
        {&dir_table, s->dirs, FACT_QUORUM_STATE, sizeof(struct quorum_state_fact)},
        {&dir_table, s->dirs, FACT_ANOMALY, sizeof(struct anomaly_fact)},
        {&dir_table, s->dirs, FACT_TOTALS, sizeof(struct totals_fact)},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        for (size_t size = cases[i].size - 1; size <= cases[i].size + 1; size++)
            assert_int_equal(facts_add(cases[i].table, cases[i].facts, cases[i].type, scratch_object(size, NULL), size),
                             size == cases[i].size);
}

TEST(test_a_fact_for_another_section_is_refused)
{
    struct snapshot *s = snapshot();
    assert_false(ADD(&dir_table, s->dirs, FACT_HOST, (struct host_fact){0}));
    assert_false(ADD(&host_table, &s->host, FACT_SPACE, (struct space_fact){0}));
    assert_false(ADD(&config_table, &s->config, FACT_USER, (struct user_fact){0}));
}

TEST(test_a_fact_with_an_index_out_of_range_is_refused)
{
    struct snapshot *s = snapshot();
    assert_false(ADD(&user_table, &s->user, FACT_USER, (struct user_fact){.group_count = MAX_GROUPS + 1}));
    assert_false(ADD(&host_table, &s->host, FACT_PORT, (struct port_fact){.listener = MAX_LISTENERS}));
    assert_false(ADD(&config_table, &s->config, FACT_CONFIG_NOTE, (struct config_note_fact){.kind = NOTE_KIND_COUNT}));
    assert_false(ADD(&dir_table, s->dirs, FACT_CHECKPOINT, (struct checkpoint_fact){.kind = CHECKPOINT_KIND_COUNT}));
    assert_false(ADD(&dir_table, s->dirs, FACT_ANOMALY, (struct anomaly_fact){.kind = ANOMALY_KIND_COUNT}));
    assert_false(ADD(&dir_table, s->dirs, FACT_ANOMALY, (struct anomaly_fact){.scope = SCOPE_COUNT}));
}

TEST(test_one_fact_too_many_is_refused)
{
    struct snapshot *s = snapshot();
    for (int i = 0; i <= MAX_KERNEL_DEVICES; i++)
        assert_int_equal(ADD(&kernel_table, &s->kernel, FACT_KERNEL_ERRORS, (struct kernel_errors_fact){0}),
                         i < MAX_KERNEL_DEVICES);
    for (int i = 0; i <= MAX_LISTENERS; i++)
        assert_int_equal(ADD(&host_table, &s->host, FACT_PORT, (struct port_fact){0}), i < MAX_LISTENERS);
}

TEST(test_a_setting_is_filed_once_with_a_known_key_and_a_terminated_value)
{
    struct config_facts *facts = &snapshot()->config;
    assert_false(add_setting(facts, SETTING_LOG_DIR, BYTES("")));
    assert_false(add_setting(facts, SETTING_LOG_DIR, BYTES("/a")));
    assert_false(add_setting(facts, SETTING_COUNT, BYTES("/a\0")));
    assert_true(add_setting(facts, SETTING_LOG_DIR, BYTES("/a\0")));
    assert_false(add_setting(facts, SETTING_LOG_DIR, BYTES("/b\0")));
    assert_string_equal(facts->settings[SETTING_LOG_DIR].value, "/a");
    assert_int_equal(facts->settings[SETTING_LOG_DIR].line, 4);
}

TEST(test_a_partition_needs_a_terminated_file_name)
{
    struct dir_facts *facts = snapshot()->dirs;
    assert_false(add_partition(facts, 1, BYTES("t-0")));
    assert_false(add_partition(facts, 1, (struct span){repeated("t", NAME_MAX + 1), NAME_MAX + 2}));
    assert_true(add_partition(facts, 1, (struct span){repeated("t", NAME_MAX), NAME_MAX + 1}));
    assert_int_equal(facts->partitions.count, 1);
}

TEST(test_a_partition_whose_topic_is_longer_than_its_name_is_not_filed)
{
    struct dir_facts *facts = snapshot()->dirs;
    assert_false(add_partition(facts, 200, BYTES("t-0\0")));
    assert_int_equal(facts->partitions.count, 0);
}
