#include "act/repair.h"

void repair_prepare(struct survey *survey, struct snapshot *snapshot, struct repair_input input,
                    struct repair_plan *out)
{
    const struct kafka_version *named = &survey->target->version;
    survey_history(survey, snapshot);
    input.version = named->text[0] ? *named : snapshot->config.jar.version;
    repair_plan(snapshot, &input, out);
}

bool repair_apply(struct survey *survey, const struct snapshot *snapshot, const struct repair_plan *plan,
                  const char *command, struct meta_writes *out)
{
    *out = (struct meta_writes){.user = &snapshot->user, .command = command, .may_create_lock = true};
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct repair_step *step = &plan->steps.items[i];
        ARRAY_PUSH(out->all, (struct meta_write){pool_printf(&out->pool, "%s", snapshot->node.dirs[step->dir].path),
                                                 step->identity, step->needs_new_directory_id,
                                                 .seen = &snapshot->dirs[step->dir].meta});
    }
    return meta_writes_apply(survey, out);
}
