/*
 * Damage on which Kafka starts, and loses records. Another replica is not enough: a damaged one that becomes leader
 * makes the others cut theirs. It passes only where Kafka fetches the records again, and must do so before it can lead.
 */
#include "node/rules/losses.h"
#include "node/rules/cures.h"
#include "node/rules/remedies.h"

#include <kwarden/names.h>

#include <inttypes.h>
#include <sys/param.h>

static const char *describe_topic_id(const struct dir_view *view, const struct anomaly_fact *loss)
{
    if (loss->stake.bytes == 0)
        return "The file is missing, so Kafka renames the directory to -stray. It holds no records that Kafka serves.";
    return words(view->judge,
                 "The file is missing, so Kafka renames the partition to -stray and starts it empty, without %s.",
                 stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_phantom(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge, "A file named %s.log makes Kafka start an empty segment there, which hides %s.",
                 loss->detail, stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_index(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge,
                 "Its last entry does not point to a batch, so Kafka gets the log end offset wrong. That hides %s.",
                 stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_time_index(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge, "It ends in zeros, so Kafka dates the segment to 1970, and retention deletes %s.",
                 stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_torn_tail(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(
        view->judge,
        "The shutdown was clean, but the batch %s is incomplete. Kafka appends after it, so no consumer can read %s.",
        loss->detail, stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_start(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge,
                 "log-start-offset-checkpoint says that this log starts at offset %s, which is beyond its end. Kafka "
                 "deletes all its segments, which hold %s.",
                 loss->detail, stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_gone(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct replica_place *copy;
    if (replica_index_find(replicas_of(view->judge), loss->path, &copy) > 0)
        return words(view->judge, "The directory is gone. It held %s. The copy at %s ends before offset %" PRId64 ".",
                     stake_text(view->judge, loss->path, loss->stake),
                     path_in(&view->judge->dirs[copy->dir], copy->partition->name), copy->partition->extent.end_offset);
    return words(view->judge,
                 "The directory is gone, but Kafka did not delete it. Kafka recreates the partition empty, without %s.",
                 stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_short(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge, "%s. Kafka starts it without %s, and reuses those offsets for new records.",
                 loss->detail[0] ? loss->detail : "The log ends before the last flushed offset",
                 stake_text(view->judge, loss->path, loss->stake));
}

static const char *describe_cut(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge,
                 "The batch at byte %" PRIu64 " is damaged, in data that had been flushed. Kafka recovers the segment, "
                 "because %s, and deletes %s.",
                 loss->cut.byte, loss->detail, stake_text(view->judge, loss->path, loss->stake));
}

static const char *keep_topic_id(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge, "%s If the directory is not a partition, move it out of the log dir.",
                 advice_on_topic_id(view, loss->path));
}

static const char *keep_phantom(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge, "Move %s.log out of the log dir.", loss->detail);
}

static const char *keep_by_reindexing(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return advice_on_reindexing(view, loss->path);
}

static const char *keep_time_index(const struct dir_view *view, const struct anomaly_fact *loss)
{
    (void)view, (void)loss;
    return "Move the .timeindex out of the log dir, and leave the .index. Retention then uses the modification time of "
           "the .log file.";
}

static const char *keep_start(const struct dir_view *view, const struct anomaly_fact *loss)
{
    return words(view->judge,
                 "In %s, change the partition's offset from %s to %" PRId64
                 ". Records that DeleteRecords had removed may then reappear.",
                 path_in(view, checkpoint_file_name(CHECKPOINT_LOG_START)), loss->detail, loss->stake.first_offset);
}

static const char *keep_gone(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct judge *judge = view->judge;
    return words(judge,
                 "Put the files back. If they are gone for good, first start a broker that has the partition, wait "
                 "until it is the leader, and then run: kwarden accept %s %s%s",
                 shell(judge, path_first_name(judge->pool, loss->path)), shell(judge, judge->input->config_path),
                 judge->input->state_options ? judge->input->state_options : "");
}

static const char *keep_cut(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct cut *cut = &loss->cut;
    if (cut->next_sound_byte == cut->byte)
        return "Its offsets are out of order. Move the segment's files out of the log dir, and keep them. Kafka then "
               "keeps the later segments.";
    return words(view->judge,
                 "Copy the file out of the log dir, and then remove bytes %" PRIu64 " to %" PRIu64
                 " from the original. They hold no intact record, and Kafka keeps everything after them.",
                 cut->byte, cut->next_sound_byte - 1);
}

typedef const char *(*wording)(const struct dir_view *view, const struct anomaly_fact *loss);

/*
 * A follower fetches only what lies beyond its log's end. So it gets back a log that is gone or cut short, but it keeps
 * a bad index, a torn batch or a wrong start while it rejoins the replicas in sync, and later leads with them.
 */
static const struct loss_rule {
    enum finding_id id;
    bool is_fetched_again;
    bool is_removal; /* The records are gone already, which `kwarden accept` can own up to. */
    wording describe, keep;
} rules[ANOMALY_KIND_COUNT] = {
    [ANOMALY_TOPIC_ID_MISSING] = {FINDING_PARTITION_TOPIC_ID_MISSING, true, false, describe_topic_id, keep_topic_id},
    [ANOMALY_PHANTOM_SEGMENT] = {FINDING_PARTITION_BAD_FILE_NAME, false, false, describe_phantom, keep_phantom},
    [ANOMALY_INDEX_DAMAGED] = {FINDING_SEGMENT_INDEX_DAMAGED, false, false, describe_index, keep_by_reindexing},
    [ANOMALY_TIME_INDEX_PADDED] = {FINDING_SEGMENT_TIME_INDEX_PADDED, false, false, describe_time_index,
                                   keep_time_index},
    [ANOMALY_TAIL_TORN] = {FINDING_SEGMENT_TAIL_TORN, false, false, describe_torn_tail, keep_by_reindexing},
    [ANOMALY_START_BEYOND_END] = {FINDING_CHECKPOINT_START_BEYOND_END, false, false, describe_start, keep_start},
    [ANOMALY_PARTITION_GONE] = {FINDING_PARTITION_MISSING, true, true, describe_gone, keep_gone},
    [ANOMALY_END_GONE] = {FINDING_PARTITION_MISSING, true, true, describe_short, keep_gone},
    [ANOMALY_FLUSHED_CUT] = {FINDING_RECOVERY_CUTS_RECORDS, true, false, describe_cut, keep_cut},
};

const char *stake_text(const struct judge *judge, const char *path, struct stake stake)
{
    const char *partition = path_first_name(judge->pool, path);
    const char *bytes = stake.bytes ? words(judge, " (%s)", text_bytes(judge->pool, stake.bytes)) : "";
    if (stake.last_offset < stake.first_offset)
        return words(judge, "the records of %s from offset %" PRId64 " on%s", partition, stake.first_offset, bytes);
    return words(judge, "offsets %" PRId64 " to %" PRId64 " of %s%s", stake.first_offset, stake.last_offset, partition,
                 bytes);
}

enum danger danger_by_standing(const struct dir_view *view, const char *path, bool is_fetched_again)
{
    const struct judge *judge = view->judge;
    const struct standing_fact *fact = snapshot_standing(judge->snapshot, path);
    if (judge->node->kraft && judge->input->watch && is_fetched_again)
        return DANGER_NOT_JUDGED;
    if (!fact || !judge->snapshot->standings.log.is_whole)
        return DANGER_OF_LOSS;

    /* A broker does not flush its copy of the log, so after a crash that may not have heard of a new topic. */
    if (fact->standing == REPLICA_NONE || (fact->standing == REPLICA_UNKNOWN && view->facts->dir.has_marker))
        return DANGER_NOT_SERVED;
    return fact->standing == REPLICA_FOLLOWER && is_fetched_again ? DANGER_FETCHED_AGAIN : DANGER_OF_LOSS;
}

static bool some_dir_is_unseen(struct judge *judge)
{
    FOR_EACH_DIR (view, judge)
        if (view->loaded && view->facts->job.state != JOB_DONE)
            return true;
    return false;
}

/* A copy that was interrupted, or that Kafka had only begun, ends sooner than the partition did. */
static bool has_whole_copy(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct replica_place *copies;
    for (size_t i = replica_index_find(replicas_of(view->judge), loss->path, &copies); i-- > 0;) {
        const struct extent *extent = &copies[i].partition->extent;
        if (!extent->end_is_exact || extent->end_offset > loss->stake.last_offset)
            return true;
    }
    return false;
}

static enum danger danger_of_removal(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct standing_fact *fact = snapshot_standing(view->judge->snapshot, loss->path);
    bool is_gone = loss->kind == ANOMALY_PARTITION_GONE;
    if (snapshot_loss_is_accepted(view->judge->snapshot, view->index, loss->path) ||
        (is_gone && has_whole_copy(view, loss)))
        return DANGER_NONE;

    /* The log must agree that the partition belongs here. Kafka may have been killed as it deleted it. */
    bool never_heard = fact && fact->standing == REPLICA_UNKNOWN && view->judge->snapshot->standings.log.is_whole;
    if (is_gone && (never_heard || (fact && fact->standing == REPLICA_NONE)))
        return DANGER_NONE;
    if (has_unfinished_step(view->judge) && !view->judge->running)
        return DANGER_NONE; /* That blocks the start by itself, and finishing the step brings the files back. */
    if (is_gone && some_dir_is_unseen(view->judge))
        return DANGER_NOT_JUDGED;
    return danger_by_standing(view, loss->path, true);
}

static enum danger danger_of(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct loss_rule *rule = &rules[loss->kind];
    enum danger danger = DANGER_NOT_SERVED;
    if (rule->is_removal)
        danger = danger_of_removal(view, loss);
    else if (loss->kind != ANOMALY_TOPIC_ID_MISSING || loss->stake.bytes > 0)
        danger = danger_by_standing(
            view, loss->path, rule->is_fetched_again && (loss->kind != ANOMALY_FLUSHED_CUT || loss->cut.ends_log));

    bool is_reached = loss->scope != SCOPE_UNREACHED && !view->not_opened;
    return danger > DANGER_NOT_SERVED && !is_reached ? DANGER_POSTPONED : danger;
}

static const char *explain_danger(const struct dir_view *view, enum danger danger, const char *path)
{
    const struct judge *judge = view->judge;
    const struct standing_fact *fact = snapshot_standing(judge->snapshot, path);
    if (danger == DANGER_POSTPONED)
        return " Kafka will hit this once the dir is back online.";
    if (danger == DANGER_FETCHED_AGAIN)
        return " The metadata log shows that this node is not in sync and is not an eligible leader, so it fetches "
               "them again.";
    if (danger == DANGER_NOT_JUDGED)
        return judge->input->watch ? " Run kwarden check to see whether this blocks the start."
                                   : " It may be in a log dir that kwarden could not check.";
    if (danger == DANGER_NOT_SERVED)
        return fact ? " The metadata log shows that this node no longer serves that partition." : "";
    if (fact && fact->standing == REPLICA_FOLLOWER && judge->snapshot->standings.log.is_whole)
        return " Catching up with a leader does not fix this, and the node may become the leader later.";
    if (fact && fact->standing >= REPLICA_MAY_LEAD)
        return " The metadata log shows that this node may become the leader, and any other replica would then follow "
               "its damaged log.";
    return " If this node becomes the leader, any other replica follows its damaged log.";
}

/* Keeps the first few by name. */
static void note_endangered(struct loss_count *tally, const char *path)
{
    size_t at = MIN(tally->endangered, MOST_NAMED);
    for (; at > 0 && strverscmp(path, tally->named[at - 1]) < 0; at--)
        if (at < MOST_NAMED)
            tally->named[at] = tally->named[at - 1];
    if (at < MOST_NAMED)
        tally->named[at] = path;
    tally->endangered++;
}

void count_loss(struct loss_count *tally, enum danger danger, const char *path, const void *item)
{
    if (danger == DANGER_NONE)
        return;

    /* Threads find them in any order, and a report should not change for that. */
    if (!tally->worst || danger > tally->danger || (danger == tally->danger && strverscmp(path, tally->path) < 0)) {
        tally->worst = item;
        tally->path = path;
        tally->danger = danger;
    }
    tally->count++;
    if (danger == DANGER_OF_LOSS)
        note_endangered(tally, path);
}

static const char *describe_the_others(const struct judge *judge, const struct loss_count *tally)
{
    if (tally->count < 2)
        return "";

    const char *text = words(judge, " In all, %zu partitions in this log dir have this problem", tally->count);
    if (tally->endangered > 0 && tally->endangered < tally->count)
        text = words(judge, "%s, %zu of them with records at risk", text, tally->endangered);
    for (size_t i = 0; tally->endangered > 1 && i < MIN(tally->endangered, MOST_NAMED); i++)
        text = words(judge, "%s%s %s", text, i == 0 ? ":" : ",", path_first_name(judge->pool, tally->named[i]));
    return words(judge, "%s%s.", text, tally->endangered > MOST_NAMED ? " and more" : "");
}

struct finding *found_loss(struct dir_view *view, enum finding_id id, const struct loss_count *tally, const char *what,
                           const char *remedy)
{
    static const enum outcome effects[] = {
        [DANGER_NOT_SERVED] = OUTCOME_STARTS,    [DANGER_POSTPONED] = OUTCOME_STARTS,
        [DANGER_FETCHED_AGAIN] = OUTCOME_STARTS, [DANGER_NOT_JUDGED] = OUTCOME_UNKNOWN,
        [DANGER_OF_LOSS] = OUTCOME_UNSAFE,
    };
    struct finding *finding =
        found_in(view, id, effects[tally->danger], path_in(view, tally->path), "%s%s%s", what,
                 explain_danger(view, tally->danger, tally->path), describe_the_others(view->judge, tally));
    finding->severity = tally->danger > DANGER_NOT_SERVED ? SEVERITY_CRITICAL : SEVERITY_WARNING;
    finding->remedy = tally->danger == DANGER_FETCHED_AGAIN ? "Start the node only while the partition has a leader, "
                                                              "and let it catch up before you stop another broker."
                                                            : remedy;
    finding->needs_stop = true;
    return finding;
}

const char *or_go_on(const struct judge *judge, const char *remedy)
{
    return words(judge, "%s To start anyway, and lose those records on this node: kwarden bypass%s", remedy,
                 judge->input->state_options ? judge->input->state_options : "");
}

/* No record is given up while the cure for something else may yet make that needless. */
static bool wants_cure(const struct dir_view *view, const struct anomaly_fact *loss)
{
    const struct checkpoint_fact *points = &view->facts->checkpoints[CHECKPOINT_RECOVERY_POINT];
    bool is_recovered_for_want_of_points = loss->cut.risks_later_segments && (points->malformed || points->bad_value);
    enum danger danger = danger_of(view, loss);
    if (rules[loss->kind].is_removal)
        return danger == DANGER_OF_LOSS;
    if (loss->kind == ANOMALY_FLUSHED_CUT && (danger == DANGER_POSTPONED || is_recovered_for_want_of_points))
        return false;
    return danger > DANGER_NOT_SERVED;
}

static void rule_loss(struct dir_view *view, enum anomaly_kind kind)
{
    const struct loss_rule *rule = &rules[kind];
    struct loss_count tally = {0};
    size_t examples = 0;
    for (size_t i = 0; i < view->facts->examples.count; i++) {
        const struct anomaly_fact *loss = &view->facts->examples.items[i];
        if (loss->kind == kind) {
            count_loss(&tally, danger_of(view, loss), loss->path, loss);
            examples++;
        }
    }
    if (examples >= MAX_LOSS_EXAMPLES)
        found_in(view, FINDING_PROBE_FAILED, OUTCOME_UNKNOWN, view->dir->path,
                 "kwarden checks up to %d partitions with the same kind of damage, and this dir may have more.",
                 MAX_LOSS_EXAMPLES)
            ->remedy = "Fix the partitions that the other findings name, and run kwarden check again to see the rest.";
    if (!tally.worst)
        return;

    const char *remedy = rule->keep(view, tally.worst);
    if (tally.danger == DANGER_OF_LOSS && !rule->is_removal)
        remedy = or_go_on(view->judge, remedy);
    struct finding *finding = found_loss(view, rule->id, &tally, rule->describe(view, tally.worst), remedy);
    for (size_t i = 0; i < view->facts->examples.count; i++) {
        const struct anomaly_fact *loss = &view->facts->examples.items[i];
        if (loss->kind == kind && (view->judge->input->plans_cures || loss == tally.worst) && wants_cure(view, loss))
            propose_cure(view, finding, loss);
    }
}

void rule_losses(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    bool needs_topic_ids = judge->node->kraft && kafka_has(judge, KAFKA_RENAMES_STRAYS_WHILE_LOADING);
    for (enum anomaly_kind kind = FIRST_LOSS_KIND; kind < ANOMALY_KIND_COUNT && !view->disk_failed; kind++)
        if (rules[kind].describe && (kind != ANOMALY_TOPIC_ID_MISSING || needs_topic_ids))
            rule_loss(view, kind);
}

struct stake stake_of_partition(const struct partition_fact *partition)
{
    const struct extent *extent = &partition->extent;
    return (struct stake){extent->start_offset, extent->end_is_exact ? extent->end_offset - 1 : -1, extent->bytes};
}
