/* Descriptors and memory mappings, against the segments that were counted. */
#include "node/rules/judge.h"

#include <inttypes.h>

/* The standard streams, the jars, the selectors and the listeners of a broker that has no client yet. */
#define LEAST_OTHER_DESCRIPTORS 32

/* Rough allowances, for warnings only: connections, and the JVM's libraries, heap regions and thread stacks. */
#define USUAL_OTHER_DESCRIPTORS 1000
#define USUAL_OTHER_MAPPINGS 2000
#define WARNING_SHARE 0.8

#define MAPPINGS_PER_SEGMENT 2
#define ADVISED_LEAST 131072

struct demand {
    uint64_t segments, open_files, open_logs;
};

static struct demand count_demand(struct judge *judge)
{
    struct demand demand = {0};
    FOR_EACH_DIR (view, judge) {
        const struct totals_fact *totals = &view->facts->totals;
        if (view->is_alias || view->not_opened)
            continue;

        demand.segments += totals->segments + totals->metadata_segments;
        demand.open_files += totals->segments + totals->metadata_segments + totals->txn_indexes;
        demand.open_logs += totals->open_logs;
    }
    return demand;
}

/* A power of two with room to double. */
static uint64_t advised_limit(uint64_t needed)
{
    uint64_t limit = ADVISED_LEAST;
    while (limit < 2 * needed)
        limit *= 2;
    return limit;
}

static void rule_open_files(struct judge *judge, const struct demand *demand)
{
    uint64_t limit = judge->running ? judge->running->holder_open_files : judge->input->open_files_limit;
    uint64_t usual = demand->open_files + USUAL_OTHER_DESCRIPTORS;
    if (limit == 0 || (double)usual <= WARNING_SHARE * (double)limit)
        return;

    bool certain = demand->open_files + LEAST_OTHER_DESCRIPTORS > limit && !judge->input->may_raise_limit;
    struct finding *finding =
        report_add(judge->report, FINDING_LIMIT_OPEN_FILES, certain ? OUTCOME_FAILS : OUTCOME_STARTS, "RLIMIT_NOFILE",
                   "The broker may open %" PRIu64 " files. Its segments alone keep %" PRIu64
                   " open, and its jars and connections need more.",
                   limit, demand->open_files);
    finding->kafka_says = "Too many open files";
    finding->remedy =
        words(judge, "Set LimitNOFILE=%" PRIu64 " in the broker's unit, with systemctl edit.", advised_limit(usual));
}

static void rule_mappings(struct judge *judge, const struct demand *demand)
{
    const struct host_fact *host = &judge->snapshot->host.limits;
    uint64_t floor = MAPPINGS_PER_SEGMENT * demand->open_logs, ceiling = MAPPINGS_PER_SEGMENT * demand->segments;
    if (!reading_is_known(host->reading) || ceiling + USUAL_OTHER_MAPPINGS <= host->max_map_count)
        return;

    struct finding *finding =
        report_add(judge->report, FINDING_LIMIT_MEMORY_MAPS,
                   floor > host->max_map_count ? OUTCOME_FAILS : OUTCOME_STARTS, "vm.max_map_count",
                   "A process may have %" PRIu64 " memory mappings. The indexes need %" PRIu64
                   " at startup, and up to %" PRIu64 " as older segments are read.",
                   host->max_map_count, floor, ceiling);
    finding->kafka_says = "Map failed";
    finding->command =
        words(judge, "sysctl -w vm.max_map_count=%" PRIu64, advised_limit(ceiling + USUAL_OTHER_MAPPINGS));
}

void rule_limits(struct judge *judge)
{
    struct demand demand = count_demand(judge);
    if (judge->node->dir_count == 0)
        return;

    rule_open_files(judge, &demand);
    rule_mappings(judge, &demand);
}
