/* Whether this node may stop now. */
#include "cluster/rules/view.h"

#include <sys/param.h>

#define MOST_NAMED 50

static bool judge_partitions(const struct view *view, bool *hits_tight)
{
    cleanup(tally_done) struct tally harmed = {0}, tight = {0};
    for (size_t at = 0; at < view->facts->partitions.count; at++) {
        const struct replicas_fact *partition = &view->facts->partitions.items[at];
        uint32_t place = 0;
        while (place < partition->count && partition->ids[place] != view->node_id)
            place++;
        if (place == partition->count)
            continue;

        int needed = MAX(needed_in_sync(view, partition), 1), in_sync = in_sync_count(partition);
        bool is_in_sync = partition->in_sync >> place & 1;
        if (partition->leader >= 0 && in_sync - is_in_sync >= needed)
            continue;

        /* One that can never pass still loses more if its other replicas are away too, and waiting cures that. */
        bool is_tight = (int)partition->count <= needed && (in_sync == (int)partition->count || !is_in_sync);
        tally_add(is_tight ? &tight : &harmed, view, partition, MOST_NAMED);
    }

    if (harmed.count > 0)
        report_add(view->report, FINDING_STOP_PARTITIONS, OUTCOME_NONE,
                   text_count(view->pool, harmed.count, "partition"),
                   "Without this broker, these partitions would have too few in-sync replicas for acks=all writes: %s.",
                   tally_names(&harmed, view, MOST_NAMED));
    if (tight.count > 0)
        report_add(view->report, FINDING_STOP_NO_MARGIN, OUTCOME_NONE, text_count(view->pool, tight.count, "partition"),
                   "These partitions go offline or reject acks=all writes whenever this broker is stopped, because "
                   "their replication factor is not above min.insync.replicas: %s.",
                   tally_names(&tight, view, MOST_NAMED));
    *hits_tight = tight.count > 0;
    return harmed.count == 0;
}

struct quorum {
    size_t members, answering; /* This node is not among those that answer. */
    bool is_exact;             /* A dynamic quorum's bootstrap list may leave voters out, and may name others. */
    bool has_this_node;
};

static struct quorum count_quorum(const struct view *view)
{
    const struct node_config *node = &view->input->snapshot->node;
    const struct history_fact *log = &view->input->snapshot->history.log;
    enum link_kind kind = node->kraft ? LINK_VOTER : LINK_ZOOKEEPER;
    struct quorum quorum = {.members = cluster_count_links(view->facts, kind), .has_this_node = node->controller};
    quorum.is_exact = quorum.members > 0;
    for (size_t i = 0; i < view->facts->links.count; i++) {
        const struct link_fact *link = &view->facts->links.items[i];
        if (link->kind != kind)
            continue;
        quorum.is_exact &= kind == LINK_ZOOKEEPER || link->node_id != NOT_TOLD;
        quorum.answering += link->result == LINK_WORKS && link->node_id != view->node_id;
    }

    bool is_in_log = reading_is_known(log->reading) && log->voter_count > 0;
    quorum.members = MAX(quorum.members, is_in_log ? log->voter_count : node->kraft ? node->voters.count : 0);
    quorum.has_this_node = is_in_log ? log->is_voter : quorum.has_this_node;
    return quorum;
}

/* A broker needs the quorum too: without it, nothing hands its partitions to other leaders. */
static enum status judge_quorum(const struct view *view)
{
    const struct node_config *node = &view->input->snapshot->node;
    const char *subject = node->kraft ? "the controller quorum" : "the ZooKeeper ensemble";
    struct quorum quorum = count_quorum(view);
    bool has_majority = quorum.answering > quorum.members / 2;
    if (!quorum.has_this_node && (has_majority || !node->broker))
        return STATUS_OK;

    if (!quorum.is_exact) {
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, subject,
                   "Its exact members are not known. %zu of the %zu listed servers respond.", quorum.answering,
                   quorum.members)
            ->remedy = "Run kwarden as a user who may read the metadata log, and see what kwarden check says.";
        return STATUS_UNKNOWN;
    }
    if (has_majority) {
        report_add(view->report, FINDING_STOP_LAG_UNSEEN, OUTCOME_NONE, subject,
                   "Without this node, %zu of %zu voters respond. kwarden cannot see how far they lag.",
                   quorum.answering, quorum.members);
        return STATUS_OK;
    }
    report_add(view->report, FINDING_STOP_QUORUM, OUTCOME_NONE, subject,
               quorum.has_this_node ? "Without this node, %zu of %zu voters respond, which is not a majority."
                                    : "Only %zu of %zu respond, so this broker's partitions would get no new leaders.",
               quorum.answering, quorum.members);
    return STATUS_CRITICAL;
}

/* A broker that has just died is listed as in sync until its session ends. */
static bool others_answer(const struct view *view)
{
    bool all = true;
    for (size_t i = 0; i < view->facts->links.count; i++) {
        const struct link_fact *link = &view->facts->links.items[i];
        bool works = link->result == LINK_WORKS;
        if (link->kind != LINK_ADVERTISED || link->node_id == view->node_id ||
            (works && text_equal(link->cluster_id, view->facts->cluster.id)))
            continue;
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, link_address(view->pool, link),
                   "The cluster lists broker %d as live, but it may be down. %s.", link->node_id,
                   works ? "The broker at its address belongs to another cluster" : link_trouble(view, link))
            ->remedy = works ? "Do not stop this node yet. Correct that broker's advertised.listeners, or the DNS "
                               "entry for its address."
                             : "Do not stop this node yet. Run kwarden cluster, which says how to fix the connection "
                               "to that broker, and then try again.";
        all = false;
    }
    return all;
}

static enum status judge_broker(const struct view *view)
{
    bool hits_tight = false, saw_all = rule_coverage(view);
    if (view->facts->job.state != JOB_DONE || !reading_is_known(view->facts->cluster.reading)) {
        rule_links(view);
        return STATUS_UNKNOWN;
    }
    if (!rule_cluster_id(view))
        return STATUS_UNKNOWN;
    if (!judge_partitions(view, &hits_tight))
        return STATUS_CRITICAL;

    /* The broker's defaults are not needed here. */
    saw_all |= view->facts->cluster.denied == DENIED_BROKER_CONFIG && !view->facts->cluster.problem[0];
    return !others_answer(view) || !saw_all ? STATUS_UNKNOWN : hits_tight ? STATUS_WARNING : STATUS_OK;
}

enum status cluster_judge_stop(const struct cluster_facts *facts, const struct cluster_input *input, struct report *out)
{
    struct view view = view_of(facts, input, out);
    const struct node_config *node = &input->snapshot->node;
    if (view.node_id == NOT_KNOWN || !node->mode_known) {
        report_add(view.report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "this node",
                   "Its id or its roles are not known.")
            ->remedy = "Run kwarden check, which says why.";
        return STATUS_UNKNOWN;
    }

    enum status status = node->broker ? judge_broker(&view) : STATUS_OK;
    if (facts->job.state == JOB_DONE)
        return status_worse(status, judge_quorum(&view));
    if (!node->broker)
        rule_coverage(&view);
    return STATUS_UNKNOWN;
}
