/* NOT_ENOUGH_REPLICAS by design: replication factors that do not fit the brokers or the minimum. */
#include "cluster/rules/factors.h"

#include <stdlib.h>
#include <sys/param.h>

#define MOST_TOPICS_REPORTED 20
#define MOST_IN_A_PLAN 100
#define OFFSETS_TOPIC "__consumer_offsets"
#define TRANSACTIONS_TOPIC "__transaction_state"

static int live_brokers(const struct view *view)
{
    return (int)cluster_count_links(view->facts, LINK_ADVERTISED);
}

/* The replicas that it has stay, and stay first. Returns false if there are too few brokers. */
static bool plan_partition(const struct view *view, const struct replicas_fact *partition, int factor,
                           struct buffer *plan)
{
    const struct cluster_facts *facts = view->facts;
    struct replicas_fact grown = *partition;
    for (size_t i = 0; i < facts->links.count && (int)grown.count < MIN(factor, MAX_REPLICAS); i++) {
        const struct link_fact *link = &facts->links.items[(i + (size_t)partition->number) % facts->links.count];
        if (link->kind == LINK_ADVERTISED && !replica_bit(&grown, link->node_id))
            grown.ids[grown.count++] = link->node_id;
    }
    buffer_printf(plan, "%s{\"topic\":\"%s\",\"partition\":%d,\"replicas\":[", plan->size ? "," : "",
                  facts->topics.items[partition->topic].name, partition->number);
    for (uint32_t i = 0; i < grown.count; i++)
        buffer_printf(plan, "%s%d", i ? "," : "", grown.ids[i]);
    buffer_append_text(plan, "]}");
    return (int)grown.count >= facts->topics.items[partition->topic].min_isr;
}

static void advise_on_minimum(const struct view *view, const struct replicas_fact *first, size_t count,
                              struct finding *finding)
{
    const struct topic_fact *topic = &view->facts->topics.items[first->topic];
    cleanup(buffer_done) struct buffer plan = {0};
    bool fits = topic_name_is_valid(topic->name);
    size_t planned = 0, wanting = 0;
    for (size_t i = 0; i < count; i++)
        if ((int)first[i].count < topic->min_isr && wanting++ < MOST_IN_A_PLAN) {
            fits &= plan_partition(view, &first[i], topic->min_isr + 1, &plan);
            planned++;
        }

    if (!fits) {
        finding->remedy = pool_printf(
            view->pool, "Only %s up. Add brokers and then replicas, or lower min.insync.replicas.",
            live_brokers(view) == 1 ? "1 broker is" : pool_printf(view->pool, "%d brokers are", live_brokers(view)));
        finding->command =
            pool_printf(view->pool, "%s --alter --topic %s --add-config min.insync.replicas=%u",
                        kafka_tool(view, "kafka-configs"), text_shell_word(view->pool, topic->name), first->count);
        return;
    }

    /* No command writes the file: root may be in a directory where the broker's user has planted a link. */
    finding->remedy = pool_printf(
        view->pool,
        "Add replicas. This copies the data, and ignores racks: read the plan first.%s Save it in a file of your own, "
        "and run kafka-reassign-partitions.sh with --reassignment-json-file FILE and --execute. The plan: "
        "{\"version\":1,\"partitions\":[%s]}",
        planned < wanting
            ? pool_printf(view->pool,
                          " One plan covers at most %d partitions: run kwarden cluster again for the other %zu.",
                          MOST_IN_A_PLAN, wanting - planned)
            : "",
        plan.data);
}

const char *cost_of_high_minimum(const struct view *view)
{
    if (view->caps_min_isr == ANSWER_NO)
        return "This Kafka release rejects every acks=all write to it with NOT_ENOUGH_REPLICAS.";
    return view->caps_min_isr == ANSWER_YES ? "Kafka uses the replication factor as the minimum, so writes succeed "
                                              "with fewer copies than min.insync.replicas asks for."
                                            : "Before Kafka 3.7 every acks=all write to it is rejected. Later releases "
                                              "use the replication factor as the minimum.";
}

static void rule_minimum(const struct view *view, const struct replicas_fact *first, size_t count)
{
    const struct topic_fact *topic = &view->facts->topics.items[first->topic];
    struct finding *finding = report_add(view->report, FINDING_CLUSTER_MIN_ABOVE_FACTOR, OUTCOME_NONE,
                                         pool_printf(view->pool, "topic %s", topic->name),
                                         "Its min.insync.replicas is %d, but its replication factor is only %u. %s",
                                         topic->min_isr, first->count, cost_of_high_minimum(view));
    if (view->caps_min_isr == ANSWER_NO)
        finding->severity = SEVERITY_CRITICAL;
    advise_on_minimum(view, first, count, finding);
}

static void rule_existing_topics(const struct view *view)
{
    const struct replicas_fact *partitions = view->facts->partitions.items;
    cleanup(tally_done) struct tally tight = {0};
    size_t count = view->facts->partitions.count, wrong_topics = 0;
    uint32_t reported = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        int min_isr = view->facts->topics.items[partitions[i].topic].min_isr;
        if ((int)partitions[i].count == min_isr)
            tally_add(&tight, view, &partitions[i], NAMED_WITHOUT_MARGIN);
        if ((int)partitions[i].count >= min_isr || partitions[i].topic == reported)
            continue;

        size_t end = i;
        while (end < count && partitions[end].topic == partitions[i].topic)
            end++;
        reported = partitions[i].topic;
        if (wrong_topics++ < MOST_TOPICS_REPORTED)
            rule_minimum(view, &partitions[i], end - i);
    }
    if (wrong_topics > MOST_TOPICS_REPORTED)
        report_add(view->report, FINDING_CLUSTER_MIN_ABOVE_FACTOR, OUTCOME_NONE, cluster_subject(view),
                   "%zu more topics have a min.insync.replicas above their replication factor.",
                   wrong_topics - MOST_TOPICS_REPORTED);
    if (tight.count == 0)
        return;

    tight.count = view->facts->cluster.without_margin;
    report_add(view->report, FINDING_CLUSTER_NO_MARGIN, OUTCOME_NONE, cluster_subject(view),
               "The replication factor equals min.insync.replicas for %s (%s). They go offline or reject acks=all "
               "writes whenever one of their brokers is down.",
               text_count(view->pool, tight.count, "partition"), tally_names(&tight, view, NAMED_WITHOUT_MARGIN));
}

struct finding *rule_room(const struct view *view, const char *subject, const char *key, int factor, const char *cost)
{
    int32_t only = NOT_KNOWN;
    int live = live_brokers(view), down = factor > live ? brokers_down(view, &only) : 0;
    if (factor <= live)
        return NULL;

    struct finding *finding = report_add(
        view->report, FINDING_CLUSTER_TOO_FEW_BROKERS, OUTCOME_NONE, subject, "%s is %d, and %s. %s", key, factor,
        live + down >= factor ? pool_printf(view->pool, "the cluster has enough brokers, but %d of them %s down", down,
                                            down == 1 ? "is" : "are")
                              : pool_printf(view->pool, "the cluster has only %s",
                                            text_count(view->pool, (uint64_t)live + (uint64_t)down, "broker")),
        cost);
    finding->remedy = live + down >= factor
                          ? "Bring the missing brokers back. Do not change the replication factor."
                          : pool_printf(view->pool, "Add brokers, or lower %s to %d.", key, live + down);
    if (live + down >= factor)
        finding_blame_node(finding, only);
    return finding;
}

bool topic_is_absent(const struct view *view, const char *name)
{
    const struct topic_fact *topic = cluster_find_topic(view->facts, name);
    return topic ? topic->state == TOPIC_MISSING : !(view->facts->cluster.denied & DENIED_SOME_TOPICS);
}

/* Once it exists, it is judged like any other topic. */
static void rule_future_transaction_log(const struct view *view)
{
    const struct cluster_fact *cluster = &view->facts->cluster;
    int factor = cluster->transactions_factor, min_isr = cluster->transactions_min_isr;
    rule_room(view, "topic " TRANSACTIONS_TOPIC, "transaction.state.log.replication.factor", factor,
              "The topic cannot be created, so no transactional producer works.");
    if (factor == NOT_TOLD || min_isr <= factor)
        return;

    struct finding *finding =
        report_add(view->report, FINDING_CLUSTER_MIN_ABOVE_FACTOR, OUTCOME_NONE, "topic " TRANSACTIONS_TOPIC,
                   "transaction.state.log.min.isr is %d, but transaction.state.log.replication.factor is only %d. %s",
                   min_isr, factor, cost_of_high_minimum(view));
    finding->remedy = "Before the first transaction creates the topic, raise the factor or lower the minimum in every "
                      "broker's config.";
}

void rule_factors(const struct view *view)
{
    const struct cluster_fact *cluster = &view->facts->cluster;
    rule_existing_topics(view);
    rule_room(view, "default.replication.factor", "default.replication.factor", cluster->default_factor,
              "No topic can be created with the default replication factor.");
    if (topic_is_absent(view, OFFSETS_TOPIC))
        rule_room(view, "topic " OFFSETS_TOPIC, "offsets.topic.replication.factor", cluster->offsets_factor,
                  "The topic cannot be created, so no consumer group works.");
    if (topic_is_absent(view, TRANSACTIONS_TOPIC))
        rule_future_transaction_log(view);
}
