#include "collect/last_stop.h"
#include "collect/unit.h"
#include "state/last_stop.h"

struct last_stop_facts {
    struct job_result job;
    enum killer killer;
};

enum { FACT_KILLER = FIRST_OWN_FACT };

static const struct fact_row rows[] = {{FACT_ONE(FACT_KILLER, last_stop_facts, killer)}};
static const struct fact_table table = {FACT_TABLE(last_stop_facts, rows)};

enum killer collected_killer(const struct collection *collection)
{
    const struct last_stop_facts *noted = source_of(collection, COLLECT_LAST_STOP)->facts;
    enum killer killer = collected_unit(collection)->stop.killer;
    return killer != KILLER_NONE ? killer : noted->killer;
}

static bool prepare(struct source *source)
{
    return source->collection->target.has_unit;
}

static void probe(const void *input, struct fact_sink *sink)
{
    enum killer killer = last_stop_read(((const struct collection *)input)->target.state_dir);
    FACT_SEND(sink, FACT_KILLER, &killer);
}

const struct collector last_stop_collector = {
    .name = "last_stop",
    .subject = state_dir_of,
    .table = &table,
    .in_check = true,
    .period_ms = every_scan_interval,
    .prepare = prepare,
    .probe = probe,
    .adjust_failure = fail_as_state_dir,
};
