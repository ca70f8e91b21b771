/* The three topics in which Connect's workers keep their state, before and after they exist. */
#include "cluster/rules/factors.h"

static void rule_future_worker_topic(const struct view *view, enum worker_topic which, const char *key,
                                     const char *subject)
{
    const struct cluster_facts *facts = view->facts;
    int factor = facts->worker.topics[which].factor, min_isr = facts->worker.topics[which].min_isr;
    const char *factor_key = pool_printf(view->pool, "%s.storage.replication.factor", key);
    factor = factor == NOT_TOLD ? facts->cluster.default_factor : factor;
    min_isr = min_isr == NOT_TOLD ? facts->cluster.min_isr : min_isr;

    struct finding *finding =
        rule_room(view, subject, factor_key, factor, "The Connect worker cannot create it, and will not start.");
    if (finding) {
        finding->severity = SEVERITY_CRITICAL;
    } else if (factor != NOT_TOLD && min_isr > factor) {
        finding =
            report_add(view->report, FINDING_CLUSTER_MIN_ABOVE_FACTOR, OUTCOME_NONE, subject,
                       "The Connect worker will create it with a replication factor of %d, and its min.insync.replicas "
                       "will be %d. %s",
                       factor, min_isr, cost_of_high_minimum(view));
        finding->severity = view->caps_min_isr == ANSWER_NO ? SEVERITY_CRITICAL : SEVERITY_WARNING;
        finding->remedy = pool_printf(
            view->pool, "Before the worker first starts, raise %s, or set %s.storage.min.insync.replicas=%d.",
            factor_key, key, factor);
    }
}

static size_t count_unwritable(const struct view *view, const struct topic_fact *topic)
{
    size_t count = 0;
    for (size_t i = 0; i < view->facts->partitions.count; i++) {
        const struct replicas_fact *partition = &view->facts->partitions.items[i];
        count += &view->facts->topics.items[partition->topic] == topic &&
                 (partition->leader < 0 || in_sync_count(partition) < needed_in_sync(view, partition));
    }
    return count;
}

static void rule_worker_topic(const struct view *view, enum worker_topic which, const struct topic_fact *topic,
                              const char *key, const char *subject)
{
    size_t unwritable = count_unwritable(view, topic);
    if (unwritable > 0) {
        struct finding *finding = report_add(view->report, FINDING_CLUSTER_CONNECT_TOPIC, OUTCOME_NONE, subject,
                                             "Connect cannot write to %s of its %s topic.",
                                             text_count(view->pool, unwritable, "partition"), key);
        blame_only_broker_down(view, finding);
    } else if (topic->min_isr != NOT_TOLD && !topic->is_compacted) {
        struct finding *finding = report_add(view->report, FINDING_CLUSTER_CONNECT_TOPIC, OUTCOME_NONE, subject,
                                             "Connect's %s topic has a cleanup.policy other than compact, so it loses "
                                             "records, and a worker refuses to start.",
                                             key);
        finding->remedy = "Set its cleanup.policy to compact.";
        finding->command = pool_printf(view->pool, "%s --alter --topic %s --add-config cleanup.policy=compact",
                                       kafka_tool(view, "kafka-configs"), text_shell_word(view->pool, topic->name));
    } else if (which == WORKER_CONFIGS && topic->partitions > 1) {
        report_add(view->report, FINDING_CLUSTER_CONNECT_TOPIC, OUTCOME_NONE, subject,
                   "Connect's config topic has %u partitions, and a worker refuses to start unless it has one.",
                   topic->partitions)
            ->remedy = "Set config.storage.topic to a new topic name, and submit the connectors again.";
    }
}

void rule_worker_topics(const struct view *view)
{
    static const char *const keys[WORKER_TOPIC_COUNT] = {"config", "offset", "status"};
    const struct worker_fact *worker = &view->facts->worker;
    if (worker->reading.error || (worker->reading.reached && !worker->topics[WORKER_CONFIGS].name[0])) {
        report_add(view->report, FINDING_LINK_CLIENT_UNUSABLE, OUTCOME_NONE, view->input->worker_file,
                   "Connect's topics were not checked: %s.",
                   worker->reading.error ? worker->problem : "the file has no config.storage.topic")
            ->remedy = "Set connect.worker_properties to a distributed worker's file that kwarden may read.";
        return;
    }
    for (enum worker_topic which = 0; worker->reading.reached && which < WORKER_TOPIC_COUNT; which++) {
        const char *name = worker->topics[which].name, *subject = pool_printf(view->pool, "topic %s", name);
        const struct topic_fact *topic = cluster_find_topic(view->facts, name);
        if (topic && topic->state == TOPIC_EXISTS)
            rule_worker_topic(view, which, topic, keys[which], subject);
        else if (*name && topic_is_absent(view, name))
            rule_future_worker_topic(view, which, keys[which], subject);
    }
}
