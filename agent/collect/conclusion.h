/* The last step of every report. */
#pragma once

#include <kwarden/report.h>

/* Drops what the settings switch off, works out the outcome and the status, and adds this host's name and the time. */
void conclude_report(struct report *report, const enum finding_policy *policies);

/* The same for a report that says nothing of the next start, which also logs its decisions. */
void conclude_without_outcome(struct report *report, const enum finding_policy *policies, bool has_checked_all);

/* For --debug: the rule behind each finding, and the finding behind the outcome and the status. */
void log_decisions(const struct report *report);
