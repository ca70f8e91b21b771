#include "collect/conclusion.h"
#include "base/log.h"

#include <sys/utsname.h>

static void sign(struct report *report)
{
    struct utsname system;
    report->time = time(NULL);
    report->host = uname(&system) == 0 ? pool_printf(&report->pool, "%s", system.nodename) : NULL;
}

void conclude_report(struct report *report, const enum finding_policy *policies)
{
    sign(report);
    report_drop_hidden(report, policies);
    report_conclude(report);
}

void conclude_without_outcome(struct report *report, const enum finding_policy *policies, bool has_checked_all)
{
    sign(report);
    report_conclude_apart(report, policies, has_checked_all);
    log_decisions(report);
}

void log_decisions(const struct report *report)
{
    const struct finding *decisive = NULL;
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        log_debug("rule %s: %s %s %s, effect %s%s", finding->rule, severity_name(finding->severity),
                  catalogue_entry(finding->id)->id, finding->subject,
                  finding->effect == OUTCOME_NONE ? "none" : outcome_name(finding->effect),
                  finding->is_held ? ", held from an earlier report" : "");
        if (!decisive && finding->effect == report->outcome && report->outcome > OUTCOME_STARTS)
            decisive = finding;
    }

    if (decisive)
        log_debug("outcome %s: decided by %s, in rule %s", outcome_name(report->outcome),
                  catalogue_entry(decisive->id)->id, decisive->rule);
    else if (report->outcome == OUTCOME_STARTS)
        log_debug("outcome starts: no rule found anything that harms the start");
    log_debug("status %s, with %zu finding%s", status_name(report->status), report->findings.count,
              report->findings.count == 1 ? "" : "s");
}
