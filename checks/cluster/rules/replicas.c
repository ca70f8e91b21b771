/* NOT_ENOUGH_REPLICAS because a broker is missing: one finding for each such broker. */
#include "cluster/rules/view.h"

#include <stdlib.h>

#define MOST_NAMED 3

/* Worst first. */
enum harm { HARM_OFFLINE, HARM_UNDER_MIN, HARM_AT_MIN, HARM_UNDER_REPLICATED, HARM_COUNT };

static const struct {
    enum finding_id id;
    const char *what;
} harms[HARM_COUNT] = {
    {FINDING_CLUSTER_OFFLINE, "Offline, with no leader"},
    {FINDING_CLUSTER_UNDER_MIN_ISR, "Under min.insync.replicas, rejecting acks=all writes with NOT_ENOUGH_REPLICAS"},
    {FINDING_CLUSTER_AT_MIN_ISR, "At min.insync.replicas, with no replica to spare"},
    {FINDING_CLUSTER_UNDER_REPLICATED, "Under-replicated"},
};

struct absence {
    int32_t broker;
    struct tally harmed[HARM_COUNT];
};

struct absences {
    ARRAY(struct absence) all;
};

static enum harm harm_to(const struct view *view, const struct replicas_fact *partition)
{
    int needed = needed_in_sync(view, partition), in_sync = in_sync_count(partition);
    if (partition->leader < 0)
        return HARM_OFFLINE;
    return in_sync < needed ? HARM_UNDER_MIN : in_sync == needed ? HARM_AT_MIN : HARM_UNDER_REPLICATED;
}

static struct absence *absence_of(struct absences *absences, int32_t broker)
{
    for (size_t i = 0; i < absences->all.count; i++)
        if (absences->all.items[i].broker == broker)
            return &absences->all.items[i];
    ARRAY_PUSH(absences->all, (struct absence){.broker = broker});
    return &absences->all.items[absences->all.count - 1];
}

static const char *reported_cause(const struct view *view, int32_t broker)
{
    const struct member_fact *member = cluster_find_member(view->facts, broker);
    if (!member)
        return "";

    const char *age =
        member_is_silent(member, view->input->now)
            ? pool_printf(view->pool, " at %s, and has been silent since", text_time(view->pool, member->time))
            : "";
    if (member->muted_until > view->input->now)
        return pool_printf(view->pool, " It is muted for maintenance until %s.",
                           text_time(view->pool, member->muted_until));
    if (member->own_count == 0)
        return pool_printf(view->pool, " Its daemon found no fault%s, with the broker %s.", age,
                           member->broker_running ? "running" : "stopped");
    return pool_printf(view->pool, " Its daemon reported%s: node %d: %s %s: %s", age, broker, member->finding,
                       member->subject, member->message);
}

static void report_absence(const struct view *view, const struct absence *absence, bool is_alone)
{
    cleanup(buffer_done) struct buffer text = {0};
    enum harm worst = HARM_COUNT;
    bool is_up = cluster_find_broker(view->facts, absence->broker);
    buffer_printf(&text, "Broker %d is %s.", absence->broker,
                  is_up ? "up, but has replicas that are out of sync or on an offline dir" : "down or fenced");
    for (enum harm harm = 0; harm < HARM_COUNT; harm++) {
        const struct tally *tally = &absence->harmed[harm];
        if (tally->count == 0)
            continue;
        worst = harm < worst ? harm : worst;
        buffer_printf(&text, " %s: %s (%s).", harms[harm].what, text_count(view->pool, tally->count, "partition"),
                      tally_names(tally, view, MOST_NAMED));
    }
    if (worst == HARM_COUNT)
        return;

    struct finding *finding =
        report_add(view->report, harms[worst].id, OUTCOME_NONE, pool_printf(view->pool, "broker %d", absence->broker),
                   "%s%s", text.data, reported_cause(view, absence->broker));

    /* Two planned restarts at once are an outage that nobody has planned. */
    if (is_alone || finding->severity < SEVERITY_CRITICAL)
        finding_blame_node(finding, absence->broker);
    finding->remedy =
        pool_printf(view->pool,
                    is_up ? "If broker %d has just started or is being given replicas, let it catch up. If "
                            "not, run kwarden check on its host. Stop no other broker meanwhile."
                          : "Bring broker %d back: kwarden check on its host says whether it will start. Stop "
                            "no other broker meanwhile.",
                    absence->broker);
}

/* The last replica in sync stays listed as such when it goes. */
void rule_missing_brokers(const struct view *view)
{
    struct absences absences = {0};
    for (size_t at = 0; at < view->facts->partitions.count; at++) {
        const struct replicas_fact *partition = &view->facts->partitions.items[at];
        uint32_t spared = partition->leader < 0 ? partition->observers & ~partition->in_sync
                                                : partition->observers | partition->in_sync;
        for (uint32_t i = 0; i < partition->count; i++)
            if (!(spared >> i & 1))
                tally_add(&absence_of(&absences, partition->ids[i])->harmed[harm_to(view, partition)], view, partition,
                          MOST_NAMED);
    }
    for (size_t i = 0; i < absences.all.count; i++) {
        report_absence(view, &absences.all.items[i], absences.all.count == 1);
        for (enum harm harm = 0; harm < HARM_COUNT; harm++)
            tally_done(&absences.all.items[i].harmed[harm]);
    }
    free(absences.all.items);
}

void rule_partition_gauges(const struct view *view)
{
    static const struct metric under_replicated_metric = {
        "under_replicated_partitions", "How many of the cluster's partitions have a replica that is out of sync.",
        "cluster_id"};
    static const struct metric offline_metric = {"offline_partitions",
                                                 "How many of the cluster's partitions have no leader.", "cluster_id"};
    size_t under_replicated = 0, offline = 0;
    for (size_t i = 0; i < view->facts->partitions.count; i++) {
        const struct replicas_fact *partition = &view->facts->partitions.items[i];
        offline += partition->leader < 0;
        under_replicated += partition->leader >= 0 && lagging_replicas(partition) != 0;
    }
    report_add_sample(view->report, &under_replicated_metric, view->facts->cluster.id, (double)under_replicated);
    report_add_sample(view->report, &offline_metric, view->facts->cluster.id, (double)offline);
}

void rule_offline_dirs(const struct view *view)
{
    for (size_t i = 0; i < view->facts->offline_dirs.count; i++) {
        const struct offline_dir_fact *dir = &view->facts->offline_dirs.items[i];
        report_add(view->report, FINDING_CLUSTER_OFFLINE_DIR, OUTCOME_NONE,
                   pool_printf(view->pool, "%s on broker %d", dir->path, dir->node_id),
                   "The broker has taken this log dir offline, and serves none of its replicas.");
    }
}
