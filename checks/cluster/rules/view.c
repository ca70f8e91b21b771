#include "cluster/rules/view.h"

#include <inttypes.h>
#include <sys/param.h>

static enum answer caps_min_isr(const struct kafka_version *version)
{
    struct behaviours rows[MAX_BEHAVIOUR_ROWS];
    size_t count = kafka_version_rows(version, !kafka_version_is_covered(version, false), rows), capping = 0;
    for (size_t i = 0; i < count; i++)
        capping += behaviours_have(rows[i], KAFKA_CAPS_MIN_ISR);
    return capping == count ? ANSWER_YES : capping == 0 ? ANSWER_NO : ANSWER_UNKNOWN;
}

struct view view_of(const struct cluster_facts *facts, const struct cluster_input *input, struct report *report)
{
    enum answer caps = caps_min_isr(&facts->cluster.version);
    return (struct view){facts,
                         input,
                         report,
                         &report->pool,
                         caps == ANSWER_UNKNOWN ? caps_min_isr(&input->version) : caps,
                         input->node ? input->node->node_id : NOT_KNOWN};
}

const char *cluster_subject(const struct view *view)
{
    return view->facts->cluster.id[0] ? pool_printf(view->pool, "cluster %s", view->facts->cluster.id) : "the cluster";
}

const char *node_subject(const struct view *view)
{
    return view->node_id == NOT_KNOWN ? "this node" : pool_printf(view->pool, "node %" PRId64, view->node_id);
}

const char *kafka_tool(const struct view *view, const char *name)
{
    const struct client_fact *client = &view->facts->client;
    const char *address = "HOST:PORT";
    for (size_t i = view->facts->links.count; i-- > 0;)
        if (view->facts->links.items[i].kind <= LINK_PEER && view->facts->links.items[i].result == LINK_WORKS)
            address = link_address(view->pool, &view->facts->links.items[i]);

    const char *tool =
        pool_printf(view->pool, "%s.sh --bootstrap-server %s", name, text_shell_word(view->pool, address));
    if (text_equal(client->protocol, "PLAINTEXT"))
        return tool;

    /* In older releases that tool knows the option only by this name. */
    return pool_printf(view->pool, "%s %s %s", tool,
                       text_equal(name, "kafka-leader-election") ? "--admin.config" : "--command-config",
                       client->suits_java_tools ? text_shell_word(view->pool, client->source) : "client.properties");
}

int needed_in_sync(const struct view *view, const struct replicas_fact *partition)
{
    int configured = view->facts->topics.items[partition->topic].min_isr;
    return view->caps_min_isr == ANSWER_NO ? configured : MIN(configured, (int)partition->count);
}

/* A broker that is not registered is known only by its replicas. */
int brokers_down(const struct view *view, int32_t *only)
{
    struct replicas_fact down = {0};
    for (size_t at = 0; at < view->facts->partitions.count; at++) {
        const struct replicas_fact *partition = &view->facts->partitions.items[at];
        for (uint32_t i = 0; i < partition->count && down.count < MAX_REPLICAS; i++)
            if (!replica_bit(&down, partition->ids[i]) && !cluster_find_broker(view->facts, partition->ids[i]))
                down.ids[down.count++] = partition->ids[i];
    }
    *only = down.count == 1 ? down.ids[0] : NOT_KNOWN;
    return (int)down.count;
}

void blame_only_broker_down(const struct view *view, struct finding *finding)
{
    int32_t only;
    brokers_down(view, &only);
    finding_blame_node(finding, only);
}

void tally_add(struct tally *tally, const struct view *view, const struct replicas_fact *partition, size_t most_named)
{
    if (tally->count++ < most_named)
        buffer_printf(&tally->names, "%s%s-%d", tally->names.size ? ", " : "",
                      view->facts->topics.items[partition->topic].name, partition->number);
}

const char *tally_names(const struct tally *tally, const struct view *view, size_t most_named)
{
    if (tally->count <= most_named)
        return pool_printf(view->pool, "%s", tally->names.data);
    return pool_printf(view->pool, "%s and %zu more", tally->names.data, tally->count - most_named);
}

void tally_done(struct tally *tally)
{
    buffer_done(&tally->names);
}
