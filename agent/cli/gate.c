/* kwarden gate: the ExecStartPre hook. It exits 2 to block the start, and 0 whatever else happens. */
#include "act/pin.h"
#include "act/repair.h"
#include "cli/commands.h"
#include "cli/inspect.h"
#include "output/journal.h"
#include "output/log.h"
#include "output/summary.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <signal.h>
#include <stdio.h>
#include <syslog.h>
#include <unistd.h>

#define EXIT_PASS 0
#define EXIT_BLOCK 2

/* Once the verdict is known, a crash while printing it does not undo it. */
static volatile sig_atomic_t verdict = EXIT_PASS;

static void on_crash(int number)
{
    static const char passed[] = "kwarden: the gate crashed; the start is let through\n";
    static const char blocked[] = "kwarden: the gate crashed after it had decided to block the start\n";
    const char *message = verdict == EXIT_BLOCK ? blocked : passed;
    (void)number;
    write_all(STDERR_FILENO, message, strlen(message));
    _exit(verdict);
}

void gate_guard(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP};
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, NULL);

    /* Nobody listening, or no room for the log, is no reason to keep a broker down. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int gate_give_up(void)
{
    log_error("nothing was checked; the start is let through");
    return EXIT_PASS;
}

/* These lines come last, because the last few are what `systemctl status` shows. */
static void word_verdict(const struct report *report, const struct finding *blocker, struct pool *lines)
{
    cleanup(pool_done) struct pool pool = {0};
    if (!blocker) {
        if (report->outcome != OUTCOME_STARTS)
            pool_printf(lines, "the start is let through, although its outcome is \"%s\"",
                        outcome_name(report->outcome));
        return;
    }

    const char *id = catalogue_entry(blocker->id)->id;
    pool_printf(lines, "START BLOCKED by %s: %s: %s", id, blocker->subject, blocker->message);
    pool_printf(lines, "Fix: %s", summary_of_remedy(&pool, blocker));
    pool_printf(lines, "More: kwarden explain %s. To start regardless, give the gate --set findings.%s=allow", id, id);
}

/* The worst finding comes last, next to the verdict. Returns whether the journal took it all. */
static bool log_to_journal(const struct report *report, const struct finding *blocker, const struct pool *lines)
{
    cleanup(journal_done) struct journal journal = {.source = "gate"};
    for (size_t i = report->findings.count; i-- > 0;)
        journal_transition(&journal, report, &(struct transition){CHANGE_RAISED, report->findings.items[i], false});

    const char *id = blocker ? MESSAGE_GATE_BLOCKED : MESSAGE_GATE_PASSED;
    if (lines->strings.count == 0)
        journal_add(&journal, LOG_INFO, id, report, NULL, "the start is let through");
    for (size_t i = 0; i < lines->strings.count; i++)
        journal_add(&journal, blocker ? LOG_ERR : LOG_WARNING, i == 0 ? id : NULL, report, i == 0 ? blocker : NULL,
                    "%s", lines->strings.items[i]);
    return journal_flush(&journal);
}

/* What has gone to the journal as entries does not go there again as lines. */
static void announce(struct inspection *inspection, const struct finding *blocker)
{
    cleanup(pool_done) struct pool lines = {0};
    word_verdict(&inspection->report, blocker, &lines);
    bool logged = journal_is_running() && log_to_journal(&inspection->report, blocker, &lines);

    if (!logged || !journal_is_stream(STDOUT_FILENO) || inspection->options->json)
        inspection_print(inspection);
    fflush(stdout);
    for (size_t i = 0; i < lines.strings.count && !(logged && journal_is_stream(STDERR_FILENO)); i++)
        log_error("%s", lines.strings.items[i]);
}

/* The look after a repair may run out of time, and must not be needed to find such a thing again. */
static bool has_other_blocker(const struct inspection *inspection)
{
    static const enum finding_id cured[] = {FINDING_META_MISSING, FINDING_META_EMPTY, FINDING_META_MALFORMED,
                                            FINDING_META_DIRECTORY_ID_INVALID, FINDING_META_KEYS_DIFFER};
    const struct settings *settings = &inspection->options->settings;
    enum finding_policy policies[FINDING_COUNT];
    memcpy(policies, settings->policies, sizeof(policies));
    for (size_t i = 0; i < ARRAY_SIZE(cured); i++)
        policies[cured[i]] = POLICY_ALLOW;
    return report_blocker(&inspection->report, settings->gate_block, policies) != NULL;
}

/* Returns why the gate may not carry the plan out by itself, or NULL. */
static const char *doubt_about(const struct repair_plan *plan)
{
    if (plan->refusals.count > 0)
        return plan->refusals.items[0].text;
    for (size_t i = 0; i < plan->steps.count; i++)
        if (!plan->steps.items[i].beyond_doubt)
            return "No pin of this machine matches the dir's filesystem, its data and its directory id beyond doubt.";
    return NULL;
}

static void repair_if_certain(struct inspection *inspection)
{
    cleanup(repair_plan_done) struct repair_plan plan = {0};
    cleanup(meta_writes_done) struct meta_writes writes = {0};
    repair_prepare(&inspection->survey, inspection->snapshot, (struct repair_input){0}, &plan);
    if (plan.steps.count == 0)
        return;

    const char *doubt = doubt_about(&plan);
    if (!doubt && has_other_blocker(inspection))
        doubt = "The start is blocked for another reason too.";
    if (doubt) {
        inspection_note(inspection, FINDING_META_REPAIR_FAILED,
                        inspection->snapshot->node.dirs[plan.steps.items[0].dir].path, doubt);
        return;
    }

    repair_apply(&inspection->survey, inspection->snapshot, &plan, "the gate", &writes);
    if (writes.all.items[0].done)
        inspection_look(inspection);
    for (size_t i = 0; i < writes.all.count; i++) {
        const struct meta_write *write = &writes.all.items[i];
        const char *path = path_join(&writes.pool, write->dir, META_FILE);
        if (write->done)
            inspection_note(
                inspection, FINDING_META_REPAIRED, path,
                pool_printf(&writes.pool, "It was restored from its pin, because it %s.", plan.steps.items[i].damage));
        else if (write->failure)
            inspection_note(inspection, FINDING_META_REPAIR_FAILED, path, write->failure);
    }
}

static void record_pins(struct inspection *inspection)
{
    const struct snapshot *snapshot = inspection->snapshot;
    struct report *report = &inspection->report;
    struct pins_change change = {
        .state_dir = inspection->survey.target->state_dir,
        .owner = &snapshot->user.user,
        .record = report->pins.items,
        .record_count = report->pins.count,
        .node = &snapshot->node,
        .accept = report->accepted.items,
        .accept_count = report->accepted.count,
    };

    /* A state dir that hung once would cost the start a second wait. */
    if (snapshot->pins.run.state != RUN_DONE || inspection->survey.crew.out_of_time)
        return;

    const char *problem = act_on_pins(&inspection->survey, &change, &report->pool);
    if (problem)
        inspection_note(inspection, FINDING_PIN_UNAVAILABLE, change.state_dir,
                        pool_printf(&report->pool, "The disks were not pinned: %s.", problem));
}

int command_gate(struct options *options)
{
    const struct settings *settings = &options->settings;
    struct target target;
    options_report_errors(options);
    if (!options_target(options, &target))
        return gate_give_up();

    cleanup(inspection_end) struct inspection inspection;
    target.before_start = true;
    inspection_begin(&inspection, &target, options);
    inspection_look(&inspection);
    if (settings->gate_repair)
        repair_if_certain(&inspection);

    const struct finding *blocker = report_blocker(&inspection.report, settings->gate_block, settings->policies);
    verdict = blocker ? EXIT_BLOCK : EXIT_PASS;
    if (!blocker)
        record_pins(&inspection);

    announce(&inspection, blocker);
    return verdict;
}
