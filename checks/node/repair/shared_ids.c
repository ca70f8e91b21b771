/* The values that all of a node's dirs share: the cluster id, the node id and the format version. */
#include "node/repair/planner.h"

#include <stdlib.h>

struct shared_ids {
    struct evidence cluster, node;
};

static void add_source(struct planner *planner, struct shared_ids *ids, const struct identity *identity,
                       const char *source)
{
    if (identity->has_cluster_id)
        evidence_add(planner, &ids->cluster, identity->cluster_id, source);
    if (identity->has_node_id)
        evidence_add(planner, &ids->node, pool_printf(planner->pool, "%d", identity->node_id), source);
}

static void gather_shared_ids(struct planner *planner, struct shared_ids *ids)
{
    const struct node_config *node = planner->node;
    if (planner->input->cluster_id)
        evidence_add(planner, &ids->cluster, planner->input->cluster_id, "--cluster-id");
    if (planner->input->live_id)
        evidence_add(planner, &ids->cluster, planner->input->live_id, "the live cluster");
    add_source(planner, ids, &(struct identity){.has_node_id = node->has_node_id, .node_id = node->node_id},
               "the config");

    for (size_t dir = 0; dir < node->dir_count; dir++) {
        const struct meta_fact *file = &planner->snapshot->dirs[dir].meta;
        const char *path = path_join(planner->pool, node->dirs[dir].path, META_FILE);
        if (planner->pins[dir])
            add_source(planner, ids, &planner->pins[dir]->identity,
                       pool_printf(planner->pool, "the pin of %s", planner->pins[dir]->path));

        if (repair_damage(planner->snapshot, dir)) {
            add_source(planner, ids, &file->remains, pool_printf(planner->pool, "what is left of %s", path));
            add_source(planner, ids, &file->leftover, pool_printf(planner->pool, "%s.tmp", path));
        } else {
            struct identity identity = identity_of_meta(&file->meta);
            add_source(planner, ids, &identity, path);
        }
    }
}

/* A migrated broker keeps its files of version 0 in KRaft mode, and needs them for a rollback. */
static int version_for(const struct planner *planner, size_t dir)
{
    const struct pin *pin = planner->pins[dir];
    if (!planner->node->kraft || (pin && pin->is_kraft))
        return planner->node->kraft && pin->identity.version == 1;

    bool has_sibling[2] = {false, false};
    for (size_t other = 0; other < planner->node->dir_count; other++) {
        const struct meta_fact *file = &planner->snapshot->dirs[other].meta;
        if (!repair_damage(planner->snapshot, other) && reading_is_known(file->reading))
            has_sibling[file->meta.version == 1] = true;
    }
    return has_sibling[1] || !has_sibling[0];
}

void plan_shared_ids(struct planner *planner)
{
    struct repair_plan *plan = planner->plan;
    struct shared_ids ids = {0};
    gather_shared_ids(planner, &ids);

    const char *cluster_id = evidence_settle(planner, &ids.cluster, "cluster.id", "the cluster id");
    const char *node_id = evidence_settle(planner, &ids.node, "node.id", "the node id");
    if (plan->steps.count == 0)
        return;

    if (ids.cluster.count == 0)
        plan_refuse(
            planner, "cluster.id",
            "No source has it. Pass --from-cluster, or --cluster-id with the cluster.id in the meta.properties of "
            "another node of this cluster.");
    else if (cluster_id && !cluster_id_is_plain(span_of(cluster_id)))
        plan_refuse(planner, "cluster.id",
                    "\"%s\" contains spaces or unusual characters, or is very long. Write the file by hand.",
                    cluster_id);
    if (ids.node.count == 0)
        plan_refuse(planner, "broker.id",
                    "No source has it. Pass --override broker.id=N with the id that this broker had.");

    plan->cluster_source = ids.cluster.claims[0].sources;
    plan->node_source = ids.node.claims[0].sources;
    for (size_t i = 0; cluster_id && node_id && i < plan->steps.count; i++) {
        struct identity *identity = &plan->steps.items[i].identity;
        identity->version = version_for(planner, plan->steps.items[i].dir);
        identity->has_cluster_id = identity->has_node_id = true;
        identity->node_id = (int32_t)strtol(node_id, NULL, 10);
        TEXT_COPY(identity->cluster_id, cluster_id);
    }
}
