#include "cli/cluster_check.h"

void cluster_check_run(struct cluster_check *check, struct options *options, const struct target *target)
{
    struct collection *collection = &check->node.collection;
    const struct report *node = &check->node.report;
    inspection_begin(&check->node, options, target);

    /* The JVM that judges the config takes as long as the one that asks the cluster, so they run side by side. */
    collection->target.asks_kafka = false;
    check->report = (struct report){.node_id = NOT_KNOWN};
    if (collection_has_node(collection)) {
        inspection_run(&check->node);

        /* Only the metadata log knows the voters of a dynamic quorum. The config may list them as they were. */
        collect(collection, COLLECT_REGISTRATIONS);
    } else {
        collect(collection, COLLECT_USER);
    }

    collection->target.asks_kafka = target->asks_kafka;
    collect(collection, COLLECT_PEERS | COLLECT_CLUSTER | (target->asks_kafka ? COLLECT_JVM_PASS | COLLECT_JVM : 0));
    if (target->asks_kafka)
        inspection_judge(&check->node);
    if (collection_has_node(collection))
        check->report = (struct report){.node_id = node->node_id,
                                        .role = node->role,
                                        .kafka_version = node->kafka_version,
                                        .running_version = node->running_version,
                                        .installed_version = node->installed_version,
                                        .broker_running = node->broker_running,
                                        .broker_state = node->broker_state};
    check->facts = source_of(collection, COLLECT_CLUSTER)->facts;
    if (check->facts->cluster.id[0])
        check->report.cluster_id = check->facts->cluster.id;
}

void cluster_check_done(struct cluster_check *check)
{
    report_done(&check->report);
    inspection_end(&check->node);
}
