/* How long a JDBC sink rides out trouble. */
#include "connect/rules/common.h"

#include <sys/param.h>

/* A task that waits longer than the consumer's max.poll.interval.ms, 5 minutes, loses its partitions. */
#define ADVISED_ATTEMPTS 25
#define ADVISED_BACKOFF_MS 10000
#define ADVISED_RETRIES 24

/* A failure to connect is no SQLException to the sink, so max.retries does not multiply the attempts. */
bool rule_jdbc_retries(const struct connector_fact *connector, struct report *out)
{
    const struct jdbc_retries *jdbc = &connector->jdbc;
    uint64_t outage_ms = (uint64_t)MAX(jdbc->attempts - 1, 0) * (uint64_t)MAX(jdbc->backoff_ms, 0);
    uint64_t errors_ms = (uint64_t)MAX(jdbc->retries, 0) * (uint64_t)MAX(jdbc->retry_backoff_ms, 0);
    bool is_short = outage_ms < (uint64_t)(ADVISED_ATTEMPTS - 1) * ADVISED_BACKOFF_MS;
    if (!jdbc->applies)
        return false;

    struct finding *finding =
        report_add(out, FINDING_CONNECT_JDBC_PATIENCE, OUTCOME_NONE, connector_subject(&out->pool, connector),
                   "Its tasks survive a database outage of %s (connection.attempts=%jd, connection.backoff.ms=%jd), "
                   "and errors on an open connection for %s (max.retries=%jd, retry.backoff.ms=%jd). "
                   "errors.retry.timeout%s covers only converters and transforms.",
                   text_duration(&out->pool, outage_ms / 1000), (intmax_t)jdbc->attempts, (intmax_t)jdbc->backoff_ms,
                   text_duration(&out->pool, errors_ms / 1000), (intmax_t)jdbc->retries,
                   (intmax_t)jdbc->retry_backoff_ms, jdbc->errors_retry_ms ? " is set, but" : "");
    finding->remedy =
        !is_short
            ? "Nothing needs to change. For longer outages, set connect.restart = yes."
            : pool_printf(&out->pool,
                          "To survive 4 minutes of either, set connection.attempts=%d, connection.backoff.ms=%d, "
                          "max.retries=%d and retry.backoff.ms=%d. For longer outages, set connect.restart = yes.",
                          ADVISED_ATTEMPTS, ADVISED_BACKOFF_MS, ADVISED_RETRIES, ADVISED_BACKOFF_MS);
    return true;
}
