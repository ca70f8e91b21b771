#include "cli/curing.h"
#include "base/log.h"
#include "output/progress.h"

#include <kwarden/clock.h>

#include <unistd.h>

/* The gate's time limit is not for a cure, which must read all that it relies on. */
#define NO_TIME_LIMIT_MS ((uint64_t)365 * 24 * 3600 * 1000)

bool curing_begin(struct curing *curing, struct options *options)
{
    struct target target;
    *curing = (struct curing){0};
    if (!options_report_errors(options) || !options_parse_rate(options, &curing->bytes_per_second) ||
        !options_target(options, &target))
        return false;

    curing->options = options;
    curing->save_to = options->save_to ? options_path(options, options->save_to) : NULL;
    target.plans_cures = true;
    inspection_begin(&curing->inspection, options, &target);
    curing->inspection.collection.reading_ends_ms = clock_now_ms() + NO_TIME_LIMIT_MS;
    curing_look(curing, true);
    if (!options_user_was_assumed(&snapshot_of(curing)->user))
        return false;

    const struct report *report = &curing->inspection.report;
    const struct finding *unread = report_find(report, FINDING_CONFIG_UNREADABLE, target.config.path);
    if (unread)
        return log_failure(false, "%s: %s", unread->subject, unread->message);

    fix_output_init(&curing->output, options->json);
    return true;
}

void curing_look(struct curing *curing, bool asks_kafka)
{
    curing->inspection.collection.target.asks_kafka = asks_kafka;
    inspection_run(&curing->inspection);
}

static void draw(const struct progress_fact *progress, void *context)
{
    struct progress_bar *bar = context;

    /* Each partition of several has its own. */
    if (progress->done_bytes < bar->done_bytes)
        bar->began_ms = clock_now_ms();
    progress_bar_update(bar, clock_now_ms(), progress->done_bytes, progress->total_bytes);
}

void curing_prepare(const struct curing *curing, struct execution *out)
{
    execution_init(out, curing->options->command->name, snapshot_of(curing));
    out->save_to = curing->save_to;
    out->bytes_per_second = curing->bytes_per_second;
}

static void note_done(struct curing *curing, enum action_kind kind)
{
    if (kind == ACTION_SPEND_BALLAST || kind == ACTION_DELETE_MARKED)
        curing->has_deleted = true;
    else if (kind != ACTION_MAKE_BALLAST)
        curing->can_undo = true;
}

void curing_execute(struct curing *curing, struct fix_step *const *steps, size_t count, bool only_checks,
                    struct pool *pool, const char **failures)
{
    struct progress_bar bar = {.began_ms = clock_now_ms()};
    cleanup(execution_done) struct execution execution;
    curing_prepare(curing, &execution);
    execution.only_checks = only_checks;
    execution.on_progress = draw;
    execution.context = &bar;
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(execution.actions, steps[i]->action);
    execution_run(&execution);
    progress_bar_erase(&bar);

    for (size_t i = 0; i < count; i++) {
        const struct action_result *result = execution_result(&execution, i);
        failures[i] = execution_failure(pool, &execution, i);
        if (only_checks)
            continue;

        curing->has_executed |= steps[i]->action.kind != ACTION_MAKE_BALLAST;
        curing->has_moved |= steps[i]->action.kind == ACTION_MOVE || steps[i]->action.kind == ACTION_FINISH;
        if (failures[i])
            continue;

        note_done(curing, steps[i]->action.kind);
        fix_output_step(&curing->output, snapshot_of(curing), steps[i],
                        (struct step_news){STEP_DONE, NULL, result->kept[0] ? result->kept : NULL, result->kept_count});
    }
    /* On a terminal the audit would only repeat each step. */
    if (!only_checks && (curing->options->json || !isatty(STDERR_FILENO) || !isatty(STDOUT_FILENO)))
        execution_audit(&execution);
}

/* Pins are made by the gate, so a node that has none gets none here. */
void curing_conclude(struct curing *curing)
{
    cleanup(execution_done) struct execution execution;
    curing_prepare(curing, &execution);
    if (curing->has_executed)
        execution_end_run(&execution);
    if (curing->has_moved && snapshot_of(curing)->pins.all.count > 0 && !inspection_blocker(&curing->inspection))
        inspection_record_pins(&curing->inspection);
}

bool curing_node_starts(const struct curing *curing)
{
    return curing->inspection.report.outcome == OUTCOME_STARTS && !inspection_blocker(&curing->inspection);
}

void curing_done(struct curing *curing)
{
    fix_output_done(&curing->output);
    if (curing->options)
        inspection_end(&curing->inspection);
}
