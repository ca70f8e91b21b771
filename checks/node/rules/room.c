/*
 * What a recovery needs of its filesystem. It writes a producer snapshot behind each segment that it has checked. From
 * 4.0 on, Kafka takes a failure to do so for a corrupt segment, and empties that.
 */
#include "node/rules/losses.h"

#include <errno.h>
#include <inttypes.h>

/* Files beside the snapshots: checkpoints are replaced one at a time while Kafka loads, and two at once just after. */
#define SPARE_TO_LOAD 1
#define SPARE_TO_SERVE 2

/* The snapshots that all dirs on this one's filesystem must make. */
static uint64_t new_snapshots(const struct dir_view *view)
{
    uint64_t count = 0;
    FOR_EACH_DIR (other, view->judge)
        if (!other->is_alias && other->facts->dir.device == view->facts->dir.device)
            count += other->facts->totals.new_snapshots;
    return count;
}

/* This is a floor and no estimate: a snapshot takes more than a block where there are many producers. */
static bool lacks_room(const struct dir_view *view, uint64_t spare_files)
{
    const struct dir_facts *facts = view->facts;
    const struct space_fact *space = &facts->space;
    int error = facts->write.reading.error;
    if (facts->totals.recovered_logs == 0 || facts->dir.has_marker || view->not_opened || view->is_unused)
        return false;
    if (error == ENOSPC || error == EDQUOT)
        return true;

    /* Root may use the reserved blocks, which the figures leave out. */
    bool figures_hold = reading_is_known(facts->write.reading) && reading_is_known(space->reading) &&
                        view->judge->snapshot->user.user.uid != 0 && space->total_bytes > 0;
    uint64_t files = new_snapshots(view) + spare_files;
    return figures_hold &&
           (space->free_bytes < files * space->block_bytes || (space->total_inodes > 0 && space->free_inodes < files));
}

bool lacks_room_to_recover(const struct dir_view *view)
{
    return lacks_room(view, SPARE_TO_LOAD);
}

static void report_emptying(struct dir_view *view, struct finding *finding, const char *what)
{
    const struct judge *judge = view->judge;
    finding->message = words(judge, "%s %s", finding->message, what);
    if (finding->effect < OUTCOME_UNSAFE)
        finding->remedy = or_go_on(judge, finding->remedy);
    found_in(view, finding->id, OUTCOME_UNSAFE, finding->subject, "%s", finding->message);
}

void foresee_recovery_without_room(struct dir_view *view, struct finding *finding)
{
    const struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    const struct partition_fact *first = NULL;
    for (size_t i = 0; i < facts->partitions.count; i++)
        if (facts->partitions.items[i]->extent.bytes > 0 &&
            (!first || strverscmp(facts->partitions.items[i]->name, first->name) < 0))
            first = facts->partitions.items[i];
    if (!first || !kafka_has(judge, KAFKA_EMPTIES_SEGMENT_ON_IO_ERROR) || finding->effect == OUTCOME_UNSAFE)
        return;

    report_emptying(view, finding,
                    words(judge,
                          "Kafka empties a segment if it runs out of space while recovering it. The newest %s of %s "
                          "are at risk, such as the end of %s.",
                          text_bytes(judge->pool, facts->totals.recovery_bytes),
                          text_count(judge->pool, facts->totals.recovered_logs, "partition"),
                          stake_text(judge, first->name, stake_of_partition(first))));
}

/* Even after a clean stop: the dir goes offline at the first new file, and is then recovered at the next start. */
void foresee_emptied_segment(struct dir_view *view, const char *partition, struct finding *finding)
{
    struct judge *judge = view->judge;
    const struct replica_place *copies;
    if (!kafka_has(judge, KAFKA_EMPTIES_SEGMENT_ON_IO_ERROR) || judge->running)
        return;

    for (size_t i = replica_index_find(replicas_of(judge), partition, &copies); i-- > 0;) {
        const struct partition_fact *copy = copies[i].partition;
        if (copies[i].dir != view->index || copy->is_future || copy->extent.bytes == 0)
            continue;
        report_emptying(view, finding,
                        words(judge,
                              "If log recovery cannot create a file in a partition, Kafka empties the segment. That "
                              "puts the end of %s at risk.",
                              stake_text(judge, copy->name, stake_of_partition(copy))));
        return;
    }
}

/* A disk that is full has its own finding. */
void rule_room_to_recover(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct space_fact *space = &view->facts->space;
    if (!reading_is_known(view->facts->write.reading) || !lacks_room(view, SPARE_TO_SERVE))
        return;

    uint64_t files = new_snapshots(view) + SPARE_TO_SERVE;
    struct finding *finding = found_in(
        view, FINDING_RECOVERY_NO_ROOM, offline_effect(view), mount_of(view),
        "To recover %s, Kafka must create %" PRIu64
        " files, which need at least %s. The filesystem has only %s%s free.",
        view->dir->path, files, text_bytes(judge->pool, files * space->block_bytes),
        text_bytes(judge->pool, space->free_bytes),
        space->total_inodes ? words(judge, " and %s", text_count(judge->pool, space->free_inodes, "inode")) : "");
    view->is_out_of_room = true;

    /* Before 3.7, a dir that fills up once it is loaded has its partitions made anew by the start after this one. */
    if (lacks_room_to_recover(view))
        foresee_recovery_without_room(view, finding);
    else if (finding->effect == OUTCOME_DEGRADED && kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS))
        view->late_offline_causes++;
}
