#include "cluster.h"
#include "cluster/probe/java_answer.h"

#define TWO_BROKERS                                                                                                    \
    "[\"cluster\",\"one\",2]\n[\"link\",\"advertised\",1,\"b1:9092\",\"ok\",3,\"one\",\"\",[1, 2]]\n"                  \
    "[\"link\",\"advertised\",2,\"[::1]:9092\",\"ok\",3,\"one\",\"\",[1, 2]]\n"
#define ORDERS "[\"topic\",\"orders\",0]\n[\"partition\",0,1,[1, 2, 3, 4],[1, 2, 3]]\n"
#define MINIMUM "[\"settings\",\"orders\",0,\"\"]\n[\"setting\",\"orders\",\"min.insync.replicas\",\"1\",true]\n"
#define PLACED(replicas, observers)                                                                                    \
    "[\"setting\",\"orders\",\"confluent.placement.constraints\",\"{\\\"replicas\\\":[{\\\"count\\\":1},"              \
    "{\\\"count\\\":" #replicas "}],\\\"observers\\\":[{\\\"count\\\":" #observers "}]}\",false]\n"

struct result {
    struct fact_sink sink;
    struct cluster_facts facts;
    struct java_answer answer;
};

static void collect(struct fact_sink *sink, unsigned type, const void *data, size_t size)
{
    assert_true(facts_add(&cluster_table, &((struct result *)sink)->facts, type, data, size));
}

static void result_done(void *result)
{
    cluster_facts_done(&((struct result *)result)->facts);
}

static const struct result *read_rows(const char *text)
{
    static const struct client client;
    struct result *result = scratch_object(sizeof(*result), result_done);
    struct cluster_job job = {.node_id = 1};
    cleanup(survey_done) struct survey survey;
    result->sink.send = collect;
    survey_begin(&survey, &job);
    java_answer_read(span_of(text), &client, &survey, &result->answer);
    survey_send(&survey, &result->sink);
    return result;
}

TEST(test_a_replica_on_a_broker_that_is_gone_is_not_in_sync)
{
    const struct result *result = read_rows("Picked up some option\n" TWO_BROKERS ORDERS MINIMUM "[\"done\"]\n");
    assert_true(result->answer.is_whole);
    assert_string_equal(result->facts.cluster.problem, "");
    assert_string_equal(result->facts.links.items[1].host, "::1");
    assert_int_equal(result->facts.partitions.items->in_sync, 3);
}

TEST(test_observers_are_the_last_replicas_if_the_constraints_fit_the_partition)
{
    assert_int_equal(read_rows(TWO_BROKERS ORDERS MINIMUM PLACED(2, 1))->facts.partitions.items->observers, 8);
    assert_int_equal(read_rows(TWO_BROKERS ORDERS MINIMUM PLACED(2, 2))->facts.partitions.items->observers, 0);
    assert_int_equal(read_rows(TWO_BROKERS ORDERS MINIMUM PLACED(1, 2))->facts.partitions.count, 0);
}

TEST(test_whole_partitions_without_margin_are_counted_and_only_the_first_are_kept)
{
    cleanup(buffer_done) struct buffer rows = {0};
    buffer_append_text(&rows, TWO_BROKERS "[\"topic\",\"orders\",0]\n");
    for (int number = 0; number < 99; number++)
        buffer_printf(&rows, "[\"partition\",%d,1,[1],[1]]\n", number);
    buffer_append_text(&rows, "[\"partition\",99,-1,[3],[3]]\n" MINIMUM);

    const struct cluster_facts *facts = &read_rows(rows.data)->facts;
    assert_int_equal(facts->cluster.without_margin, 100);
    assert_int_equal(facts->partitions.count, NAMED_WITHOUT_MARGIN + 1);
    assert_int_equal(facts->partitions.items[NAMED_WITHOUT_MARGIN].number, 99);
}

TEST(test_a_topic_without_its_settings_does_not_pass_for_a_healthy_one)
{
    assert_contains(read_rows(TWO_BROKERS ORDERS)->facts.cluster.problem, "orders is incomplete");
    assert_int_equal(read_rows(TWO_BROKERS ORDERS "[\"settings\",\"orders\",29,\"no\"]\n")->facts.cluster.denied,
                     DENIED_TOPIC_CONFIGS);
}

TEST(test_a_row_that_cannot_be_read_spoils_the_answer)
{
    assert_false(read_rows(TWO_BROKERS "[\"partition\",0]\n[\"done\"]\n")->answer.is_whole);
    assert_false(read_rows(TWO_BROKERS "[\"partition\",0,1,[1\n[\"done\"]\n")->answer.is_whole);
}

TEST(test_lag_is_measured_by_the_leaders_own_offset_and_clock)
{
    const struct cluster_facts *facts =
        &read_rows("[\"replica\",true,1,\"\",90,4000,1000]\n[\"replica\",true,2,\"\",100,5000,5000]\n"
                   "[\"replica\",true,3,\"\",-1,-1,-1]\n[\"leader\",2]\n")
             ->facts;
    assert_true(cluster_has_answer(facts, QUESTION_QUORUM));
    assert_int_equal(facts->quorum.items[0].lag, 10);
    assert_int_equal(facts->quorum.items[0].caught_up_ms_ago, 4000);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(quorum_member_is_caught_up(&facts->quorum.items[i]), i == 1);

    facts = &read_rows("[\"replica\",true,2,\"\",100,-1,-1]\n[\"leader\",2]\n")->facts;
    assert_false(cluster_has_answer(facts, QUESTION_QUORUM));
}
