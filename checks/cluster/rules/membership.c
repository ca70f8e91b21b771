/* This node in the cluster: whether it is registered, and whether its disks belong there. */
#include "cluster/rules/view.h"

struct holdings {
    uint64_t partitions;
    bool has_metadata; /* A controller's, which is no mere copy. */
    bool are_counted;
};

static struct holdings holdings_of(const struct snapshot *snapshot)
{
    struct holdings holdings = {.are_counted = true};
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        const struct dir_facts *dir = &snapshot->dirs[i];
        holdings.partitions += dir->totals.partitions;
        holdings.has_metadata |= snapshot->node.controller && dir_facts_hold_metadata(dir);
        holdings.are_counted &= dir->totals.complete;
    }
    return holdings;
}

bool rule_cluster_id(const struct view *view)
{
    const struct cluster_fact *cluster = &view->facts->cluster;
    const char *stored = view->input->node ? view->input->node->cluster_id : NULL, *verdict, *remedy;
    if (!stored || text_equal(stored, cluster->id))
        return true;

    struct holdings local = holdings_of(view->input->snapshot);
    const char *held = text_count(view->pool, local.partitions, "partition");
    if (local.partitions == 0 && local.has_metadata) {
        verdict = "The disks hold a controller's metadata log, which may be the only record of that cluster's topics.";
        remedy = "Check the bootstrap address, and then which volumes are mounted. Do not change any meta.properties.";
    } else if (local.partitions == 0 && !local.are_counted) {
        verdict = "kwarden cannot tell which side is wrong, because it could not read every log dir.";
        remedy = "Fix what kwarden check finds, and try again. Do not change any meta.properties.";
    } else if (local.partitions == 0) {
        verdict = "The disks are wrong: they hold no partitions, and were formatted with another id.";
        remedy = "If the address is right and no volume is missing, write the live id with kwarden meta write --force.";
    } else if (cluster->partitions_of_node > 0) {
        verdict = pool_printf(view->pool,
                              "The disks are probably another cluster's: they hold %s, and the live cluster "
                              "has replicas of its own on a node with this id.",
                              held);
        remedy = "Check the bootstrap address, and then which volumes are mounted. Do not change any meta.properties.";
    } else {
        verdict = pool_printf(
            view->pool,
            "The disks are probably right: they hold %s, and the live cluster has none on this node. Either the "
            "cluster was reformatted, ZooKeeper was wiped, or the address belongs to another cluster.",
            held);
        remedy = "Check the bootstrap address, and then restore the controllers' or ZooKeeper's data. Do not change "
                 "any meta.properties: the new cluster would discard these partitions.";
    }
    report_add(view->report, FINDING_MEMBER_OTHER_CLUSTER, OUTCOME_NONE, node_subject(view),
               "Its disks belong to cluster %s, but the live cluster is %s. %s", stored, cluster->id, verdict)
        ->remedy = remedy;
    return false;
}

void rule_registration(const struct view *view)
{
    if (view->node_id == NOT_KNOWN || !view->input->snapshot->node.broker ||
        cluster_find_broker(view->facts, view->node_id) || view->input->may_have_been_down)
        return;

    bool is_running = view->input->node->broker_running;
    struct finding *finding =
        report_add(view->report, FINDING_MEMBER_UNREGISTERED, OUTCOME_NONE, node_subject(view),
                   "It is %s, and is not among the cluster's live brokers.", is_running ? "running" : "stopped");
    if (!is_running) {
        finding->severity = SEVERITY_INFO;
        finding->remedy = "Start it.";
    }
}
