/* What the recovery after a crash will cut, and what the gate has saved of it. */
#include "node/rules/cures.h"
#include "node/rules/losses.h"

#include <kwarden/io.h>

#include <inttypes.h>

static const struct rescued_fact *rescue_of(const struct dir_view *view, size_t example)
{
    for (size_t i = 0; i < view->facts->rescues.count; i++)
        if (view->facts->rescues.items[i].example == example)
            return &view->facts->rescues.items[i];
    return NULL;
}

static const char *describe_cut(const struct judge *judge, const struct anomaly_fact *cut)
{
    return words(judge,
                 "The crash has damaged the batch at byte %" PRIu64
                 ", and intact records follow it. Kafka's log recovery truncates %s.",
                 cut->cut.byte, stake_text(judge, cut->path, cut->stake));
}

static void report_unsaved(struct dir_view *view, const struct loss_count *tally)
{
    const struct judge *judge = view->judge;
    const struct anomaly_fact *cut = tally->worst;
    const struct rescued_fact *rescue = rescue_of(view, (size_t)(cut - view->facts->examples.items));
    const char *why = "the time ran out, or the disk stopped responding";
    if (rescue && rescue->reading.error != ETIME)
        why = error_text(rescue->reading.error);

    const char *remedy = words(judge,
                               "Free %s on the log dir's filesystem, or fix the cause, and start again. Records that "
                               "were already saved are kept. Or save them on another disk, with kwarden fix --apply "
                               "--save-to DIR.",
                               text_bytes(judge->pool, cut->stake.bytes + dir_facts_ample_room(view->facts)));
    found_loss(view, FINDING_RECOVERY_CUTS_RECORDS, tally,
               words(judge, "%s They could not be saved: %s.", describe_cut(judge, cut), why), or_go_on(judge, remedy));
}

static void report_saved(struct dir_view *view, const struct loss_count *tally)
{
    const struct judge *judge = view->judge;
    const struct anomaly_fact *cut = tally->worst;
    const struct rescued_fact *rescue = rescue_of(view, (size_t)(cut - view->facts->examples.items));
    const char *subject = path_in(view, rescue->first_file);

    /* An earlier try may have left the file, and the reminder says less. */
    for (size_t i = judge->report->findings.count; i-- > 0;)
        if (judge->report->findings.items[i]->id == FINDING_RECOVERY_RECORDS_SAVED &&
            judge->report->findings.items[i]->dirs[view->index])
            report_remove(judge->report, i);

    found_in(
        view, FINDING_RECOVERY_RECORDS_SAVED, OUTCOME_STARTS, subject,
        "The crash has damaged %s at byte %" PRIu64
        ", and Kafka's log recovery truncates the intact records after that. The gate has saved %s in this file%s.%s",
        cut->path, cut->cut.byte, stake_text(judge, cut->path, rescue->saved),
        rescue->files > 1 ? words(judge, " and %" PRIu32 " more in the same directory", rescue->files - 1) : "",
        tally->count > 1 ? words(judge, " In all, it has saved records of %zu partitions here.", tally->count) : "")
        ->severity = SEVERITY_CRITICAL;
}

static void report_foreseen(struct dir_view *view, const struct loss_count *tally)
{
    const struct judge *judge = view->judge;
    struct finding *finding = found_in(
        view, FINDING_RECOVERY_CUTS_RECORDS, OUTCOME_STARTS, path_in(view, tally->path), "%s%s",
        describe_cut(judge, tally->worst),
        tally->count > 1 ? words(judge, " In all, %zu partitions in this log dir have this problem.", tally->count)
                         : "");
    finding->remedy = "The gate saves the intact records to files before it allows a start. If there is no gate, or it "
                      "only observes, copy the partition's directory out of the log dir first.";
    propose_cures(view, finding, ANOMALY_UNFLUSHED_CUT);
}

static void rule_unflushed_cuts(struct dir_view *view)
{
    struct loss_count foreseen = {0}, saved = {0}, unsaved = {0};
    for (size_t i = 0; i < view->facts->examples.count; i++) {
        const struct anomaly_fact *cut = &view->facts->examples.items[i];
        if (cut->kind != ANOMALY_UNFLUSHED_CUT)
            continue;

        const struct rescued_fact *rescue = rescue_of(view, i);
        if (view->facts->rescue_job.state == JOB_NOT_STARTED) {
            count_loss(&foreseen, DANGER_OF_LOSS, cut->path, cut);
            ARRAY_PUSH(view->judge->report->rescues, (struct rescue){view->index, i});
        } else if (!rescue || rescue->reading.error) {
            count_loss(&unsaved, danger_by_standing(view, cut->path, true), cut->path, cut);
        } else if (rescue->files > 0) {
            count_loss(&saved, DANGER_OF_LOSS, cut->path, cut);
        }
    }
    if (foreseen.worst)
        report_foreseen(view, &foreseen);
    if (saved.worst)
        report_saved(view, &saved);
    if (unsaved.worst)
        report_unsaved(view, &unsaved);
}

static void rule_unread(struct dir_view *view)
{
    const struct totals_fact *totals = &view->facts->totals;
    if (totals->unread_time_indexes > 0 && view->facts->job.state != JOB_CUT_SHORT)
        found_in(
            view, FINDING_PROBE_TIMEOUT, OUTCOME_UNKNOWN, view->dir->path,
            "There was no time to read the time index of %s. A time index that ends in zeros would not be detected.",
            text_count(view->judge->pool, totals->unread_time_indexes, "segment"));
    if (totals->unread_logs > 0)
        found_in(view, FINDING_RECOVERY_UNREAD, OUTCOME_UNKNOWN, view->dir->path,
                 "Kafka will recover %s here. kwarden did not finish reading %" PRIu64
                 " of them, and left up to %s unread. It does not know what recovery will truncate there.",
                 text_count(view->judge->pool, totals->recovered_logs, "partition"), totals->unread_logs,
                 text_bytes(view->judge->pool, totals->unread_bytes));
}

void rule_recovery(struct dir_view *view)
{
    if (view->not_opened || view->disk_failed)
        return;

    rule_unflushed_cuts(view);
    rule_unread(view);
}
