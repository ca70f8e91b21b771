/* kwarden gate: the ExecStartPre hook. It exits 2 to block the start, and 0 whatever else happens. */
#include "act/pin.h"
#include "act/repair.h"
#include "act/rescue.h"
#include "cli/commands.h"
#include "cli/gate_verdict.h"
#include "cli/inspect.h"
#include "output/log.h"
#include "state/bypass.h"
#include "state/last_stop.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <signal.h>
#include <unistd.h>

#define EXIT_PASS 0
#define EXIT_BLOCK 2

/* Each errand gets time of its own, since the look may have used up the gate's. */
#define ERRAND_PATIENCE_MS 2000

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

static void rescue_records(struct inspection *inspection)
{
    if (inspection->report.rescues.count == 0)
        return;

    rescue_all(&inspection->survey, inspection->snapshot, &inspection->report);
    inspection_judge_again(inspection);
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

/* A start that needs no bypass uses it up too, so that it does not wait for some later one. */
static const char *take_bypass(struct options *options, bool is_needed, struct pool *pool)
{
    const char *dirs[] = {options_state_dir(options), options_run_dir(options)}, *who = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
        cleanup(errand_done) struct errand errand = {0};
        survey_run_alone(task_for_bypass(&(struct bypass){.step = BYPASS_TAKE, .dir = dirs[i]}, &errand),
                         ERRAND_PATIENCE_MS);
        if (errand.text.size > 0)
            who = pool_printf(pool, "%s", errand.text.data);
        if (errand.text.size > 0 && errand_problem(&errand))
            log_error("the bypass in %s cannot be removed, so it holds until it expires: %s", dirs[i],
                      errand_problem(&errand));
        else if (is_needed && errand_problem(&errand))
            log_error("no bypass can be read from %s: %s", dirs[i], errand_problem(&errand));
    }
    return who;
}

static void forget_last_stop(struct options *options)
{
    cleanup(errand_done) struct errand errand = {0};
    if (options->unit && options->unit->is_own && options->unit->stop.killer != KILLER_NONE)
        survey_run_alone(task_for_last_stop(&(struct last_stop){options_state_dir(options), NULL}, &errand),
                         ERRAND_PATIENCE_MS);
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
    if (settings->gate_repair && !options->observe)
        repair_if_certain(&inspection);

    /* A gate that is run by hand for a unit is not that unit's start. */
    cleanup(pool_done) struct pool pool = {0};
    bool is_start = !options->unit || options->unit->is_own;
    const struct finding *blocker = report_blocker(&inspection.report, settings->gate_block, settings->policies);
    struct gate_verdict said = {blocker, is_start ? take_bypass(options, blocker != NULL, &pool) : NULL,
                                options->observe};
    if (!gate_verdict_blocks(&said) && !options->observe) {
        rescue_records(&inspection);
        said.blocker = report_blocker(&inspection.report, settings->gate_block, settings->policies);
    }
    verdict = gate_verdict_blocks(&said) ? EXIT_BLOCK : EXIT_PASS;
    if (!said.blocker)
        record_pins(&inspection);
    if (verdict == EXIT_PASS)
        forget_last_stop(options);

    gate_verdict_announce(&inspection, &said);
    return verdict;
}
