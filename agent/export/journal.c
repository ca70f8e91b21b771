/* The journal: each finding that is raised, changed or cleared, and now and then a summary. */
#include "output/journal.h"
#include "export/exporter.h"
#include "output/summary.h"

#include <syslog.h>

static void log_summary(const struct report *report)
{
    static const int priorities[] = {[STATUS_OK] = LOG_INFO,
                                     [STATUS_WARNING] = LOG_WARNING,
                                     [STATUS_CRITICAL] = LOG_ERR,
                                     [STATUS_UNKNOWN] = LOG_WARNING};
    cleanup(pool_done) struct pool pool = {0};
    journal_add(priorities[report->status], MESSAGE_SUMMARY, report, NULL, "%s%s%s", summary_of_report(&pool, report),
                report->dirs.count > 0 ? "; " : "", summary_of_dirs(&pool, report));
}

static bool wants(struct export *export, const struct report_news *news)
{
    const struct report *report = export->input->report;
    if (news->broker_has_changed)
        journal_add(LOG_INFO, NULL, report, NULL, "the broker has %s", report->broker_running ? "started" : "stopped");
    if (news->state_has_changed && report->broker_state > BROKER_STOPPED)
        journal_add(LOG_INFO, NULL, report, NULL, "the broker is %s", broker_state_name(report->broker_state));
    for (size_t i = 0; news->transitions && i < news->transitions->all.count; i++)
        journal_transition(report, &news->transitions->all.items[i]);
    if (news->is_first || news->is_periodic)
        log_summary(report);
    journal_flush();
    return false;
}

const struct exporter journal_exporter = {.name = "journal", .wants = wants};
