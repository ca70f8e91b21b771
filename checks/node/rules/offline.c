/*
 * A dir that goes offline harms nothing, as long as Kafka leaves its partitions alone. A KRaft broker does not always:
 * it can make them anew in another dir, and serve them empty. Its next start then fails on the duplicates.
 */
#include "node/rules/losses.h"

#include <errno.h>

static bool was_listed(const struct dir_view *view)
{
    return view->facts->partitions.count > 0 || (view->facts->totals.complete && !view->disk_failed);
}

static bool may_hold_partitions(const struct dir_view *view)
{
    const struct pin *pin = snapshot_pin_of(view->judge->snapshot, view->index);
    int error = view->facts->dir.reading.error;
    if (was_listed(view))
        return view->facts->partitions.count > 0;
    return pin ? pin->partitions > 0 : error != ENOTDIR && error != ENOENT && error != ELOOP;
}

static bool leads_any_in(const struct dir_view *view)
{
    for (size_t i = 0; i < view->facts->partitions.count; i++) {
        const struct standing_fact *fact =
            snapshot_standing(view->judge->snapshot, view->facts->partitions.items[i]->name);
        if (fact && fact->standing == REPLICA_LEADS)
            return true;
    }
    return false;
}

/*
 * With directory ids, Kafka passes over a partition whose dir is offline. But it stumbles if it is still named that
 * one's leader, as after a kill, and then makes the others without asking where they belong. A dir that failed while
 * the broker ran has handed its leaderships over.
 */
static bool is_still_named_leader(const struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    if (was_listed(view))
        return !facts->dir.has_marker && leads_any_in(view);

    FOR_EACH_DIR (other, view->judge)
        if (other->loaded && was_listed(other) && !other->facts->dir.has_marker)
            return view->judge->snapshot->standings.log.leads_unlisted;
    return false;
}

static const char *what_it_holds(const struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    if (facts->partitions.count == 0)
        return "this dir's partitions";

    uint64_t bytes = 0;
    const struct partition_fact *first = facts->partitions.items[0];
    for (size_t i = 0; i < facts->partitions.count; i++) {
        bytes += facts->partitions.items[i]->extent.bytes;
        if (strverscmp(facts->partitions.items[i]->name, first->name) < 0)
            first = facts->partitions.items[i];
    }
    return words(judge, "this dir's %s (%s, including %s)",
                 text_count(judge->pool, facts->partitions.count, "partition"), text_bytes(judge->pool, bytes),
                 stake_text(judge, first->name, stake_of_partition(first)));
}

static void report_remade(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    for (size_t i = 0; i < judge->report->findings.count; i++) {
        struct finding *finding = judge->report->findings.items[i];
        if (finding->effect != OUTCOME_DEGRADED || !finding->dirs[view->index])
            continue;

        finding->effect = OUTCOME_UNSAFE;
        finding->takes_offline = true;
        finding->message = words(judge,
                                 "%s Kafka takes this log dir offline, and may then recreate %s as empty in another "
                                 "log dir. The start after that would fail on the duplicates.",
                                 finding->message, what_it_holds(view));
        finding->remedy = words(
            judge, "%s If the disk is lost for good, remove the dir from log.dirs. To start anyway: kwarden bypass%s",
            finding->remedy, judge->input->state_options ? judge->input->state_options : "");
    }
}

bool remakes_logs_of_failing_dir(const struct dir_view *view)
{
    return view->judge->node->kraft && kafka_has(view->judge, KAFKA_REMAKES_LOGS_OF_FAILING_DIR) && view->loaded &&
           !view->dir->is_metadata;
}

void rule_remade_partitions(struct judge *judge)
{
    if (!judge->node->kraft)
        return;

    FOR_EACH_DIR (view, judge) {
        bool is_offline_at_load = view->offline_causes > view->late_offline_causes;
        bool at_load =
            is_offline_at_load && (!kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS) || is_still_named_leader(view));
        bool later = view->is_out_of_room && remakes_logs_of_failing_dir(view);
        if (view->loaded && may_hold_partitions(view) && (at_load || later))
            report_remade(view);
    }
}
