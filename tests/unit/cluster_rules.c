#include "cluster.h"

static const char *found_for(int min_isr, const char *replicas, const char *in_sync)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "orders", min_isr, replicas, in_sync);
    return ids_in(cluster_report(cluster));
}

TEST(test_a_missing_replica_is_judged_against_the_minimum)
{
    assert_string_equal(found_for(2, "123", "123"), "");
    assert_string_equal(found_for(1, "123", "12"), "cluster.under_replicated");
    assert_string_equal(found_for(2, "123", "12"), "cluster.at_min_isr");
    assert_string_equal(found_for(2, "123", "1"), "cluster.under_min_isr cluster.under_min_isr");
    assert_string_equal(found_for(1, "3", ""), "cluster.offline cluster.no_margin");
}

TEST(test_partitions_without_margin_that_were_only_counted_are_in_the_sum)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    for (int i = 0; i < NAMED_WITHOUT_MARGIN; i++)
        cluster_add_topic(cluster, "thin", 2, "12", "12");
    cluster->facts.cluster.without_margin = 4000;
    assert_contains(finding_in(cluster_report(cluster), FINDING_CLUSTER_NO_MARGIN)->message, "thin-0 and 3997 more");
}

TEST(test_a_broker_that_is_down_is_told_from_one_that_lags_and_has_its_agents_cause)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "orders", 2, "123", "12");
    assert_contains(finding_in(cluster_report(cluster), FINDING_CLUSTER_AT_MIN_ISR)->message, "Broker 3 is up");

    cluster_drop_broker(cluster, 3);
    ARRAY_PUSH(cluster->facts.members, (struct member_fact){.node_id = 3,
                                                            .time = NOW - 1000,
                                                            .interval_s = 60,
                                                            .own_count = 1,
                                                            .finding = "fs.read_only",
                                                            .subject = "/d"});
    const char *message = finding_in(cluster_report(cluster), FINDING_CLUSTER_AT_MIN_ISR)->message;
    assert_contains(message, "Broker 3 is down");
    assert_contains(message, "silent since: node 3: fs.read_only /d");
}

TEST(test_a_minimum_above_the_factor_is_critical_only_before_kafka_caps_it)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "thin", 2, "2", "2");
    assert_true(kafka_version_parse("3.7", &cluster->facts.cluster.version));
    assert_int_equal(finding_in(cluster_report(cluster), FINDING_CLUSTER_MIN_ABOVE_FACTOR)->severity, SEVERITY_WARNING);
    assert_true(kafka_version_parse("3.6", &cluster->facts.cluster.version));
    assert_int_equal(finding_in(cluster_report(cluster), FINDING_CLUSTER_MIN_ABOVE_FACTOR)->severity,
                     SEVERITY_CRITICAL);
}

static const struct finding *high_minimum(struct cluster *cluster)
{
    return finding_in(cluster_report(cluster), FINDING_CLUSTER_MIN_ABOVE_FACTOR);
}

TEST(test_a_plan_keeps_the_replicas_and_adds_only_live_brokers)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "thin", 2, "2", "2");
    assert_contains(high_minimum(cluster)->remedy, "{\"topic\":\"thin\",\"partition\":0,\"replicas\":[2,1,3]}");
    cluster_drop_broker(cluster, 1);
    assert_contains(high_minimum(cluster)->remedy, "\"replicas\":[2,3]");
    assert_null(high_minimum(cluster)->command);
    cluster_drop_broker(cluster, 3);
    assert_contains(high_minimum(cluster)->command, "--topic thin --add-config min.insync.replicas=1");
}

TEST(test_kafkas_tools_are_given_only_a_file_that_they_can_read)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "thin", 4, "2", "2");
    cluster->facts.client = (struct client_fact){.source = "/my file", .protocol = "SSL", .uses_client_file = true};
    assert_contains(high_minimum(cluster)->command, "door:9092 --command-config client.properties ");
    cluster->facts.client.suits_java_tools = true;
    assert_contains(high_minimum(cluster)->command, "--command-config '/my file' ");
}

TEST(test_too_few_brokers_are_told_from_brokers_that_are_down)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster->facts.cluster.offsets_factor = 3;
    cluster_drop_broker(cluster, 3);
    assert_contains(finding_in(cluster_report(cluster), FINDING_CLUSTER_TOO_FEW_BROKERS)->message, "only 2 brokers");
    cluster_add_topic(cluster, "orders", 1, "123", "12");
    assert_contains(finding_in(cluster_report(cluster), FINDING_CLUSTER_TOO_FEW_BROKERS)->message, "1 of them is down");
}

TEST(test_the_transaction_log_is_judged_before_it_exists)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster->facts.cluster.transactions_factor = 4;
    assert_contains(finding_in(cluster_report(cluster), FINDING_CLUSTER_TOO_FEW_BROKERS)->message, "no transactional");
    cluster->facts.cluster.transactions_factor = 1;
    cluster->facts.cluster.transactions_min_isr = 2;
    assert_string_equal(ids_in(cluster_report(cluster)), "cluster.min_above_factor");
    cluster_add_topic(cluster, "__transaction_state", 2, "123", "123");
    assert_string_equal(ids_in(cluster_report(cluster)), "");
}

TEST(test_a_topic_of_connects_that_may_be_hidden_is_not_taken_for_missing)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster->facts.worker =
        (struct worker_fact){reading_of(0), .topics = {{"configs", 5, NOT_TOLD}, {"offsets", NOT_TOLD, NOT_TOLD}}};
    assert_string_equal(ids_in(cluster_report(cluster)), "cluster.too_few_brokers cluster.min_above_factor");
    assert_int_equal(cluster->status, STATUS_OK);

    cluster->facts.cluster.denied = DENIED_SOME_TOPICS;
    assert_string_equal(ids_in(cluster_report(cluster)), "cluster.denied");
    assert_int_equal(cluster->status, STATUS_UNKNOWN);
}

TEST(test_every_way_for_an_address_to_fail_has_a_finding)
{
    for (enum link_result result = LINK_WORKS + 1; result < LINK_RESULT_COUNT; result++) {
        struct cluster *cluster = CLUSTER(KRAFT);
        link_of(cluster, LINK_BOOTSTRAP, NOT_TOLD)->result = result;
        const struct report *report = cluster_report(cluster);
        assert_true(report->findings.count == 1 && text_starts_with(ids_in(report), "link."));
        assert_int_equal(report->findings.items[0]->severity, SEVERITY_CRITICAL);
    }
}

TEST(test_an_address_that_works_may_be_slow_or_of_another_cluster)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    link_of(cluster, LINK_ADVERTISED, 1)->answer_ms = 999;
    link_of(cluster, LINK_ADVERTISED, 2)->answer_ms = 1000;
    TEXT_COPY(link_of(cluster, LINK_ADVERTISED, 3)->cluster_id, "two");
    assert_string_equal(ids_in(cluster_report(cluster)), "link.slow link.other_cluster");
}

static const char *remedy_for_advertised(enum link_result result)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    link_of(cluster, LINK_ADVERTISED, 2)->result = result;
    return finding_in(cluster_report(cluster), FINDING_LINK_ADVERTISED)->remedy;
}

TEST(test_the_fix_for_an_advertised_address_fits_the_step_that_fails)
{
    assert_contains(remedy_for_advertised(LINK_REFUSED), "set its advertised.listeners");
    assert_contains(remedy_for_advertised(LINK_SILENT), "GC pauses");
    assert_contains(remedy_for_advertised(LINK_SASL_FAILED), "password");
}

TEST(test_half_of_the_voters_are_no_majority)
{
    struct cluster *cluster = CLUSTER(.settings = {[SETTING_VOTERS] = "6@a:1,7@b:1,8@c:1,9@d:1"});
    link_of(cluster, LINK_VOTER, 6)->result = LINK_REFUSED;
    assert_string_equal(ids_in(cluster_report(cluster)), "link.quorum_weak");
    link_of(cluster, LINK_VOTER, 7)->result = LINK_SILENT;
    assert_string_equal(ids_in(cluster_report(cluster)), "link.quorum_lost");
}

static const char *ids_for_zookeeper(enum link_result first, enum link_result second, enum link_result third)
{
    struct cluster *cluster = CLUSTER(ZOOKEEPER, .settings = {[SETTING_ZOOKEEPER_CONNECT] = "a:1,b:1,c:1"});
    struct link_fact *servers = link_of(cluster, LINK_ZOOKEEPER, NOT_TOLD);
    servers[0].result = first;
    servers[1].result = second;
    servers[2].result = third;
    return ids_in(cluster_report(cluster));
}

TEST(test_a_zookeeper_server_that_hangs_up_is_neither_live_nor_dead)
{
    assert_string_equal(ids_for_zookeeper(LINK_HANGS_UP, LINK_HANGS_UP, LINK_HANGS_UP), "link.incomplete");
    assert_string_equal(ids_for_zookeeper(LINK_WORKS, LINK_WORKS, LINK_HANGS_UP), "link.incomplete");
    assert_string_equal(ids_for_zookeeper(LINK_WORKS, LINK_REFUSED, LINK_HANGS_UP), "link.incomplete");
    assert_string_equal(ids_for_zookeeper(LINK_REFUSED, LINK_NOT_SERVING, LINK_HANGS_UP), "link.quorum_lost");
}

TEST(test_an_unregistered_broker_is_a_warning_only_while_it_runs)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_drop_broker(cluster, 1);
    assert_int_equal(finding_in(cluster_report(cluster), FINDING_MEMBER_UNREGISTERED)->severity, SEVERITY_INFO);
    node_set_running(cluster->node);
    assert_int_equal(finding_in(cluster_report(cluster), FINDING_MEMBER_UNREGISTERED)->severity, SEVERITY_WARNING);
}

static const char *remedy_in_another_cluster(struct cluster *cluster)
{
    TEXT_COPY(cluster->facts.cluster.id, "two");
    return finding_in(cluster_report(cluster), FINDING_MEMBER_OTHER_CLUSTER)->remedy;
}

TEST(test_the_live_id_is_advised_only_for_disks_that_are_known_to_hold_nothing)
{
    struct cluster *cluster = CLUSTER(.settings = {[SETTING_PROCESS_ROLES] = "broker,controller"});
    assert_contains(remedy_in_another_cluster(cluster), "meta write --force");
    cluster->node->dirs[0].totals.metadata_bytes = 1000;
    assert_contains(remedy_in_another_cluster(cluster), "Do not change any meta.properties");

    cluster = CLUSTER(KRAFT);
    cluster->node->dirs[0].totals.metadata_bytes = 1000;
    assert_contains(remedy_in_another_cluster(cluster), "meta write --force");
    cluster->node->dirs[1].totals.complete = false;
    assert_contains(remedy_in_another_cluster(cluster), "Do not change any meta.properties");
}

TEST(test_only_a_topic_that_was_asked_for_is_reported_by_name)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    struct topic_fact *topic = cluster_add_topic(cluster, "orders", 2, "123", "123");
    topic->state = TOPIC_FORBIDDEN;
    assert_string_equal(ids_in(cluster_report(cluster)), "");
    topic->was_asked_for = true;
    assert_string_equal(ids_in(cluster_report(cluster)), "cluster.topic_forbidden");
}

TEST(test_the_fleet_has_silent_agents_brokers_without_one_and_cloned_disks)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    struct cluster_facts *facts = &cluster->facts;
    facts->links.count = 0;
    ARRAY_PUSH(facts->members, (struct member_fact){.node_id = 1, .time = NOW - 180, .interval_s = 60});
    ARRAY_PUSH(facts->member_dirs, (struct member_dir_fact){1, "same", "/a"});
    ARRAY_PUSH(facts->member_dirs, (struct member_dir_fact){1, "same", "/b"});
    assert_string_equal(ids_in(fleet_report(cluster)), "");

    ARRAY_PUSH(facts->members, (struct member_fact){.node_id = 2, .time = NOW - 200, .interval_s = 60});
    ARRAY_PUSH(facts->member_dirs, (struct member_dir_fact){2, "same", "/c"});
    ARRAY_PUSH(facts->links, (struct link_fact){.kind = LINK_ADVERTISED, .node_id = 3});
    assert_string_equal(ids_in(fleet_report(cluster)), "fleet.silent fleet.no_agent fleet.shared_directory_id");
}
