/* A pinned dir that the config no longer names, and whose partitions Kafka would therefore start empty. */
#include "node/rules/config_lines.h"
#include "node/rules/losses.h"

#include <kwarden/io.h>

#include <errno.h>

/* A dir that is dead, read-only or unmounted may be taken out: that is how a broker is brought back without it. */
static bool is_usable(const struct dir_view *view, const struct pin *pin)
{
    const struct dir_facts *facts = view->facts;
    int error = facts->write.reading.error;
    bool takes_writes = reading_is_known(facts->write.reading) || error == ENOSPC || error == EDQUOT;
    bool is_failing = facts->health.error_count > 0 || facts->totals.anomalies[SCOPE_DATA][ANOMALY_READ_ERROR] > 0;
    bool is_unmounted = dir_facts_missing_mount(facts, pin) && !text_equal(pin->mount, facts->place.mount);
    return takes_writes && !is_failing && !is_unmounted;
}

static bool is_still_loaded(const struct dir_view *view)
{
    FOR_EACH_DIR (other, view->judge)
        if (other->loaded && snapshot_is_same_dir(view->judge->snapshot, other->index, view->index))
            return true;
    return false;
}

/* It was made anew, taken before the last records came, or interrupted. One that Kafka has added to is in use. */
static bool is_short_of(const struct extent *copy, const struct extent *original)
{
    if (copy->bytes == 0)
        return original->bytes > 0;
    if (copy->end_is_exact && copy->end_offset < original->end_offset)
        return true;
    return copy->end_offset == original->end_offset && copy->bytes < original->bytes;
}

static bool has_copy(struct judge *judge, const struct partition_fact *partition)
{
    const struct replica_place *copies;
    for (size_t i = replica_index_find(replicas_of(judge), partition->name, &copies); i-- > 0;) {
        const struct partition_fact *copy = copies[i].partition;
        bool is_newer_topic = !uuid_is_zero(&copy->topic_id) && !uuid_is_zero(&partition->topic_id) &&
                              !uuid_equal(&copy->topic_id, &partition->topic_id);
        if (is_newer_topic || !is_short_of(&copy->extent, &partition->extent))
            return true;
    }
    return false;
}

static bool all_dirs_were_listed(struct judge *judge)
{
    FOR_EACH_DIR (view, judge)
        if (view->loaded && (view->facts->job.state != JOB_DONE ||
                             (reading_is_known(view->facts->dir.reading) && !view->facts->totals.complete)))
            return false;
    return true;
}

/* A listed dir that is not there may be this one, mistyped. The first dir is the metadata dir, unless one is named. */
static void correct_by_listing(const struct dir_view *view, struct finding *finding)
{
    struct judge *judge = view->judge;
    FOR_EACH_DIR (other, judge)
        if (other->dir->is_listed && other->facts->dir.reading.error == ENOENT)
            return;

    bool is_first = judge->node->kraft && view->facts->dir.has_metadata_log &&
                    !judge->snapshot->config.settings[SETTING_METADATA_LOG_DIR].value;
    correct_by_adding_dir(judge, finding, view->dir->path, is_first);
}

static void rule_dropped_dir(struct dir_view *view, const struct pin *pin)
{
    struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    if (facts->job.state != JOB_DONE && !judge->input->watch)
        report_add(judge->report, FINDING_PROBE_FAILED, OUTCOME_NONE, view->dir->path,
                   "This pinned dir is no longer in the config. It did not respond in time, so kwarden does not know "
                   "what it holds.")
            ->remedy = "Check its disk with journalctl -k. If the disk recovers, and holds partitions that this node "
                       "needs, put it back in log.dirs before the start.";
    if (facts->job.state == JOB_DONE && pin->partitions > 0 && error_is_denial(facts->dir.reading.error))
        report_add(judge->report, FINDING_PROBE_FAILED, OUTCOME_NONE, view->dir->path,
                   "This dir held %s, and is no longer in the config. kwarden has no permission to read it, so it does "
                   "not know what the dir holds now.",
                   text_count(judge->pool, pin->partitions, "partition"))
            ->remedy = "Let the broker's user read it, and run kwarden check again. If it holds partitions that this "
                       "node needs, put it back in log.dirs before the start.";
    if (facts->job.state != JOB_DONE || facts->totals.partitions == 0 || !is_usable(view, pin) ||
        is_still_loaded(view) || has_other_owner(&facts->meta.meta, pin))
        return;

    struct loss_count tally = {0};
    uint64_t bytes = 0;
    for (size_t i = 0; i < facts->partitions.count; i++) {
        const struct partition_fact *partition = facts->partitions.items[i];
        if (partition->is_future || has_copy(judge, partition))
            continue;
        count_loss(&tally, DANGER_OF_LOSS, partition->name, partition);
        bytes += partition->extent.bytes;
    }
    if (!tally.worst)
        return;

    const char *key = setting_name(judge->node->dirs_source), *place = setting_place(judge, judge->node->dirs_source);
    struct finding *finding =
        report_add(judge->report, FINDING_PIN_DROPPED, all_dirs_were_listed(judge) ? OUTCOME_UNSAFE : OUTCOME_UNKNOWN,
                   view->dir->path,
                   "It was one of this node's log dirs, but %s no longer lists it. It holds %s with %s that no other "
                   "dir has, including %s. Kafka would start them empty.",
                   place, text_count(judge->pool, tally.count, "partition"), text_bytes(judge->pool, bytes),
                   stake_text(judge, tally.path, stake_of_partition(tally.worst)));
    finding->remedy = words(judge,
                            "Put it back in %s, or stop the broker and move its partitions to a dir that is listed. If "
                            "you removed it on purpose, and its records are not needed here: %s",
                            judge->snapshot->config.settings[judge->node->dirs_source].value ? key : "log.dirs",
                            command_accepting(judge, pin, false));
    correct_by_listing(view, finding);
}

void rule_dropped_dirs(struct judge *judge)
{
    for (size_t i = 0; judge->node->broker && judge->node->dir_count > 0 && i < judge->snapshot->former_count; i++) {
        struct dir_view *view = &judge->dirs[judge->node->dir_count + i];
        const struct pin *pin = snapshot_pin_of(judge->snapshot, view->index);
        if (pin)
            rule_dropped_dir(view, pin);
    }
}
