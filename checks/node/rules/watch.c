/* What only the daemon can find, because it takes more than one round. */
#include "node/rules/judge.h"

#include <errno.h>

/* A forecast that stands clears only when it gives this much more time than its threshold. */
#define TIME_MARGIN 1.25

/* One slow fsync is an ordinary event on a busy disk. */
#define WRITES_IN_A_ROW 3

static bool runs_out_within(const struct dir_view *view, enum finding_id id, const struct forecast *forecast,
                            enum severity severity)
{
    const struct thresholds *limits = &view->judge->input->thresholds;
    double limit = (double)(severity == SEVERITY_CRITICAL ? limits->full_critical_ms : limits->full_warning_ms) / 1000;
    if (stands(view->judge, id, mount_of(view), severity))
        limit *= TIME_MARGIN;
    return forecast->loss_per_second > 0 && forecast->seconds_left < limit;
}

static void rule_filling(struct dir_view *view, enum finding_id id, const struct forecast *forecast)
{
    struct pool *pool = view->judge->pool;
    bool critical = runs_out_within(view, id, forecast, SEVERITY_CRITICAL);
    if (!critical && !runs_out_within(view, id, forecast, SEVERITY_WARNING))
        return;

    uint64_t each_hour = (uint64_t)(forecast->loss_per_second * 3600);
    found_in(view, id, OUTCOME_STARTS, mount_of(view),
             "Usage has grown by %s an hour over the last %s. At that rate it will be full in about %s.",
             id == FINDING_SPACE_FILLING ? text_bytes(pool, each_hour) : text_count(pool, each_hour, "inode"),
             text_duration(pool, forecast->observed_seconds), text_duration(pool, (uint64_t)forecast->seconds_left))
        ->severity = critical ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static void rule_slow(struct dir_view *view)
{
    const struct dir_history *history = &view->facts->history;
    bool is_slow = stands(view->judge, FINDING_DISK_SLOW, mount_of(view), SEVERITY_WARNING)
                       ? history->fast_writes < WRITES_IN_A_ROW
                       : history->slow_writes >= WRITES_IN_A_ROW;
    if (is_slow && reading_is_known(view->facts->write.reading))
        found_in(view, FINDING_DISK_SLOW, OUTCOME_STARTS, mount_of(view),
                 "Writing and syncing one block in %s has been slow repeatedly. The latest took %.3f s.",
                 view->dir->path, (double)view->facts->write.latency_us / 1e6);
}

void rule_trends(struct dir_view *view)
{
    rule_slow(view);
    if (view->facts->write.reading.error == ENOSPC)
        return;

    rule_filling(view, FINDING_SPACE_FILLING, &view->facts->history.bytes);
    rule_filling(view, FINDING_INODES_FILLING, &view->facts->history.inodes);
}

void rule_muted(struct dir_view *view)
{
    if (view->facts->history.muted_until)
        found_in(view, FINDING_DIR_MUTED, OUTCOME_NONE, view->dir->path,
                 "It is not monitored until %s, and does not count towards the outcome.",
                 text_time(view->judge->pool, view->facts->history.muted_until));
}

static void judge_former_dir(struct dir_view *view)
{
    if (view->facts->dir.reading.error != ENOENT)
        rule_dir(view);
    if (reading_is_known(view->facts->dir.reading)) {
        rule_writable(view);
        rule_capacity(view);
        rule_trends(view);
    }
    rule_fsck(view);
    rule_dir_job(view);
    rule_muted(view);
}

void rule_former_dirs(struct judge *judge)
{
    const struct report *report = judge->report;
    size_t first = report->findings.count;
    for (size_t i = 0; i < judge->snapshot->former_count; i++)
        judge_former_dir(&judge->dirs[judge->node->dir_count + i]);
    for (size_t i = first; i < report->findings.count; i++)
        report->findings.items[i]->effect = OUTCOME_NONE;
}

void rule_crash_loop(struct judge *judge)
{
    const struct watch_input *watch = judge->input->watch;
    if (watch && watch->crashes > 0)
        report_add(judge->report, FINDING_BROKER_CRASH_LOOP, OUTCOME_NONE, judge->input->config_path,
                   "The broker has exited %s within %s.", text_count(judge->pool, watch->crashes, "time"),
                   text_duration(judge->pool, watch->crash_window_seconds));
}
