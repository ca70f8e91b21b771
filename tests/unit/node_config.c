#include "node.h"

/* "PATH(lm)", with l for a listed dir and m for the metadata dir. */
static const char *dirs_of(const struct node *node)
{
    const char *all = "";
    for (const struct log_dir *dir = node->config->dirs; dir < node->config->dirs + node->config->dir_count; dir++)
        all =
            pool_printf(scratch, "%s%s(%s%s)", all, dir->path, dir->is_listed ? "l" : "", dir->is_metadata ? "m" : "");
    return all;
}

TEST(test_log_dirs_wins_over_log_dir_even_when_empty)
{
    assert_string_equal(dirs_of(NODE(.settings[SETTING_LOG_DIR] = "/x")), "/d0/kafka(lm)/d1/kafka(l)");
    assert_string_equal(dirs_of(NODE(.settings = {[SETTING_LOG_DIRS] = "", [SETTING_LOG_DIR] = "/x"})), "");
    assert_string_equal(dirs_of(NODE(.settings = {[SETTING_LOG_DIRS] = UNSET, [SETTING_LOG_DIR] = "/x,y"})),
                        "/x(lm)/srv/y(l)");
    assert_string_equal(dirs_of(NODE(.settings[SETTING_LOG_DIRS] = UNSET)), "/tmp/kafka-logs(lm)");
}

TEST(test_the_metadata_dir_is_matched_with_the_log_dirs_by_its_spelling)
{
    assert_string_equal(dirs_of(NODE(.settings[SETTING_METADATA_LOG_DIR] = "/d1/kafka")), "/d0/kafka(l)/d1/kafka(lm)");
    assert_string_equal(dirs_of(NODE(.settings[SETTING_METADATA_LOG_DIR] = "/d1/kafka/")),
                        "/d0/kafka(l)/d1/kafka(l)/d1/kafka(m)");
    assert_string_equal(dirs_of(NODE(ZOOKEEPER, .settings[SETTING_METADATA_LOG_DIR] = "/m")),
                        "/d0/kafka(l)/d1/kafka(l)");
}

TEST(test_repeated_and_empty_dir_items_are_dropped_and_noted)
{
    const struct node *node = NODE(.settings[SETTING_LOG_DIRS] = "/a , /b,,/a");
    assert_string_equal(dirs_of(node), "/a(lm)/b(l)");
    assert_true(node->config->dirs[0].is_repeated && node->config->has_empty_dir_item);
}

TEST(test_no_dir_is_looked_at_beyond_the_limit)
{
    const char *list = "/0";
    for (int i = 1; i < MAX_LOG_DIRS; i++)
        list = pool_printf(scratch, "%s,/%d", list, i);
    assert_int_equal(
        NODE(.settings = {[SETTING_LOG_DIRS] = list, [SETTING_METADATA_LOG_DIR] = "/m"})->config->dir_count, MAX_DIRS);
    assert_findings(NODE(.settings[SETTING_LOG_DIRS] = pool_printf(scratch, "%s,/more", list)),
                    "config.too_many_dirs:unknown");
}

TEST(test_no_dir_is_guessed_from_an_unresolved_setting)
{
    assert_string_equal(dirs_of(NODE(.unresolved = 1U << SETTING_LOG_DIRS)), "");
    assert_string_equal(dirs_of(NODE(.unresolved = 1U << SETTING_PROCESS_ROLES)), "");
}

TEST(test_roles_are_case_sensitive)
{
    const struct node_config *both = NODE(.settings[SETTING_PROCESS_ROLES] = "controller, broker")->config;
    assert_true(both->kraft && both->broker && both->controller);
    assert_string_equal(NODE(.settings[SETTING_PROCESS_ROLES] = "Broker")->config->bad_role, "Broker");
}

TEST(test_either_id_key_stands_in_for_the_other)
{
    assert_int_equal(NODE(.settings = {[SETTING_NODE_ID] = UNSET, [SETTING_BROKER_ID] = "+07"})->config->node_id, 7);
    assert_false(NODE(ZOOKEEPER, .settings[SETTING_BROKER_ID] = "-1")->config->has_node_id);
}

TEST(test_advertised_listeners_default_to_the_listeners)
{
    assert_int_equal(NODE(KRAFT)->config->advertised.items[0].port, 9092);
    assert_int_equal(NODE(.settings[SETTING_LISTENERS] = "A://:1, B://:2")->config->advertised.items[1].port, 2);
}

TEST(test_lists_too_long_to_keep_count_as_not_known)
{
    assert_false(NODE(.settings[SETTING_LISTENERS] = repeated("A://:1,", 40))->config->listeners.known);
    assert_false(NODE(.settings[SETTING_VOTERS] = repeated("1@h:1,", 80))->config->voters_known);
}
