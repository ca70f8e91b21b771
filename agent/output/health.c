#include "output/health.h"

/* Returns NULL while the report is fresh. */
static const char *staleness(struct pool *pool, const struct daemon_info *daemon, uint64_t age_ms)
{
    if (age_ms <= daemon_report_lifetime_s(daemon) * 1000)
        return NULL;
    return pool_printf(pool, "stale: The daemon has made no report for %s.", text_duration(pool, age_ms / 1000));
}

/* Whatever the first report waits for has a time-out of its own, and a restart would only begin that wait again. */
struct health health_of_agent(struct pool *pool, const struct report *report, const struct daemon_info *daemon,
                              uint64_t age_ms)
{
    if (!report->time)
        return (struct health){true, "ok: The daemon is making its first report."};

    const char *stale = staleness(pool, daemon, age_ms);
    return (struct health){!stale, stale ? stale : "ok"};
}

struct health health_of_broker(struct pool *pool, const struct report *report, const struct daemon_info *daemon,
                               uint64_t age_ms)
{
    if (!report->time)
        return (struct health){false, "unknown: The daemon is making its first report."};

    const char *stale = staleness(pool, daemon, age_ms);
    if (stale)
        return (struct health){false, stale};
    if (report->has_no_node)
        return (struct health){false, "unknown: This daemon watches Kafka Connect, and no broker."};

    const char *state = report->broker_state == BROKER_NOT_KNOWN ? "unknown" : broker_state_name(report->broker_state);
    bool serves = report->broker_state == BROKER_SERVING;
    if (serves || !report->state_reason)
        return (struct health){serves, state};
    return (struct health){false, pool_printf(pool, "%s: %s", state, text_printable(pool, report->state_reason))};
}
