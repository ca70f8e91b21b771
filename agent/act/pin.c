#include "act/pin.h"

static void work(const void *change, struct fact_sink *sink)
{
    pins_update(change, sink);
}

const char *act_on_pins(struct survey *survey, const struct pins_change *change, struct pool *pool)
{
    cleanup(pin_facts_done) struct pin_facts result = {0};
    survey_run(survey, (struct task){work, change, pin_facts_add, &result, &result.run, 0});
    if (!result.state.reading.reached)
        return "writing them did not finish";
    return result.state.problem[0] ? pool_printf(pool, "%s", result.state.problem) : NULL;
}
