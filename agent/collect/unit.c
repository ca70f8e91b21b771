#include "collect/unit.h"

#include <kwarden/clock.h>

/* systemd knows how a stop went only some time after the broker has let go of its locks. */
#define SETTLE_S 60

const struct unit *collected_unit(const struct collection *collection)
{
    const struct unit_facts *facts = source_of(collection, COLLECT_UNIT)->facts;
    return facts->unit.name[0] ? &facts->unit : collection->options->unit;
}

static uint64_t period_ms(const struct source *source)
{
    const struct collection *collection = source->collection;
    if (!collection->target.has_unit)
        return 0;

    bool is_settling = collection->broker_changed_s && clock_uptime_s() < collection->broker_changed_s + SETTLE_S;
    return is_settling ? EVERY_ROUND : every_scan_interval(source);
}

static void probe(const void *input, struct fact_sink *sink)
{
    unit_probe(((const struct collection *)input)->options->unit_name, sink);
}

/* While systemd cannot be asked, the unit is taken to be as it was. */
static void take(struct source *source)
{
    struct collection *collection = source->collection;
    struct unit_facts *facts = source->facts, *fresh = source->fresh;
    collect_request(collection, COLLECT_LAST_STOP);
    facts->job = fresh->job;
    if (job_problem(&fresh->job))
        return;

    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): both were zeroed whole, and copied as bytes. */
    if (memcmp(&collected_unit(collection)->launch, &fresh->unit.launch, sizeof(fresh->unit.launch)) != 0)
        collection->unit_has_changed = true;
    source_adopt(source);
}

const struct collector unit_collector = {
    .name = "unit",
    .reads = "the broker's unit",
    .table = &unit_table,
    .period_ms = period_ms,
    .probe = probe,
    .take = take,
};
