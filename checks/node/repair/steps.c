/* Puts the actions of a report in order, once each, and works out what is left after each. */
#include <kwarden/fix_plan.h>

#include <stdlib.h>
#include <sys/param.h>

struct proposal {
    const struct action *action;
    const struct finding *finding;
};

static int compare_targets(const struct action *a, const struct action *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    return a->dir != b->dir ? COMPARE(a->dir, b->dir) : strverscmp(a->path, b->path);
}

/* Of two cures for one segment, that which knows of a loss comes first, and stands for both. */
static int compare_proposals(const void *left, const void *right)
{
    const struct proposal *a = left, *b = right;
    int order = compare_targets(a->action, b->action);
    if (order == 0)
        order = COMPARE(b->action->loss, a->action->loss);
    if (order == 0)
        order = COMPARE(b->finding->effect, a->finding->effect);
    return order ? order : COMPARE(a->finding->id, b->finding->id);
}

static bool step_is_for(const struct fix_step *step, enum finding_id id)
{
    for (size_t i = 0; i < step->findings.count; i++)
        if (step->findings.items[i]->id == id)
            return true;
    return false;
}

/* While a step is half done, nothing else that was found can be relied on. */
static void drop_unwanted(struct fix_plan *plan, enum finding_id only)
{
    bool must_finish = fix_plan_has(plan, ACTION_FINISH);
    size_t kept = 0;
    for (size_t i = 0; i < plan->steps.count; i++) {
        struct fix_step *step = &plan->steps.items[i];
        if (must_finish ? step->action.kind == ACTION_FINISH : only == FINDING_COUNT || step_is_for(step, only))
            plan->steps.items[kept++] = *step;
        else
            free(step->findings.items);
    }
    plan->steps.count = kept;
}

/* With its recovery points back, Kafka passes over old segments, and so does the next look. */
static const char *note_on_hidden_damage(struct pool *pool, const struct report *report, const struct action *action)
{
    if (action->kind != ACTION_REWRITE_CHECKPOINT || action->checkpoint != CHECKPOINT_RECOVERY_POINT)
        return NULL;

    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->id == FINDING_RECOVERY_CUTS_RECORDS && finding->dirs[action->dir])
            return pool_printf(pool,
                               "%s has a damaged batch. If Kafka no longer recovers that segment, it keeps the later "
                               "ones, but the damage stays. kwarden verify --all shows it.",
                               finding->subject);
    }
    return NULL;
}

void fix_plan_make(const struct report *report, enum finding_id only, struct fix_plan *out)
{
    ARRAY(struct proposal) proposals = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        for (size_t j = 0; j < finding->actions.count; j++)
            ARRAY_PUSH(proposals, (struct proposal){&finding->actions.items[j], finding});
    }
    array_sort(proposals.items, proposals.count, sizeof(struct proposal), compare_proposals);

    *out = (struct fix_plan){0};
    for (size_t i = 0; i < proposals.count; i++) {
        const struct proposal *proposal = &proposals.items[i];
        if (i == 0 || compare_targets(proposal[-1].action, proposal->action) != 0)
            ARRAY_PUSH(out->steps,
                       (struct fix_step){.action = *proposal->action,
                                         .note = note_on_hidden_damage(&out->pool, report, proposal->action)});

        struct fix_step *step = &out->steps.items[out->steps.count - 1];
        if (step->findings.count == 0 || step->findings.items[step->findings.count - 1] != proposal->finding)
            ARRAY_PUSH(step->findings, proposal->finding);
    }
    free(proposals.items);
    drop_unwanted(out, only);
}

bool fix_plan_has(const struct fix_plan *plan, enum action_kind kind)
{
    for (size_t i = 0; i < plan->steps.count; i++)
        if (plan->steps.items[i].action.kind == kind)
            return true;
    return false;
}

static const char *sources_of(struct pool *pool, const struct repair_plan *repair, const struct repair_step *step)
{
    return pool_printf(pool, "Sources: cluster.id from %s; the node's id from %s; directory.id: %s.",
                       repair->cluster_source, repair->node_source, step->directory_source);
}

static void take_repair(struct fix_plan *plan, struct fix_step *step, const struct snapshot *snapshot,
                        const struct repair_plan *repair)
{
    size_t dir = step->action.dir;
    step->held_back = "kwarden meta repair finds nothing in it to restore.";
    if (repair->refusals.count > 0) {
        step->held_back = pool_printf(&plan->pool, "%s: %s kwarden meta repair has more options.",
                                      repair->refusals.items[0].subject, repair->refusals.items[0].text);
        return;
    }

    for (const struct repair_step *found = repair->steps.items; found < repair->steps.items + repair->steps.count;
         found++) {
        if (found->dir != dir)
            continue;

        struct meta_write *write = xcalloc(1, sizeof(*write));
        *write = (struct meta_write){snapshot->node.dirs[dir].path, found->identity, found->needs_new_directory_id,
                                     .seen = &snapshot->dirs[dir].meta};
        step->action.meta = (struct meta_write *)pool_adopt(&plan->pool, (char *)write);
        step->note = sources_of(&plan->pool, repair, found);
        step->held_back = NULL;
    }
}

void fix_plan_take_repair(struct fix_plan *plan, const struct snapshot *snapshot, const struct repair_plan *repair)
{
    for (size_t i = 0; i < plan->steps.count; i++)
        if (plan->steps.items[i].action.kind == ACTION_RESTORE_META)
            take_repair(plan, &plan->steps.items[i], snapshot, repair);
}

#define NOT_CURED SIZE_MAX

/* The place of the step after which the finding is gone. */
static size_t curing_step(const struct fix_plan *plan, const struct finding *finding)
{
    size_t last = NOT_CURED;
    for (size_t i = 0; i < plan->steps.count && !finding->is_partly_cured; i++) {
        const struct fix_step *step = &plan->steps.items[i];
        for (size_t j = 0; j < step->findings.count; j++) {
            if (step->findings.items[j] == finding && step->held_back)
                return NOT_CURED;
            if (step->findings.items[j] == finding)
                last = i;
        }
    }
    return last;
}

bool fix_plan_cures(const struct fix_plan *plan, const struct finding *finding)
{
    return curing_step(plan, finding) != NOT_CURED;
}

void fix_plan_conclude(struct fix_plan *plan, const struct snapshot *snapshot, const struct report *report)
{
    for (size_t i = 0; i < plan->steps.count; i++) {
        plan->steps.items[i].what = action_describe(&plan->pool, snapshot, &plan->steps.items[i].action);
        plan->steps.items[i].outcome = OUTCOME_STARTS;
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        size_t cured_by = curing_step(plan, finding);
        for (size_t step = 0; step < MIN(cured_by, plan->steps.count); step++)
            plan->steps.items[step].outcome = MAX(plan->steps.items[step].outcome, finding->effect);
    }
}

void fix_plan_done(struct fix_plan *plan)
{
    for (size_t i = 0; i < plan->steps.count; i++)
        free(plan->steps.items[i].findings.items);
    free(plan->steps.items);
    pool_done(&plan->pool);
    *plan = (struct fix_plan){0};
}
