#include "cluster.h"

#include <errno.h>

#define THREE_VOTERS "1@c1:9093,2@c2:9093,3@c3:9093"
#define COMBINED [SETTING_PROCESS_ROLES] = "broker,controller"

static const char *answer(struct cluster *cluster)
{
    const char *ids = ids_in(stop_report(cluster));
    return pool_printf(scratch, "%d%s%s", cluster->status, *ids ? " " : "", ids);
}

static const char *answer_for(int min_isr, const char *replicas, const char *in_sync)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster_add_topic(cluster, "orders", min_isr, replicas, in_sync);
    return answer(cluster);
}

TEST(test_a_broker_may_stop_while_the_others_reach_the_minimum)
{
    assert_string_equal(answer_for(2, "123", "123"), "0");
    assert_string_equal(answer_for(2, "123", "23"), "0");
    assert_string_equal(answer_for(1, "123", "12"), "0");
    assert_string_equal(answer_for(2, "23", "2"), "0");
}

TEST(test_a_broker_must_not_stop_while_a_partition_needs_it)
{
    assert_string_equal(answer_for(2, "123", "12"), "2 stop.partitions");
    assert_string_equal(answer_for(1, "123", "1"), "2 stop.partitions");
    assert_string_equal(answer_for(2, "123", "3"), "2 stop.partitions");
    assert_string_equal(answer_for(1, "123", ""), "2 stop.partitions");
}

TEST(test_a_partition_that_can_never_pass_is_listed_apart_unless_it_would_go_offline)
{
    assert_string_equal(answer_for(1, "1", "1"), "1 stop.no_margin");
    assert_string_equal(answer_for(2, "12", "12"), "1 stop.no_margin");
    assert_string_equal(answer_for(3, "12", "12"), "1 stop.no_margin");
    assert_string_equal(answer_for(2, "12", "1"), "2 stop.partitions");
}

TEST(test_no_stop_is_allowed_on_what_was_not_seen)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    cluster->facts.cluster.denied = DENIED_BROKER_CONFIG;
    assert_string_equal(answer(cluster), "0 cluster.denied");
    cluster->facts.cluster.denied = DENIED_SOME_TOPICS;
    assert_string_equal(answer(cluster), "3 cluster.denied");
    cluster->facts.cluster.denied = DENIED_TOPIC_CONFIGS | DENIED_BROKER_CONFIG;
    assert_string_equal(answer(cluster), "3 cluster.denied");

    cluster = CLUSTER(KRAFT);
    TEXT_COPY(cluster->facts.cluster.problem, "timed out");
    assert_string_equal(answer(cluster), "3 link.incomplete");

    cluster = CLUSTER(KRAFT);
    cluster->facts.job.state = JOB_FAILED;
    assert_string_equal(answer(cluster), "3 link.incomplete");

    cluster = CLUSTER(KRAFT);
    TEXT_COPY(cluster->facts.cluster.id, "two");
    assert_string_equal(answer(cluster), "3 member.other_cluster");
    assert_string_equal(answer(CLUSTER(.settings = {[SETTING_PROCESS_ROLES] = "borker"})), "3 link.incomplete");
}

TEST(test_a_broker_that_counts_as_live_must_answer)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    link_of(cluster, LINK_ADVERTISED, 1)->result = LINK_REFUSED;
    assert_string_equal(answer(cluster), "0");
    link_of(cluster, LINK_ADVERTISED, 2)->result = LINK_SILENT;
    assert_string_equal(answer(cluster), "3 link.incomplete");
    assert_contains(finding_in(stop_report(cluster), FINDING_LINK_INCOMPLETE)->remedy, "fix the connection");
}

TEST(test_another_clusters_broker_does_not_answer_for_one_of_this)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    TEXT_COPY(link_of(cluster, LINK_ADVERTISED, 2)->cluster_id, "two");
    assert_string_equal(answer(cluster), "3 link.incomplete");
    assert_contains(finding_in(stop_report(cluster), FINDING_LINK_INCOMPLETE)->remedy, "advertised.listeners");
}

TEST(test_a_voter_needs_a_majority_without_itself)
{
    struct cluster *cluster = CLUSTER(.settings = {COMBINED, [SETTING_VOTERS] = THREE_VOTERS});
    assert_string_equal(answer(cluster), "0 stop.lag_unseen");
    link_of(cluster, LINK_VOTER, 3)->result = LINK_REFUSED;
    assert_string_equal(answer(cluster), "2 stop.quorum");
    assert_string_equal(answer(CLUSTER(.settings = {COMBINED, [SETTING_VOTERS] = "1@a:1,2@b:1"})), "2 stop.quorum");
}

TEST(test_a_broker_must_not_stop_while_no_leader_can_be_elected)
{
    struct cluster *cluster = CLUSTER(KRAFT);
    link_of(cluster, LINK_VOTER, 9)->result = LINK_REFUSED;
    assert_string_equal(answer(cluster), "2 stop.quorum");

    cluster = CLUSTER(ZOOKEEPER);
    assert_string_equal(answer(cluster), "0");
    link_of(cluster, LINK_ZOOKEEPER, NOT_TOLD)->result = LINK_NOT_SERVING;
    assert_string_equal(answer(cluster), "2 stop.quorum");
}

TEST(test_a_controller_needs_no_client)
{
    struct cluster *cluster =
        CLUSTER(.settings = {[SETTING_PROCESS_ROLES] = "controller", [SETTING_VOTERS] = THREE_VOTERS});
    cluster->facts.client.reading = reading_of(-EINVAL);
    cluster->facts.cluster = (struct cluster_fact){0};
    assert_string_equal(answer(cluster), "0 stop.lag_unseen");
}

TEST(test_a_bootstrap_list_does_not_stand_in_for_the_voters)
{
    assert_string_equal(
        answer(
            CLUSTER(.settings = {COMBINED, [SETTING_VOTERS] = UNSET, [SETTING_BOOTSTRAP_CONTROLLERS] = "a:1,b:1,c:1"})),
        "3 link.incomplete");
}

TEST(test_the_metadata_log_says_who_votes_and_how_many)
{
    struct cluster *cluster = CLUSTER(.settings = {COMBINED, [SETTING_VOTERS] = THREE_VOTERS});
    struct history_fact *log = &cluster->node->snapshot->history.log;
    *log = (struct history_fact){.reading = reading_of(0), .is_voter = true, .voter_count = 5};
    assert_string_equal(answer(cluster), "2 stop.quorum");

    log->is_voter = false;
    log->voter_count = 3;
    assert_string_equal(answer(cluster), "0");
}
