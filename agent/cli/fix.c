/* kwarden fix: shows how the storage would be mended, does it with --apply, and takes it back with --undo. */
#include "act/meta_writer.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/curing.h"
#include "collect/growth.h"
#include "output/audit.h"

#include <kwarden/path.h>

#include <errno.h>
#include <stdlib.h>

/* One cure can uncover a second need for the same. A third means that it does not work. */
#define MOST_TRIES 2
#define MOST_STEPS_AT_ONCE 1000

struct fixing {
    struct curing curing;
    enum finding_id only;
    struct fix_plan plan;
    json_t *tries, *failures; /* By step: how often it was done, and why it has failed since any was. */
    unsigned done_count;
    bool made_room[MAX_DIRS];
};

static void fixing_done(struct fixing *fixing)
{
    fix_plan_done(&fixing->plan);
    json_decref(fixing->tries);
    json_decref(fixing->failures);
    curing_done(&fixing->curing);
}

static const char *key_of(struct pool *pool, const struct action *action)
{
    return pool_printf(pool, "%d %zu %d %s", action->kind, action->dir, action->loss != LOSS_NONE, action->path);
}

static bool has_made_room(const struct fixing *fixing, size_t dir)
{
    const struct snapshot *snapshot = snapshot_of(&fixing->curing);
    for (size_t other = 0; other < snapshot->node.dir_count; other++)
        if (fixing->made_room[other] && snapshot_shares_filesystem(snapshot, dir, other))
            return true;
    return false;
}

static const char *failure_of(const struct fixing *fixing, struct pool *pool, const struct action *action)
{
    const char *key = key_of(pool, action);
    if (json_integer_value(json_object_get(fixing->tries, key)) >= MOST_TRIES)
        return "It was done, and the fault is still there.";
    return json_string_value(json_object_get(fixing->failures, key));
}

static bool can_run(struct fixing *fixing, const struct fix_step *step)
{
    if (step->held_back || failure_of(fixing, &fixing->plan.pool, &step->action))
        return false;
    if (step->action.kind == ACTION_MAKE_BALLAST)
        return !has_made_room(fixing, step->action.dir);
    return !fixing->curing.inspection.report.broker_running;
}

static struct fix_step *first_to_run(struct fixing *fixing)
{
    for (size_t i = 0; i < fixing->plan.steps.count; i++)
        if (can_run(fixing, &fixing->plan.steps.items[i]))
            return &fixing->plan.steps.items[i];
    return NULL;
}

static void plan_meta_files(struct fixing *fixing)
{
    cleanup(repair_plan_done) struct repair_plan repair = {0};
    struct fix_plan *plan = &fixing->plan;
    plan_repair(&fixing->curing.inspection.collection, (struct repair_input){0}, &repair);
    fix_plan_take_repair(plan, snapshot_of(&fixing->curing), &repair);
    for (struct fix_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++)
        if (step->action.meta && fixing->curing.options->apply && !meta_write_complete(step->action.meta))
            step->held_back = step->action.meta->failure;
}

/* Without the config, `accept` would find the shutdown markers only of dirs that are pinned. */
static const char *options_for_accept(struct pool *pool, const struct collection *collection)
{
    const char *state = options_for_state(pool, collection->options, &collection->target);
    return pool_printf(pool, " %s%s", text_shell_word(pool, collection->target.config.path), state ? state : "");
}

/* The cluster is asked only when its answer is needed next, so that it is fresh. */
static void settle_losses(struct fixing *fixing)
{
    struct inspection *inspection = &fixing->curing.inspection;
    struct collection *collection = &inspection->collection;
    struct fix_plan *plan = &fixing->plan;
    const char *accept_options = options_for_accept(&plan->pool, collection);
    if (!fix_plan_settle_losses(plan, collection->snapshot, &inspection->report, NULL, accept_options))
        return;

    const struct fix_step *first = first_to_run(fixing);
    if (collection->options->apply && first && action_phase(first->action.kind) < action_phase(ACTION_MEND_SEGMENT))
        return;

    collect(collection, COLLECT_PEERS | COLLECT_CLUSTER);
    fix_plan_settle_losses(plan, collection->snapshot, &inspection->report,
                           source_of(collection, COLLECT_CLUSTER)->facts, accept_options);
}

static void make_plan(struct fixing *fixing)
{
    const struct report *report = &fixing->curing.inspection.report;
    fix_plan_done(&fixing->plan);
    fix_plan_make(report, fixing->only, &fixing->plan);
    if (fix_plan_has(&fixing->plan, ACTION_RESTORE_META))
        plan_meta_files(fixing);
    settle_losses(fixing);
    fix_plan_conclude(&fixing->plan, snapshot_of(&fixing->curing), report);
}

static void check_plan(struct fixing *fixing)
{
    struct fix_plan *plan = &fixing->plan;
    for (struct fix_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++)
        if (action_may_hold_records(&step->action))
            curing_execute(&fixing->curing, &step, 1, true, &plan->pool, &step->held_back);
    fix_plan_conclude(plan, snapshot_of(&fixing->curing), &fixing->curing.inspection.report);
}

static void note_outcome(struct fixing *fixing, const struct action *action, const char *failure)
{
    const char *key = key_of(&fixing->plan.pool, action);
    if (failure) {
        json_object_set_new_nocheck(fixing->failures, key, json_string_nocheck(failure));
        return;
    }

    json_object_set_new_nocheck(fixing->tries, key,
                                json_integer(json_integer_value(json_object_get(fixing->tries, key)) + 1));
    fixing->done_count++;
    fixing->made_room[action->dir] |= action_phase(action->kind) == action_phase(ACTION_MOVE);
    fixing->curing.inspection.collection.target.marked_files_stay |= action->kind == ACTION_DELETE_MARKED;
}

/* Carries out the steps of the first phase that has any. What has failed is tried again once anything else is done. */
static bool run_phase(struct fixing *fixing)
{
    struct fix_plan *plan = &fixing->plan;
    struct fix_step *first = first_to_run(fixing), *steps[MOST_STEPS_AT_ONCE];
    const char *failures[MOST_STEPS_AT_ONCE];
    size_t count = 0;
    if (!first)
        return false;

    for (struct fix_step *step = first; step < plan->steps.items + plan->steps.count && count < MOST_STEPS_AT_ONCE;
         step++)
        if (action_phase(step->action.kind) == action_phase(first->action.kind) && can_run(fixing, step))
            steps[count++] = step;
    curing_execute(&fixing->curing, steps, count, false, &plan->pool, failures);

    for (size_t i = 0; i < count; i++)
        if (!failures[i])
            json_object_clear(fixing->failures);
    for (size_t i = 0; i < count; i++)
        note_outcome(fixing, &steps[i]->action, failures[i]);
    return true;
}

static void apply(struct fixing *fixing)
{
    bool saw_all = true;
    for (bool has_run; (has_run = run_phase(fixing)) || !saw_all; make_plan(fixing)) {
        saw_all = !has_run;
        curing_look(&fixing->curing, saw_all);
    }
}

static void tell_of_room(struct fixing *fixing)
{
    const struct snapshot *snapshot = snapshot_of(&fixing->curing);
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        if (!fixing->made_room[dir])
            continue;

        struct growth_facts facts = {0};
        collect_growth(snapshot, dir, &facts);
        fix_output_room(&fixing->curing.output, snapshot, dir, &facts.growth);
        for (size_t other = dir + 1; other < snapshot->node.dir_count; other++)
            fixing->made_room[other] &= !snapshot_shares_filesystem(snapshot, dir, other);
    }
}

/* What a run leaves open. */
struct tally {
    unsigned planned, held_back, failed; /* Steps. */
    bool has_faults;                     /* A finding that the plan does not cure harms the start. */
    bool has_other_cures;                /* --only has left a cure for one of those out. */
};

/* Steps that wait for the broker to stop are shown as planned. */
static void show_open_steps(struct fixing *fixing, struct tally *tally)
{
    struct fix_plan *plan = &fixing->plan;
    for (struct fix_step *step = plan->steps.items; step < plan->steps.items + plan->steps.count; step++) {
        struct step_news news = {STEP_FAILED, .reason = failure_of(fixing, &plan->pool, &step->action)};
        if (news.reason && action_may_hold_records(&step->action))
            step->held_back = news.reason;

        if (step->held_back) {
            news = (struct step_news){STEP_HELD_BACK, .reason = step->held_back};
            tally->held_back++;
        } else if (news.reason) {
            tally->failed++;
        } else if (step->action.kind == ACTION_MAKE_BALLAST && fixing->done_count > 0) {
            continue;
        } else {
            news.state = STEP_PLANNED;
            tally->planned++;
        }
        fix_output_step(&fixing->curing.output, snapshot_of(&fixing->curing), step, news);
    }
}

/* A rule words its remedy before any cure has been tried. */
static const char *remedy_left_for(const struct finding *finding, bool is_in_plan)
{
    if (finding->id == FINDING_PARTITION_DUPLICATE && is_in_plan)
        return "Delete neither copy. Read both with kafka-dump-log.sh, choose one, and move the other out of the log "
               "dirs.";
    if (finding_is_about_room(finding->id) && finding->id != FINDING_SPACE_QUOTA && finding->is_partly_cured)
        return "The ballast, files marked for deletion and moves to other log dirs do not free enough. Grow the "
               "filesystem, or move files that are not Kafka's off it.";
    return finding->remedy;
}

static void show_remaining(struct fixing *fixing, struct tally *tally)
{
    const struct inspection *inspection = &fixing->curing.inspection;
    const struct finding *blocker = inspection_blocker(inspection);
    bool is_plan = !fixing->curing.options->apply || inspection->report.broker_running;
    for (size_t i = 0; i < inspection->report.findings.count; i++) {
        const struct finding *finding = inspection->report.findings.items[i];
        bool harms = finding->effect > OUTCOME_STARTS || finding == blocker;
        bool reminds = finding->id == FINDING_FIX_SET_ASIDE || finding->id == FINDING_RECOVERY_RECORDS_SAVED ||
                       finding->id == FINDING_BALLAST_SPENT;
        if ((is_plan && fix_plan_cures(&fixing->plan, finding)) || !(harms || reminds || finding->correction))
            continue;

        /* The steps have said why they are not done, and running this again is no remedy. */
        struct finding shown = *finding;
        bool has_cure = finding->actions.count > 0 && !reminds;
        bool is_wanted = fixing->only == FINDING_COUNT || fixing->only == finding->id;
        shown.command = has_cure ? NULL : finding->command;
        shown.remedy = remedy_left_for(finding, has_cure && is_wanted);
        fix_output_remaining(&fixing->curing.output, &shown);
        tally->has_faults |= harms;
        tally->has_other_cures |= has_cure && !is_wanted;
    }
}

static const char *what_was_done(struct fixing *fixing, const struct tally *tally)
{
    struct pool *pool = &fixing->plan.pool;
    const struct curing *curing = &fixing->curing;
    const char *done = text_count(pool, fixing->done_count, "step");
    if (fixing->done_count + tally->failed == 0) {
        bool is_sound = fixing->plan.steps.count == 0 && !tally->has_faults;
        return is_sound && !curing->options->apply ? "Nothing needs to be changed." : "Nothing was changed.";
    }

    const char *undoing = "";
    if (curing->can_undo)
        undoing = pool_printf(pool, " Until Kafka has run, kwarden fix --undo takes that back%s.",
                              curing->has_deleted ? ", but for what was deleted to make room" : "");
    if (tally->failed > 0)
        return pool_printf(pool, "%s done, and %u failed.%s", done, tally->failed, undoing);
    return pool_printf(pool, "%s done.%s", done, undoing);
}

static const char *what_is_next(const struct fixing *fixing, const struct tally *tally, bool is_refused)
{
    if (is_refused)
        return " The broker is running. Stop it first.";
    if (tally->planned > 0 && fixing->curing.inspection.report.broker_running)
        return " To carry the plan out, stop the broker, and run this again with --apply.";
    if (tally->planned > 0)
        return " To carry the plan out, run this again with --apply. A step may uncover more to mend.";
    if (tally->has_other_cures)
        return " To mend more, run this without --only.";
    if (tally->held_back + tally->failed > 0)
        return " Deal with what is shown above, and then run this again.";
    return tally->has_faults ? " kwarden cannot mend the rest: see \"Fix\" above." : "";
}

static int fix(struct fixing *fixing)
{
    struct curing *curing = &fixing->curing;
    struct tally tally = {0};
    make_plan(fixing);
    if (curing->options->apply)
        apply(fixing);
    else
        check_plan(fixing);

    show_open_steps(fixing, &tally);
    tell_of_room(fixing);
    show_remaining(fixing, &tally);
    bool is_refused = curing->options->apply && curing->inspection.report.broker_running &&
                      (fixing->done_count == 0 || tally.planned > 0);
    enum status status = curing_node_starts(curing) && tally.failed == 0 && !is_refused ? STATUS_OK : STATUS_CRITICAL;
    const char *last_words = pool_printf(&fixing->plan.pool, "%s%s", what_was_done(fixing, &tally),
                                         what_is_next(fixing, &tally, is_refused));
    curing_conclude(curing);
    fix_output_end(&curing->output, &curing->inspection.report, status, last_words);
    return (int)status;
}

static const char *describe_undone(struct pool *pool, struct undone_fact undone)
{
    const char *steps = text_count(pool, undone.steps, "step"), *files = text_count(pool, undone.owners, "file");
    if (undone.steps > 0 && undone.owners > 0)
        return pool_printf(pool, "Put back %s, and the owners of %s.", steps, files);
    if (undone.owners > 0)
        return pool_printf(pool, "Put back the owners of %s.", files);
    return undone.steps > 0 ? pool_printf(pool, "Put back %s.", steps) : NULL;
}

static int undo(struct curing *curing)
{
    cleanup(pool_done) struct pool pool = {0};
    if (curing->inspection.report.broker_running)
        return log_failure(STATUS_CRITICAL, "the broker is running, so nothing can be put back");

    cleanup(execution_done) struct execution execution;
    curing_prepare(curing, &execution);
    const char *problem = execution_undo(&execution), *deed = describe_undone(&pool, execution.facts.undone);
    if (deed)
        audit_to_stderr(&(struct audit){execution.command, execution.caller, .backup = "", .deed = deed});
    if (problem)
        return log_failure(STATUS_CRITICAL, "%s", problem);

    curing->has_moved = execution.facts.undone.steps > 0;
    curing_look(curing, true);
    curing_conclude(curing);
    fix_output_end(&curing->output, &curing->inspection.report, STATUS_OK,
                   deed ? deed : "There is nothing to put back.");
    return STATUS_OK;
}

/* A directory in a log dir would stop Kafka. */
static bool can_save_to(const struct curing *curing)
{
    const struct snapshot *snapshot = snapshot_of(curing);
    if (!curing->save_to)
        return true;

    cleanup(free_pointer) char *real_path = realpath(curing->save_to, NULL);
    int error = errno;
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        const char *dir = real_path ? snapshot->dirs[i].place.real_path : snapshot->node.dirs[i].path;
        const char *path = real_path ? real_path : curing->save_to;
        if (dir[0] && path_is_within(path, dir) && !text_equal(path, dir))
            return log_failure(false, "--save-to is within the log dir %s. Name a directory outside it",
                               snapshot->node.dirs[i].path);
    }
    return real_path || log_failure(false, "--save-to %s: %s. Name a directory that user %s can write in",
                                    curing->save_to, strerror(error), snapshot->user.user.name);
}

static int run(struct options *options)
{
    cleanup(fixing_done) struct fixing fixing = {
        .only = FINDING_COUNT, .tries = json_object(), .failures = json_object()};
    if (options->undo && (options->apply || options->only || options->save_to))
        return log_failure(STATUS_UNKNOWN, "--undo goes without --apply, --only and --save-to");
    if (options->only && !catalogue_find(options->only, &fixing.only))
        return log_failure(STATUS_UNKNOWN, "--only is \"%s\", and must be a finding's id. Did you mean %s?",
                           options->only, catalogue_nearest(options->only));
    if (!curing_begin(&fixing.curing, options) || !can_save_to(&fixing.curing))
        return STATUS_UNKNOWN;
    return options->undo ? undo(&fixing.curing) : fix(&fixing);
}

const struct command fix_command = {
    .name = "fix",
    .arguments = "[PROPERTIES]",
    .summary = "Show how to mend the stopped node's storage; --apply does it, and --undo takes it back",
    .run = run,
    .needs = TAKES_NODE | GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"json", NULL},
                {"apply", "Carry the plan out, and go on until nothing more can be mended"},
                {"only", "Mend only the findings with this id"},
                {"undo", "Put back what the last fix or move changed, unless Kafka has run since"},
                {"save-to", "Save what is cut from a segment here, as the broker's user, and not on its own disk"},
                {"rate", "Copy at most this much each second in a move, such as 100MiB"},
                {"bootstrap-server", NULL},
                {"client-config", NULL}},
    .examples = {{"See what would be done, and why", "sudo kwarden fix"},
                 {"Do it, with the broker stopped", "sudo kwarden fix --apply"}},
};
