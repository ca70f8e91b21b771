/* How the look itself went: workers that hung, failed or ran out of time, and whose eyes they had. */
#include "node/rules/judge.h"

#include <kwarden/io.h>

#include <inttypes.h>

static const char *stall(const struct judge *judge, const struct run *run)
{
    return words(judge, "nothing moved for %g s while kwarden was %s", (double)judge->input->io_timeout_ms / 1000,
                 run->step.doing[0] ? run->step.doing : "starting to look");
}

static void report_failure(struct judge *judge, const struct run *run, enum outcome effect, const char *subject)
{
    if (run->state == RUN_FAILED)
        found(judge, FINDING_PROBE_FAILED, effect, subject, "The worker that examines it %s.", run->failure);
    else if (run->state == RUN_HUNG)
        found(judge, FINDING_PROBE_FAILED, effect, subject, "It was not examined: %s.", stall(judge, run));
    else if (run->state == RUN_CUT_SHORT)
        found(judge, FINDING_PROBE_TIMEOUT, effect, subject, "The time ran out before it was examined.");
}

void rule_runs(struct judge *judge)
{
    const struct snapshot *snapshot = judge->snapshot;
    enum outcome config_effect = snapshot->config.file.reading.reached ? OUTCOME_NONE : OUTCOME_UNKNOWN;
    if (snapshot->config.run.state == RUN_HUNG)
        found(judge, FINDING_DISK_HUNG, config_effect, judge->input->config_path, "Its disk does not answer: %s.",
              stall(judge, &snapshot->config.run));
    else
        report_failure(judge, &snapshot->config.run, config_effect, judge->input->config_path);

    report_failure(judge, &snapshot->host.run, OUTCOME_NONE, "limits and ports");

    /* The journal gives only hints, and is not waited for as long as a disk is. */
    if (snapshot->kernel.run.state == RUN_FAILED)
        report_failure(judge, &snapshot->kernel.run, OUTCOME_NONE, "the journal");
    else if (snapshot->kernel.journal.error || snapshot->kernel.run.state > RUN_DONE)
        found(judge, FINDING_FSCK_JOURNAL_UNREAD, OUTCOME_NONE, "the journal",
              "kwarden could not read it: %s. Errors that the kernel has logged about the disks are not seen.",
              snapshot->kernel.journal.error ? error_text(snapshot->kernel.journal.error)
                                             : "it did not answer in time");

    const struct metadata_log_fact *log = &snapshot->standings.log;
    report_failure(judge, &snapshot->standings.run, OUTCOME_UNKNOWN, "the metadata log");
    if (log->reading.error == EPROTO)
        found(judge, FINDING_PROBE_FAILED, OUTCOME_NONE, "the metadata log",
              "It holds a record that kwarden cannot read, so it is not known which partitions this node may lead.");
}

static const char *how_far(const struct dir_view *view)
{
    const struct totals_fact *totals = &view->facts->totals;
    if (totals->partitions_listed > totals->partitions_scanned)
        return words(view->judge, "%" PRIu64 " of its %" PRIu64 " partitions were not reached",
                     totals->partitions_listed - totals->partitions_scanned, totals->partitions_listed);
    return view->facts->run.step.doing[0] ? words(view->judge, "kwarden was still %s", view->facts->run.step.doing)
                                          : "It was not reached";
}

void rule_dir_run(struct dir_view *view)
{
    const struct run *run = &view->facts->run;
    if (run->state == RUN_HUNG)
        found_in(view, FINDING_DISK_HUNG, OUTCOME_UNKNOWN, mount_of(view), "The disk under %s does not answer: %s.",
                 view->dir->path, stall(view->judge, run));
    else if (run->state == RUN_CUT_SHORT)
        found_in(view, FINDING_PROBE_TIMEOUT, OUTCOME_UNKNOWN, view->dir->path, "%s when the time ran out.",
                 how_far(view));
    else if (run->state == RUN_FAILED)
        found_in(view, FINDING_PROBE_FAILED, OUTCOME_UNKNOWN, view->dir->path, "The worker that examines it %s.",
                 run->failure);
    else if (view->facts->history.awaits_scan)
        found_in(view, FINDING_PROBE_TIMEOUT, OUTCOME_UNKNOWN, view->dir->path,
                 "Its files are still being read for the first time.")
            ->remedy = "Wait. The disk is answering, and this clears when the scan ends.";
}

static void rule_root(struct judge *judge)
{
    FOR_EACH_DIR (view, judge) {
        if (reading_is_known(view->facts->dir.reading) && view->facts->dir.uid != 0) {
            found(judge, FINDING_USER_ROOT, OUTCOME_STARTS, view->dir->path,
                  "It belongs to uid %u, and the gate runs as root, as the broker then will.", view->facts->dir.uid);
            return;
        }
    }
}

void rule_user(struct judge *judge)
{
    const struct user_facts *facts = &judge->snapshot->user;
    const char *denied_dir = NULL;
    FOR_EACH_DIR (view, judge)
        if (view->denied_to_caller && !denied_dir)
            denied_dir = view->dir->path;

    if (denied_dir || facts->viewpoint == VIEW_FOREIGN)
        found(judge, FINDING_USER_NOT_BROKER, denied_dir ? OUTCOME_UNKNOWN : OUTCOME_NONE,
              denied_dir ? denied_dir : judge->input->config_path, "%s%skwarden looked as %s%s.", facts->problem,
              facts->problem[0] ? ", so " : "", facts->user.name,
              denied_dir ? ", who may not use this dir and need not be the broker's user" : "");
    else if (facts->viewpoint == VIEW_OWNER)
        found(judge, FINDING_USER_ASSUMED, OUTCOME_NONE, judge->input->config_path,
              "kwarden looked as %s, who owns the log dirs.", facts->user.name);
    else if (judge->input->before_start && facts->user.uid == 0)
        rule_root(judge);
}
