#include "connect/rules/common.h"

struct finding *connect_found(struct report *report, enum finding_id id, const char *subject, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = pool_vprintf(&report->pool, format, arguments);
    va_end(arguments);
    return report_add(report, id, OUTCOME_NONE, subject, message);
}

const char *connector_subject(struct pool *pool, const struct connector_fact *connector)
{
    return pool_printf(pool, "connector %s", connector->name);
}

const char *run_trouble(struct pool *pool, const struct run *run)
{
    return run->state == RUN_FAILED ? pool_printf(pool, "kwarden's worker failed (%s)", run->failure)
                                    : pool_printf(pool, "kwarden got stuck while %s", run->step.doing);
}
