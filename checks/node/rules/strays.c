/* Partitions that the metadata log does not own. From 3.7 on Kafka renames them to -stray, and before that it deletes
 * them. */
#include "node/rules/losses.h"
#include "node/rules/remedies.h"

#include <kwarden/names.h>

#include <errno.h>

static const char *fate_of_a_stray(const struct judge *judge)
{
    return kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS) ? "sets aside" : "deletes";
}

static bool has_id(const struct replica_place *replica, const struct uuid *id)
{
    return uuid_equal(&replica->partition->topic_id, id);
}

/*
 * A topic may have been deleted and made anew while the node was away, and a start may have been cut short after it had
 * heard of that. But Kafka clears away all of the old topic before it makes any of the new, so only beside one of the
 * new is another id damage.
 */
static bool has_wrong_id(const struct dir_view *view, const struct partition_fact *partition)
{
    const struct standing_fact *fact = snapshot_standing(view->judge->snapshot, partition->name);
    if (!fact || fact->standing < REPLICA_FOLLOWER || partition->is_future || partition->extent.bytes == 0 ||
        uuid_is_zero(&partition->topic_id) || uuid_equal(&partition->topic_id, &fact->topic_id))
        return false;

    const struct replica_index *replicas = replicas_of(view->judge);
    const struct replica_place *copies;
    for (size_t i = replica_index_find(replicas, partition->name, &copies); i-- > 0;)
        if (has_id(&copies[i], &fact->topic_id))
            return false;
    for (size_t i = 0; i < replicas->all.count; i++)
        if (has_id(&replicas->all.items[i], &fact->topic_id))
            return true;
    return false;
}

/* Only a log that ends where Kafka closed it is known not to be a leftover of an earlier topic of that name. */
static void propose_right_ids(struct dir_view *view, struct finding *finding)
{
    struct judge *judge = view->judge;
    for (size_t i = 0; i < view->facts->partitions.count; i++) {
        const struct partition_fact *partition = view->facts->partitions.items[i];
        if (!has_wrong_id(view, partition))
            continue;

        finding->is_partly_cured |= !partition->ends_as_noted;
        if (partition->ends_as_noted)
            propose(judge, finding,
                    (struct action){ACTION_WRITE_TOPIC_ID, view->index,
                                    words(judge, "%s/" TOPIC_ID_FILE, partition->name),
                                    .topic_id = snapshot_standing(judge->snapshot, partition->name)->topic_id});
    }
}

static void rule_wrong_ids(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    struct loss_count tally = {0};
    for (size_t i = 0; !view->not_opened && i < view->facts->partitions.count; i++) {
        const struct partition_fact *partition = view->facts->partitions.items[i];
        if (has_wrong_id(view, partition))
            count_loss(&tally, danger_by_standing(view, partition->name, true),
                       words(judge, "%s/partition.metadata", partition->name), partition);
    }
    if (!tally.worst)
        return;

    const struct partition_fact *partition = tally.worst;
    const char *what = words(judge, "It has the topic id %s, which is not the topic's current id. Kafka %s %s.",
                             uuid_to_text(&partition->topic_id).text, fate_of_a_stray(judge),
                             stake_text(judge, partition->name, stake_of_partition(partition)));
    const char *remedy =
        words(judge, "If the directory is left over from an earlier topic with the same name, move it out. %s",
              advice_on_topic_id(view, tally.path));
    propose_right_ids(view,
                      found_loss(view, FINDING_PARTITION_TOPIC_ID_DAMAGED, &tally, what, or_go_on(judge, remedy)));
}

/* By a finding of its own, or by the operator. */
static bool is_explained(const struct dir_view *home)
{
    const struct judge *judge = home->judge;
    bool is_accepted = !snapshot_pin_of(judge->snapshot, home->index) &&
                       pin_facts_accepted(&judge->snapshot->pins, home->dir->path) > 0;
    return is_accepted || home->worst >= OUTCOME_UNSAFE || home->is_unmounted ||
           report_has(judge->report, FINDING_METADATA_MISPLACED);
}

/* Kafka makes a partition only once the log has it for good, so a damaged log that lacks one has lost it. */
static void rule_forgotten_topics(struct dir_view *home)
{
    struct judge *judge = home->judge;
    const struct metadata_log_fact *log = &judge->snapshot->standings.log;
    bool is_damaged = log->reading.error == ENOENT || (reading_is_known(log->reading) && !log->is_whole);
    if (!is_sole_voter(judge) || !is_damaged || is_explained(home))
        return;

    const struct replica_index *replicas = replicas_of(judge);
    const struct partition_fact *first = NULL;
    uint64_t count = 0, bytes = 0;
    for (size_t i = 0; i < replicas->all.count; i++) {
        const struct partition_fact *partition = replicas->all.items[i].partition;
        const struct standing_fact *fact = snapshot_standing(judge->snapshot, partition->name);
        if (partition->extent.bytes == 0 || (fact && fact->standing != REPLICA_UNKNOWN))
            continue;
        first = first ? first : partition;
        count++;
        bytes += partition->extent.bytes;
    }
    if (!first)
        return;

    struct finding *finding =
        found_in(home, FINDING_METADATA_TOPICS_LOST, OUTCOME_UNSAFE, path_in(home, "__cluster_metadata-0"),
                 "The log is %s, and this node is the only voter. Kafka %s %s whose topics are missing from the log. "
                 "They hold %s, including %s.",
                 log->reading.error ? "gone" : "damaged or incomplete", fate_of_a_stray(judge),
                 text_count(judge->pool, count, "partition"), text_bytes(judge->pool, bytes),
                 stake_text(judge, first->name, stake_of_partition(first)));
    finding->remedy = or_go_on(judge, finding->remedy);
}

void rule_strays(struct judge *judge)
{
    if (judge->snapshot->standings.job.state != JOB_DONE)
        return;

    FOR_EACH_DIR (view, judge) {
        if (view->is_alias)
            continue;
        rule_wrong_ids(view);
        if (view->dir->is_metadata)
            rule_forgotten_topics(view);
    }
}
