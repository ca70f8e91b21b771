/* The settings that Kafka refuses, beside their nearest neighbours that it takes. */
#include "node.h"

#define assert_refused(node, words) assert_contains(finding_of((node), FINDING_CONFIG_INVALID)->message, (words))

TEST(test_zookeeper_mode_is_refused_from_4_0)
{
    assert_refused(NODE(ZOOKEEPER, .version = "4.0.0"), "no ZooKeeper mode");
}

TEST(test_node_id_and_broker_id_must_be_the_same_number)
{
    assert_findings(NODE(.settings[SETTING_BROKER_ID] = "01"), "");
    assert_refused(NODE(.settings[SETTING_BROKER_ID] = "2"), "broker.id is 2, but node.id is 1");
}

TEST(test_an_id_in_the_generated_range_is_refused_only_while_ids_are_generated)
{
    assert_refused(NODE(ZOOKEEPER, .settings[SETTING_MAX_BROKER_ID] = "0"), "reserved.broker.max.id");
    assert_findings(NODE(ZOOKEEPER, .settings[SETTING_MAX_BROKER_ID] = "1"), "");
    assert_findings(NODE(ZOOKEEPER, .settings = {[SETTING_MAX_BROKER_ID] = "0", [SETTING_ID_GENERATION] = "FALSE"}),
                    "");
}

TEST(test_a_broker_that_is_no_controller_may_not_be_a_voter)
{
    assert_refused(NODE(.settings[SETTING_VOTERS] = "1@h:9093"), "is not a controller");
}

TEST(test_bootstrap_servers_replace_the_voters_from_3_9)
{
    struct node_plan plan = {.settings = {[SETTING_VOTERS] = UNSET, [SETTING_BOOTSTRAP_CONTROLLERS] = "h:9093"}};
    plan.version = "3.8.1";
    assert_refused(node_new(plan), "needs controller.quorum.voters");
    plan.version = "3.9.0";
    assert_findings(node_new(plan), "");
}

TEST(test_only_an_ipv4_and_an_ipv6_listener_may_share_a_port)
{
    assert_refused(NODE(.settings[SETTING_LISTENERS] = "PLAINTEXT://a:1,SSL://b:1"), "share port 1");
    assert_findings(NODE(.settings[SETTING_LISTENERS] = "PLAINTEXT://127.0.0.1:1,SSL://[::1]:1"), "");
}

TEST(test_the_wildcard_address_may_be_listened_on_but_not_advertised)
{
    struct node_plan plan = {.settings[SETTING_LISTENERS] = "PLAINTEXT://0.0.0.0:9092"};
    assert_refused(node_new(plan), "advertised as 0.0.0.0");
    plan.settings[SETTING_ADVERTISED_LISTENERS] = "plaintext://h:9092";
    assert_findings(node_new(plan), "");
}

TEST(test_no_setting_is_refused_for_a_value_that_kwarden_cannot_resolve)
{
    for (enum setting_key key = 0; key < SETTING_COUNT; key++) {
        for (int zookeeper = 0; zookeeper <= 1; zookeeper++) {
            struct node_plan plan = {.zookeeper = zookeeper, .unresolved = 1U << key};
            plan.settings[key] = "${vault:a:b}";
            if (!text_equal(blocker_of(node_new(plan)), "nothing"))
                FAIL("An unresolved %s gives %s.", setting_name(key), findings_of(node_new(plan)));
        }
    }
}

TEST(test_log_dirs_in_capitals_is_the_one_cause_of_the_default_dir)
{
    struct node *node = NODE(.settings[SETTING_LOG_DIRS] = UNSET);
    assert_contains(findings_of(node), "config.temporary_dir");

    ARRAY_PUSH(node->snapshot->config.notes,
               (struct config_note_fact){NOTE_MISCASED_KEY, .line = 6, .key = "Log.Dirs", .detail = "log.dirs"});
    assert_findings(node, "config.miscased_key:starts");
    assert_contains(finding_of(node, FINDING_CONFIG_MISCASED_KEY)->message, "default log dir, /tmp/kafka-logs");
}
