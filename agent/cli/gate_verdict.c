#include "cli/gate_verdict.h"
#include "output/journal.h"
#include "output/log.h"
#include "output/summary.h"

#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

/* These lines come last, because the last few are what `systemctl status` shows. */
static void word_verdict(struct inspection *inspection, const struct gate_verdict *verdict, struct pool *lines)
{
    cleanup(pool_done) struct pool pool = {0};
    const struct finding *blocker = verdict->blocker;
    if (!blocker) {
        if (inspection->report.outcome != OUTCOME_STARTS)
            pool_printf(lines, "the start is let through, although its outcome is \"%s\"",
                        outcome_name(inspection->report.outcome));
        return;
    }

    const char *id = catalogue_entry(blocker->id)->id, *state = options_for_state(inspection->options);
    const char *lead =
        verdict->only_observes ? "the gate only observes, and WOULD HAVE BLOCKED the start for"
        : verdict->bypassed_by
            ? pool_printf(&pool, "BYPASSED by leave of %s: the start is let through despite", verdict->bypassed_by)
            : "START BLOCKED by";
    pool_printf(lines, "%s %s: %s: %s", lead, id, blocker->subject, blocker->message);
    pool_printf(lines, "Fix: %s", summary_of_remedy(&pool, blocker));
    if (gate_verdict_blocks(verdict))
        pool_printf(lines, "More: kwarden explain %s. To start once regardless: kwarden bypass%s", id,
                    state ? state : "");
}

static const char *message_id(const struct gate_verdict *verdict)
{
    if (!verdict->blocker)
        return MESSAGE_GATE_PASSED;
    return verdict->only_observes ? MESSAGE_GATE_OBSERVED
           : verdict->bypassed_by ? MESSAGE_BYPASS
                                  : MESSAGE_GATE_BLOCKED;
}

/* The worst finding comes last, next to the verdict. Returns whether the journal took it all. */
static bool log_to_journal(const struct report *report, const struct gate_verdict *verdict, const struct pool *lines)
{
    cleanup(journal_done) struct journal journal = {.source = "gate"};
    for (size_t i = report->findings.count; i-- > 0;)
        journal_transition(&journal, report, &(struct transition){CHANGE_RAISED, report->findings.items[i], false});

    if (lines->strings.count == 0)
        journal_add(&journal, LOG_INFO, message_id(verdict), report, NULL, "the start is let through");
    for (size_t i = 0; i < lines->strings.count; i++)
        journal_add(&journal, gate_verdict_blocks(verdict) ? LOG_ERR : LOG_WARNING, i == 0 ? message_id(verdict) : NULL,
                    report, i == 0 ? verdict->blocker : NULL, "%s", lines->strings.items[i]);
    if (!journal_flush(&journal))
        return false;

    journal_await();
    return true;
}

/* What has gone to the journal as entries does not go there again as lines. */
void gate_verdict_announce(struct inspection *inspection, const struct gate_verdict *verdict)
{
    cleanup(pool_done) struct pool lines = {0};
    word_verdict(inspection, verdict, &lines);
    bool logged = journal_is_running() && log_to_journal(&inspection->report, verdict, &lines);

    if (!logged || !journal_is_stream(STDOUT_FILENO) || inspection->options->json)
        inspection_print(inspection);
    fflush(stdout);
    for (size_t i = 0; i < lines.strings.count && !(logged && journal_is_stream(STDERR_FILENO)); i++)
        log_error("%s", lines.strings.items[i]);
}
