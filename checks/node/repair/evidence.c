#include "node/repair/planner.h"

#include <kwarden/buffer.h>

#define MAX_SOURCES_NAMED 4

void plan_refuse(struct planner *planner, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct repair_remark refusal = {subject, pool_vprintf(planner->pool, format, arguments)};
    va_end(arguments);
    ARRAY_PUSH(planner->plan->refusals, refusal);
}

void evidence_add(struct planner *planner, struct evidence *evidence, const char *value, const char *source)
{
    size_t i = 0;
    while (i < evidence->count && !text_equal(evidence->claims[i].value, value))
        i++;
    if (i == ARRAY_SIZE(evidence->claims))
        return;

    if (i == evidence->count) {
        evidence->count++;
        evidence->claims[i].value = pool_printf(planner->pool, "%s", value);
        evidence->claims[i].sources = source;
    } else if (evidence->claims[i].source_count <= MAX_SOURCES_NAMED) {
        evidence->claims[i].sources =
            pool_printf(planner->pool, "%s, %s", evidence->claims[i].sources,
                        evidence->claims[i].source_count < MAX_SOURCES_NAMED ? source : "and more");
    }
    evidence->claims[i].source_count++;
}

const char *evidence_settle(struct planner *planner, const struct evidence *evidence, const char *subject,
                            const char *key)
{
    if (evidence->count <= 1)
        return evidence->claims[0].value;

    cleanup(buffer_done) struct buffer sides = {0};
    for (size_t i = 0; i < evidence->count; i++)
        buffer_printf(&sides, "%s\"%s\" according to %s", i ? "; " : "", evidence->claims[i].value,
                      evidence->claims[i].sources);
    plan_refuse(planner, subject,
                "The sources conflict: %s is %s. Mount the right disks, or correct the config. If a pin is out of "
                "date, retire it with kwarden accept.",
                key, sides.data);
    return NULL;
}
