/* What kwarden could not check: sources that it could not read, log dirs that it did not finish, and another user's
 * view. */
#include "node/rules/judge.h"

#include <kwarden/io.h>

#include <inttypes.h>

void rule_unread_sources(struct judge *judge)
{
    const struct snapshot *snapshot = judge->snapshot;
    if (snapshot->kernel.journal.error)
        report_add(judge->report, FINDING_FSCK_JOURNAL_UNREAD, OUTCOME_NONE, "the journal",
                   "kwarden could not read it: %s. It cannot see disk errors in the kernel log.",
                   error_text(snapshot->kernel.journal.error));
    if (snapshot->standings.log.reading.error == EPROTO)
        report_add(judge->report, FINDING_PROBE_FAILED, OUTCOME_NONE, "the metadata log",
                   "It holds a record that kwarden cannot read, so kwarden does not know which partitions this node "
                   "may lead.")
            ->remedy =
            "If Kafka is newer than kwarden, upgrade kwarden. Otherwise check the log with kwarden verify --all.";
}

static const char *how_far(const struct dir_view *view)
{
    const struct totals_fact *totals = &view->facts->totals;
    if (totals->partitions_listed > totals->partitions_scanned)
        return words(view->judge, "%" PRIu64 " of its %" PRIu64 " partitions were still unchecked",
                     totals->partitions_listed - totals->partitions_scanned, totals->partitions_listed);
    return view->facts->job.step[0] ? words(view->judge, "kwarden was still %s", view->facts->job.step)
                                    : "It was still unchecked";
}

void rule_dir_job(struct dir_view *view)
{
    const struct job_result *job = &view->facts->job;
    if (job->state == JOB_HUNG)
        found_in(view, FINDING_DISK_HUNG, OUTCOME_UNKNOWN, mount_of(view), "The disk under %s is not responding: %s.",
                 view->dir->path, job_failure_text(view->judge->pool, job));
    else if (job->state == JOB_CUT_SHORT)
        found_in(view, FINDING_PROBE_TIMEOUT, OUTCOME_UNKNOWN, view->dir->path, "%s when the time ran out.",
                 how_far(view));
    else if (job->state == JOB_FAILED)
        found_in(view, FINDING_PROBE_FAILED, OUTCOME_UNKNOWN, view->dir->path, "The kwarden process that checks it %s.",
                 job->failure);
    else if (view->facts->history.awaits_scan)
        found_in(view, FINDING_PROBE_TIMEOUT, OUTCOME_UNKNOWN, view->dir->path,
                 "The first full scan of its files is still running.")
            ->remedy = "Wait. The disk is responding, and this clears when the scan ends.";
}

static void rule_root(struct judge *judge)
{
    FOR_EACH_DIR (view, judge) {
        if (reading_is_known(view->facts->dir.reading) && view->facts->dir.uid != 0) {
            report_add(judge->report, FINDING_USER_ROOT, OUTCOME_STARTS, view->dir->path,
                       "It belongs to uid %u, but the gate is running as root, so the broker will too.",
                       view->facts->dir.uid);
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
        report_add(judge->report, FINDING_USER_NOT_BROKER, denied_dir ? OUTCOME_UNKNOWN : OUTCOME_NONE,
                   denied_dir ? denied_dir : judge->input->config_path, "%s%skwarden checked as user %s%s.",
                   facts->problem, facts->problem[0] ? ", so " : "", facts->user.name,
                   denied_dir ? ", who cannot access this dir and might not be the broker's user" : "");
    else if (facts->viewpoint == VIEW_OWNER)
        report_add(judge->report, FINDING_USER_ASSUMED, OUTCOME_NONE, judge->input->config_path,
                   "kwarden checked as user %s, who owns the log dirs.", facts->user.name);
    else if (judge->input->before_start && facts->user.uid == 0)
        rule_root(judge);
}
