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
        noted(view, FINDING_STOP_PARTITIONS, text_count(view->pool, harmed.count, "partition"),
              "Without this broker, these have too few replicas in sync for acks=all writes: %s.",
              tally_names(&harmed, view, MOST_NAMED));
    if (tight.count > 0)
        noted(view, FINDING_STOP_NO_MARGIN, text_count(view->pool, tight.count, "partition"),
              "These have no more replicas than their min.insync.replicas, so every stop of this broker hits them: %s.",
              tally_names(&tight, view, MOST_NAMED));
    *hits_tight = tight.count > 0;
    return harmed.count == 0;
}

/* A dynamic quorum's list has no ids. */
static bool is_this_node(const struct view *view, const struct link_fact *voter)
{
    const struct endpoints *listeners = &view->input->snapshot->node.listeners;
    if (voter->node_id != NOT_TOLD)
        return voter->node_id == view->node_id;
    for (size_t i = 0; voter->is_local && i < listeners->count; i++)
        if (listeners->items[i].port == voter->port)
            return true;
    return false;
}

static enum status judge_quorum(const struct view *view)
{
    const struct snapshot *snapshot = view->input->snapshot;
    const struct history_fact *log = &snapshot->history.log;
    size_t listed = 0, others = 0, answering = 0;
    bool is_static = false;
    for (size_t i = 0; i < view->facts->links.count; i++) {
        const struct link_fact *link = &view->facts->links.items[i];
        bool is_other = link->kind == LINK_VOTER && !is_this_node(view, link);
        is_static |= link->kind == LINK_VOTER && link->node_id != NOT_TOLD;
        listed += link->kind == LINK_VOTER;
        others += is_other;
        answering += is_other && link->result == LINK_WORKS;
    }

    size_t voters = log->voter_count > 0 ? log->voter_count : is_static ? listed : 0;
    if (log->voter_count > 0 ? !log->is_voter : is_static && others == listed)
        return STATUS_OK;
    if (voters > 0 && MIN(answering, voters - 1) > voters / 2) {
        noted(view, FINDING_STOP_LAG_UNSEEN, "the controller quorum",
              "Without this node, %zu of %zu voters answer. How far they lag is not visible from here.",
              MIN(answering, voters - 1), voters);
        return STATUS_OK;
    }
    if (voters == 0 || (others + 1 < voters && answering + (voters - 1 - others) > voters / 2)) {
        noted(view, FINDING_LINK_INCOMPLETE, "the controller quorum", "This node may be a voter, and not all voters are known.")
            ->remedy = "List every controller in controller.quorum.bootstrap.servers.";
        return STATUS_UNKNOWN;
    }
    noted(view, FINDING_STOP_QUORUM, "the controller quorum", "Without this node, %zu of %zu voters answer, which is no majority.",
          MIN(answering, voters - 1), voters);
    return STATUS_CRITICAL;
}

/* A broker that has just died is listed as in sync until its session ends. */
static bool others_answer(const struct view *view)
{
    bool all = true;
    for (size_t i = 0; i < view->facts->links.count; i++) {
        const struct link_fact *link = &view->facts->links.items[i];
        if (link->kind != LINK_ADVERTISED || link->result == LINK_WORKS || link->node_id == view->node_id)
            continue;
        noted(view, FINDING_LINK_INCOMPLETE, link_address(view->pool, link),
              "Broker %d counts as live, and may not be. %s.", link->node_id, link_trouble(view, link));
        all = false;
    }
    return all;
}

static enum status judge_broker(const struct view *view)
{
    bool hits_tight = false, saw_all = rule_sight(view);
    if (view->facts->run.state != RUN_DONE || !reading_is_known(view->facts->cluster.reading)) {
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
    if (view.node_id == NOT_KNOWN) {
        noted(&view, FINDING_LINK_INCOMPLETE, "this node", "Its id is not known.")->remedy = "See what kwarden check says.";
        return STATUS_UNKNOWN;
    }

    enum status status = node->broker ? judge_broker(&view) : STATUS_OK;
    if (!node->controller)
        return status;
    if (facts->run.state == RUN_DONE)
        return status_worse(status, judge_quorum(&view));
    if (!node->broker)
        rule_sight(&view);
    return STATUS_UNKNOWN;
}
