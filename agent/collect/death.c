#include "collect/death.h"
#include "collect/broker_log.h"

/* The journal and systemd may tell of a death a moment after the broker's locks do. */
#define LOOKS_IN_A_ROW 3

/* Without a unit, a start that dies before it takes a lock changes nothing but the log. */
#define ROUNDS_BETWEEN_LOOKS 6

struct death_watch {
    unsigned looks;   /* Since the broker's state has changed. */
    bool was_checked; /* When it was last stopped, the report had a finding of its own for the cause. */
};

struct death_input collected_death(const struct collection *collection, const struct report *check, struct pool *pool)
{
    const struct death_facts *facts = source_of(collection, COLLECT_DEATH)->facts;
    struct death_input input = {&facts->death, check, .subject = collection->target.config.path};
    if (collection->target.has_unit)
        input.subject = pool_printf(pool, "%s" UNIT_SUFFIX, collection->options->unit->name);
    else if (!input.subject)
        input.subject = facts->death.origin;
    return input;
}

/* A broker in a crash loop may serve for a moment in each turn. */
static bool is_over(const struct report *report)
{
    return report->broker_state == BROKER_SERVING && !report_has(report, FINDING_BROKER_CRASH_LOOP);
}

static bool keeps_dying(const struct report *report)
{
    return report->broker_state == BROKER_STOPPED || report_has(report, FINDING_BROKER_CRASH_LOOP);
}

void death_follow_report(struct collection *collection, bool state_has_changed)
{
    struct source *source = &collection->sources[COLLECTOR_NUMBER_DEATH];
    struct death_watch *watch = source->state;
    enum broker_state state = collection->report->broker_state;
    if (!collection_has_node(collection))
        return;

    if (is_over(collection->report)) {
        job_cancel(&source->job);
        if (collect_has_answered(collection, COLLECT_DEATH))
            facts_clear(&death_table, source->facts);
        *watch = (struct death_watch){0};
    } else if (state_has_changed &&
               (state == BROKER_STOPPED || state == BROKER_STARTING || state == BROKER_RECOVERING)) {
        watch->looks = 0;
        collect_request(collection, COLLECT_DEATH);
    }
}

static uint64_t period_ms(const struct source *source)
{
    const struct death_watch *watch = source->state;
    if (!source->collection->report || !keeps_dying(source->collection->report))
        return 0;
    return watch->looks < LOOKS_IN_A_ROW ? EVERY_ROUND : ROUNDS_BETWEEN_LOOKS * settings_of(source)->interval_ms;
}

static void probe(const void *collection, struct fact_sink *sink)
{
    struct broker_log_job job = collected_log_job(collection, DEATH_LOG_BYTES);
    probe_death(&job, sink);
}

/* Once the next run has begun, systemd has forgotten the last, and the log may be new. What was known then stands. */
static void take(struct source *source)
{
    const struct death_facts *known = source->facts;
    const struct death_fact *fresh = &((const struct death_facts *)source->fresh)->death;
    ((struct death_watch *)source->state)->looks++;

    bool tells_of_end = !fresh->log.is_past && (fresh->run.is_known || fresh->log.end >= LOG_END_STOPPED);
    if (known->job.state != JOB_DONE || !fresh->is_running || tells_of_end)
        source_adopt(source);
}

static bool judge(const struct source *source, struct report *report)
{
    struct death_watch *watch = source->state;
    if (!source->collection->is_watching || job_has_failed(source->facts) || is_over(report))
        return true;

    /* Some faults show only while the broker is stopped. Their finding must not take turns with this one. */
    struct death_input input = collected_death(source->collection, report, &report->pool);
    if (report->broker_state == BROKER_STOPPED || !watch->was_checked)
        watch->was_checked = death_note(&input, report);
    return true;
}

const struct collector death_collector = {
    .name = "death",
    .reads = "the broker's log",
    .table = &death_table,
    .state_size = sizeof(struct death_watch),
    .period_ms = period_ms,
    .probe = probe,
    .take = take,
    .judge = judge,
};
