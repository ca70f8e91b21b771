#include "output/summary.h"
#include "output/recovery.h"

#include <kwarden/buffer.h>

#include <inttypes.h>

#define MOST_DIRS_NAMED 16

static const char *const verdicts[] = {
    [OUTCOME_STARTS] = "succeeds",    [OUTCOME_DEGRADED] = "leaves a log dir offline",
    [OUTCOME_UNKNOWN] = "is unknown", [OUTCOME_UNSAFE] = "is unsafe",
    [OUTCOME_FAILS] = "fails",
};

const char *summary_of_state(const struct report *report)
{
    if (report->broker_state != BROKER_NOT_KNOWN)
        return broker_state_name(report->broker_state);
    return report->broker_running ? "running" : "in an unknown state";
}

static void describe_node(const struct report *report, struct buffer *line)
{
    if (report->node_id == NOT_KNOWN)
        buffer_append_text(line, "this node");
    else
        buffer_printf(line, "node %" PRId64, report->node_id);
    if (report->dirs.count > 0)
        buffer_printf(line, " is %s", summary_of_state(report));
    buffer_printf(line, "%s next start %s", report->dirs.count > 0 ? ", and its" : "'s", verdicts[report->outcome]);
    if (report->outcome == OUTCOME_STARTS && report->coverage == COVERAGE_STORAGE)
        buffer_append_text(line, " as far as the storage goes");
    if (report->outcome == OUTCOME_STARTS && report->coverage == COVERAGE_PARTIAL)
        buffer_append_text(line, " as far as it was checked");
}

const char *summary_of_report(struct pool *pool, const struct report *report)
{
    struct buffer line = {0};
    buffer_printf(&line, "%s: ", status_name(report->status));
    if (report->outcome == OUTCOME_NONE)
        buffer_append_text(&line, "Connect");
    else
        describe_node(report, &line);

    const char *recovery = recovery_summary(pool, report);
    if (recovery)
        buffer_printf(&line, "; recovery at %s", recovery);

    size_t count = 0;
    while (count < report->findings.count && report->findings.items[count]->severity > SEVERITY_INFO)
        count++;
    if (count > 0)
        buffer_printf(&line, "; %s %s", catalogue_entry(report->findings.items[0]->id)->id,
                      report->findings.items[0]->subject);
    if (count > 1)
        buffer_printf(&line, " and %zu more", count - 1);
    return pool_adopt(pool, buffer_take(&line));
}

const char *summary_of_dirs(struct pool *pool, const struct report *report)
{
    struct buffer line = {0};
    for (size_t i = 0; i < report->dirs.count && i < MOST_DIRS_NAMED; i++) {
        const struct report_dir *dir = &report->dirs.items[i];
        buffer_printf(&line, "%s%s ", i ? ", " : "", dir->path);
        if (dir->total_bytes > 0)
            buffer_printf(&line, "%s free", text_bytes(pool, (uint64_t)dir->free_bytes));
        else
            buffer_append_text(&line, dir->muted_until ? "muted" : "not checked");
    }
    if (report->dirs.count > MOST_DIRS_NAMED)
        buffer_printf(&line, " and %zu more", report->dirs.count - MOST_DIRS_NAMED);
    return pool_adopt(pool, buffer_take(&line));
}

const char *summary_of_remedy(struct pool *pool, const struct finding *finding)
{
    if (!finding->command)
        return finding->remedy;

    /* Nothing may follow a command that is to be copied, and a remedy may end in one of its own. */
    if (!text_ends_with(finding->remedy, "."))
        return pool_printf(pool, "Run `%s`, or by hand: %s", finding->command, finding->remedy);
    return pool_printf(pool, "%s Run: %s", finding->remedy, finding->command);
}
