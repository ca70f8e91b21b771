/* Whether the service manager lets the broker stop cleanly. */
#include "node/rules/judge.h"

#include <sys/param.h>

/* Estimates: handing the leaderships over, and about five syncs for each partition on a disk that spins. */
#define HANDOVER_MS 30000
#define CLOSING_MS_PER_PARTITION 50
#define LEAST_ADVISED_S 300

/* Kafka closes its dirs side by side. */
static uint64_t most_partitions(struct judge *judge)
{
    uint64_t most = 0;
    FOR_EACH_DIR (view, judge)
        most = MAX(most, view->facts->totals.partitions);
    return most;
}

static const char *advise_timeout(const struct judge *judge, uint64_t needed_ms)
{
    const struct stop_fact *stop = &judge->input->stop;
    uint64_t seconds = roundup(MAX(2 * MAX(needed_ms, stop->timeout_ms) / 1000, LEAST_ADVISED_S), 60);
    return words(judge, "Set TimeoutStopSec=%ju under [Service], with systemctl edit %s. That needs no restart.",
                 (uintmax_t)seconds, shell(judge, stop->unit));
}

void rule_stop(struct judge *judge)
{
    const struct stop_fact *stop = &judge->input->stop;
    uint64_t partitions = most_partitions(judge), needed_ms = HANDOVER_MS + CLOSING_MS_PER_PARTITION * partitions;
    enum killer killer = report_has(judge->report, FINDING_SHUTDOWN_UNCLEAN) ? stop->killer : KILLER_NONE;

    if (killer == KILLER_MEMORY)
        report_add(judge->report, FINDING_UNIT_KILLED, OUTCOME_NONE, stop->unit,
                   "The last shutdown was not clean because the broker was killed for lack of memory.")
            ->remedy = "Lower the heap, or raise the unit's MemoryMax= or the host's memory.";
    if (killer == KILLER_TIMEOUT && stop->timeout_ms > 0)
        report_add(judge->report, FINDING_UNIT_KILLED, OUTCOME_NONE, stop->unit,
                   "The last shutdown was not clean because it timed out, and systemd killed the broker with SIGKILL.")
            ->remedy = advise_timeout(judge, needed_ms);
    else if (stop->timeout_ms > 0 && stop->timeout_ms < needed_ms && judge->node->broker)
        report_add(judge->report, FINDING_UNIT_STOP_TIMEOUT, OUTCOME_NONE, stop->unit,
                   "systemd kills the broker if it has not stopped after %s. With %s in one dir, a clean shutdown can "
                   "take %s.",
                   text_duration(judge->pool, stop->timeout_ms / 1000),
                   text_count(judge->pool, partitions, "partition"), text_duration(judge->pool, needed_ms / 1000))
            ->remedy = advise_timeout(judge, needed_ms);
}
