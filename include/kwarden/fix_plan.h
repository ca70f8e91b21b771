/* The actions that the findings propose, as steps in their order, and which of them a human must decide. No I/O. */
#pragma once

#include <kwarden/cluster_facts.h>
#include <kwarden/repair.h>

struct fix_step {
    struct action action;
    ARRAY(const struct finding *) findings; /* That it cures. The first is its reason. */
    const char *what;                       /* It does, in a sentence or two. */
    const char *note;                       /* What the operator should know of it, or NULL. */
    const char *held_back;                  /* Why it is not carried out, or NULL. */
    enum outcome outcome;                   /* Of the next start after it, as far as can be seen now. */
};

struct fix_plan {
    ARRAY(struct fix_step) steps;
    struct pool pool;
};

/* `only` is a finding's id, or FINDING_COUNT for all. */
void fix_plan_make(const struct report *report, enum finding_id only, struct fix_plan *out);

bool fix_plan_has(const struct fix_plan *plan, enum action_kind kind);

/* Gives the steps that restore a meta.properties their ids, or the repair's reason for refusing. */
void fix_plan_take_repair(struct fix_plan *plan, const struct snapshot *snapshot, const struct repair_plan *repair);

/*
 * Settles what becomes of the records that a log has lost. Without `cluster` it settles only what the node itself
 * knows, and returns whether any step is left for which the cluster must be asked.
 */
bool fix_plan_settle_losses(struct fix_plan *plan, const struct snapshot *snapshot, const struct report *report,
                            const struct cluster_facts *cluster, const char *accept_options);

/* Words each step, and works out the outcome after it. It may be called again once more steps are held back. */
void fix_plan_conclude(struct fix_plan *plan, const struct snapshot *snapshot, const struct report *report);

/* Whether a finding is gone once the steps that are not held back are done. */
bool fix_plan_cures(const struct fix_plan *plan, const struct finding *finding);

/* Each look is followed by the steps of one phase, since they change what the next look can see. */
unsigned action_phase(enum action_kind kind);

/* Whether it sets aside what may go only once its records have been read and found elsewhere. */
bool action_may_hold_records(const struct action *action);
const char *action_name(enum action_kind kind);
const char *action_path(struct pool *pool, const struct snapshot *snapshot, const struct action *action);
const char *action_describe(struct pool *pool, const struct snapshot *snapshot, const struct action *action);
void fix_plan_done(struct fix_plan *plan);
