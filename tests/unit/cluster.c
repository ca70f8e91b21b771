#include "cluster.h"
#include "format/address.h"
#include "format/java.h"

#include <errno.h>

static void cluster_done(void *cluster)
{
    cluster_facts_done(&((struct cluster *)cluster)->facts);
}

static void add_links(struct cluster *cluster, enum link_kind kind, const char *list)
{
    for (struct span rest = span_of(list ? list : ""), item; java_next_item(&rest, &item);) {
        struct link_fact link = {.kind = kind, .cluster_id = "one"};
        if (address_parse(item, 0, &link))
            ARRAY_PUSH(cluster->facts.links, link);
    }
}

struct cluster *cluster_new(struct node *node)
{
    const struct setting *settings = node->snapshot->config.settings;
    struct cluster *cluster = scratch_object(sizeof(*cluster), cluster_done);
    cluster->node = node;
    cluster->facts.job.state = JOB_DONE;
    cluster->facts.client = (struct client_fact){.reading = reading_of(0), .protocol = "PLAINTEXT"};
    cluster->facts.cluster = (struct cluster_fact){.reading = reading_of(0),
                                                   .id = "one",
                                                   .min_isr = 2,
                                                   .default_factor = 1,
                                                   .offsets_factor = 1,
                                                   .version = kafka_version_without_zookeeper()};
    add_links(cluster, LINK_BOOTSTRAP, "door:9092");
    add_links(cluster, LINK_ADVERTISED, "1@b1:9092,2@b2:9092,3@b3:9092");
    add_links(cluster, LINK_VOTER, settings[SETTING_VOTERS].value);
    add_links(cluster, LINK_VOTER, settings[SETTING_BOOTSTRAP_CONTROLLERS].value);
    add_links(cluster, LINK_ZOOKEEPER, settings[SETTING_ZOOKEEPER_CONNECT].value);
    for (size_t i = 0; i < cluster->facts.links.count; i++)
        if (cluster->facts.links.items[i].kind == LINK_VOTER)
            ARRAY_PUSH(cluster->facts.quorum,
                       (struct quorum_member_fact){.node_id = cluster->facts.links.items[i].node_id, .is_voter = true});
    cluster->facts.admin.answers[QUESTION_QUORUM].reading = reading_of(cluster->facts.quorum.count > 0 ? 0 : -ENOTSUP);
    cluster->facts.admin.leader = NOT_TOLD;
    return cluster;
}

struct quorum_member_fact *voter_of(struct cluster *cluster, int32_t id)
{
    for (size_t i = 0; i < cluster->facts.quorum.count; i++)
        if (cluster->facts.quorum.items[i].node_id == id)
            return &cluster->facts.quorum.items[i];
    FAIL("Node %d is no voter.", id);
}

struct link_fact *link_of(struct cluster *cluster, enum link_kind kind, int32_t id)
{
    for (size_t i = 0; i < cluster->facts.links.count; i++)
        if (cluster->facts.links.items[i].kind == kind && cluster->facts.links.items[i].node_id == id)
            return &cluster->facts.links.items[i];
    FAIL("There is no link of node %d.", id);
}

void cluster_drop_broker(struct cluster *cluster, int32_t id)
{
    struct link_fact *link = link_of(cluster, LINK_ADVERTISED, id);
    *link = cluster->facts.links.items[--cluster->facts.links.count];
}

struct topic_fact *cluster_add_topic(struct cluster *cluster, const char *name, int min_isr, const char *replicas,
                                     const char *in_sync)
{
    struct cluster_facts *facts = &cluster->facts;
    struct topic_fact topic = {.partitions = 1, .leaderless = !*in_sync, .min_isr = min_isr};
    struct replicas_fact partition = {.topic = (uint32_t)facts->topics.count, .leader = *in_sync ? *in_sync - '0' : -1};
    for (; replicas[partition.count]; partition.count++) {
        partition.ids[partition.count] = replicas[partition.count] - '0';
        partition.in_sync |= (uint32_t)(strchr(in_sync, replicas[partition.count]) != NULL) << partition.count;
    }
    TEXT_COPY(topic.name, name);
    facts->cluster.without_margin += (int)partition.count == min_isr;
    ARRAY_PUSH(facts->partitions, partition);
    ARRAY_PUSH(facts->topics, topic);
    return &facts->topics.items[facts->topics.count - 1];
}

static void end_report(void *report)
{
    report_done(report);
}

static struct cluster_input input_of(const struct cluster *cluster)
{
    return (struct cluster_input){.snapshot = cluster->node->snapshot,
                                  .node = judged(cluster->node),
                                  .slow_ms = 1000,
                                  .now = NOW,
                                  .is_registered_as_broker = cluster->is_registered_as_broker,
                                  .worker_file = "worker.properties"};
}

const struct report *cluster_report(struct cluster *cluster)
{
    struct report *report = scratch_object(sizeof(*report), end_report);
    struct cluster_input input = input_of(cluster);
    cluster->status = cluster_judge(&cluster->facts, &input, report) ? STATUS_OK : STATUS_UNKNOWN;
    for (size_t i = 0; i < report->findings.count; i++)
        assert_int_equal(report->findings.items[i]->effect, OUTCOME_NONE);
    return report;
}

const struct report *stop_report(struct cluster *cluster)
{
    struct report *report = scratch_object(sizeof(*report), end_report);
    struct cluster_input input = input_of(cluster);
    cluster->status = cluster_judge_stop(&cluster->facts, &input, &cluster->request, report);
    return report;
}

const struct report *return_report(struct cluster *cluster)
{
    struct report *report = scratch_object(sizeof(*report), end_report);
    struct cluster_input input = input_of(cluster);
    cluster->status = cluster_judge_return(&cluster->facts, &input, report);
    return report;
}

const struct report *fleet_report(struct cluster *cluster)
{
    struct report *report = scratch_object(sizeof(*report), end_report);
    fleet_judge(&cluster->facts, NOW, report);
    return report;
}

const char *ids_in(const struct report *report)
{
    const char *ids = "";
    for (size_t i = 0; i < report->findings.count; i++)
        ids = pool_printf(scratch, "%s%s%s", ids, i ? " " : "", catalogue_entry(report->findings.items[i]->id)->id);
    return ids;
}

const struct finding *finding_in(const struct report *report, enum finding_id id)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->id == id)
            return report->findings.items[i];
    FAIL("%s is not among \"%s\".", catalogue_entry(id)->id, ids_in(report));
}
