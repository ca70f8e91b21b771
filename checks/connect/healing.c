#include <kwarden/healing.h>

#include "format/java.h"

#include <kwarden/json_bytes.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/param.h>

#define MINUTE_MS 60000
#define TRIES_FOR_AN_UNKNOWN_CAUSE 3

/* A record that crashes the database makes it go and come back after every restart. */
#define MOST_PAUSES_CUT_SHORT 5

#define MAX_PATIENTS 20000
#define LATEST_MS (INT64_C(1) << 53)

/* Where it is, or belongs. */
static size_t place_of(const struct ledger *ledger, const char *connector, int32_t task)
{
    size_t low = 0, high = ledger->patients.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(ledger->patients.items[middle].connector, connector);
        if (order < 0 || (order == 0 && ledger->patients.items[middle].task < task))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct patient *find(const struct ledger *ledger, const char *connector, int32_t task)
{
    size_t at = place_of(ledger, connector, task);
    struct patient *patient = at < ledger->patients.count ? &ledger->patients.items[at] : NULL;
    return patient && patient->task == task && text_equal(patient->connector, connector) ? patient : NULL;
}

static struct patient *admit(struct ledger *ledger, const char *connector, int32_t task, int64_t now_ms)
{
    size_t at = place_of(ledger, connector, task);
    ARRAY_PUSH(ledger->patients, (struct patient){0});
    struct patient *patient = &ledger->patients.items[at];
    memmove(patient + 1, patient, (ledger->patients.count - 1 - at) * sizeof(*patient));
    *patient =
        (struct patient){xstrdup(connector), task, .failed_ms = now_ms, .waits_since_ms = now_ms, .due_ms = now_ms};
    return patient;
}

static bool matches(const char *patterns, const char *name)
{
    for (struct span rest = span_of(patterns), item; java_next_item(&rest, &item);) {
        cleanup(free_pointer) char *pattern = xstrndup(item.data, item.size);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
    }
    return false;
}

/* PROSPECT_DUE if only time and the database stand in the way. */
static enum prospect eligibility(const struct healing_policy *policy, const char *connector,
                                 const struct trouble_fact *trouble)
{
    if (policy->mode == HEAL_NOTHING || trouble->state != WORK_FAILED)
        return PROSPECT_OFF;
    if ((policy->include && !matches(policy->include, connector)) ||
        (policy->exclude && matches(policy->exclude, connector)))
        return PROSPECT_EXCLUDED;
    if (trouble->cause.kind == CAUSE_PERMANENT)
        return PROSPECT_PERMANENT;
    if (trouble->cause.kind == CAUSE_UNKNOWN && policy->mode != HEAL_ALL)
        return PROSPECT_UNKNOWN_CAUSE;
    return policy->on_any_worker || trouble->is_on_own_worker ? PROSPECT_DUE : PROSPECT_OTHER_WORKER;
}

static void observe(struct ledger *ledger, const struct healing_policy *policy, const char *connector,
                    const struct trouble_fact *trouble, int64_t now_ms)
{
    struct patient *patient = find(ledger, connector, trouble->task);
    if (!patient && (eligibility(policy, connector, trouble) != PROSPECT_DUE || ledger->patients.count == MAX_PATIENTS))
        return;
    if (!patient)
        patient = admit(ledger, connector, trouble->task, now_ms);

    patient->failed_ms = now_ms;
    if (trouble->database == DATABASE_UP && patient->database == DATABASE_DOWN && now_ms < patient->due_ms &&
        patient->pauses_cut_short < MOST_PAUSES_CUT_SHORT) {
        patient->pauses_cut_short++;
        patient->due_ms = now_ms;
    }
    if (trouble->database != DATABASE_NOT_ASKED || !trouble->cause.awaits_database)
        patient->database = trouble->database;
}

void ledger_observe(struct ledger *ledger, const struct healing_policy *policy, const struct connect_facts *facts,
                    int64_t now_ms)
{
    for (size_t i = 0; i < facts->troubles.count; i++) {
        const struct trouble_fact *trouble = &facts->troubles.items[i];
        if (trouble->state == WORK_FAILED)
            observe(ledger, policy, facts->connectors.items[trouble->connector].name, trouble, now_ms);
    }

    /* The date may have been set back. */
    size_t kept = 0;
    for (size_t i = 0; i < ledger->patients.count; i++) {
        struct patient patient = ledger->patients.items[i];
        patient.due_ms = MIN(patient.due_ms, now_ms + (int64_t)policy->backoff_max_ms);
        patient.waits_since_ms = MIN(patient.waits_since_ms, now_ms);
        patient.failed_ms = MIN(patient.failed_ms, now_ms);
        if (patient.failed_ms < now_ms && patient.database == DATABASE_UP)
            patient.database = DATABASE_NOT_ASKED;
        if (now_ms - patient.failed_ms < (int64_t)policy->stable_ms) {
            ledger->patients.items[kept++] = patient;
        } else {
            ledger->has_changed |= patient.restarts > 0;
            free(patient.connector);
        }
    }
    ledger->patients.count = kept;
    for (size_t i = ledger->restarts_ms.count; i-- > 0;)
        if (llabs(now_ms - ledger->restarts_ms.items[i]) >= MINUTE_MS)
            ledger->restarts_ms.items[i] = ledger->restarts_ms.items[--ledger->restarts_ms.count];
}

enum prospect ledger_prospect(const struct ledger *ledger, const struct healing_policy *policy,
                              const struct connector_fact *connector, const struct trouble_fact *trouble,
                              int64_t now_ms)
{
    enum prospect prospect = eligibility(policy, connector->name, trouble);
    const struct patient *patient = prospect == PROSPECT_DUE ? find(ledger, connector->name, trouble->task) : NULL;
    if (prospect != PROSPECT_OFF && (connector->state == WORK_PAUSED || connector->state == WORK_STOPPED))
        return PROSPECT_PAUSED;
    if (prospect != PROSPECT_DUE)
        return prospect;
    if (!patient || connector->name_is_cut)
        return PROSPECT_EXCLUDED;
    if (trouble->cause.kind == CAUSE_UNKNOWN && patient->tries >= TRIES_FOR_AN_UNKNOWN_CAUSE)
        return PROSPECT_GIVEN_UP;

    /* The worker may reach a database that this agent does not. */
    if (patient->database == DATABASE_DOWN && now_ms - patient->waits_since_ms < (int64_t)policy->backoff_max_ms)
        return PROSPECT_AWAITS_DATABASE;
    return now_ms < patient->due_ms ? PROSPECT_BACKS_OFF : PROSPECT_DUE;
}

const struct trouble_fact *ledger_next(const struct ledger *ledger, const struct healing_policy *policy,
                                       const struct connect_facts *facts, int64_t now_ms)
{
    const struct trouble_fact *next = NULL;
    int64_t earliest_ms = INT64_MAX;
    for (size_t i = 0; ledger->restarts_ms.count < policy->per_minute && i < facts->troubles.count; i++) {
        const struct trouble_fact *trouble = &facts->troubles.items[i];
        const struct connector_fact *connector = &facts->connectors.items[trouble->connector];
        if (ledger_prospect(ledger, policy, connector, trouble, now_ms) != PROSPECT_DUE)
            continue;

        int64_t due_ms = find(ledger, connector->name, trouble->task)->due_ms;
        next = due_ms < earliest_ms ? trouble : next;
        earliest_ms = MIN(earliest_ms, due_ms);
    }
    return next;
}

uint32_t ledger_book(struct ledger *ledger, const struct healing_policy *policy, const char *connector,
                     const struct trouble_fact *trouble, int64_t now_ms, uint32_t chance)
{
    struct patient *patient = find(ledger, connector, trouble->task);
    uint64_t pause_ms = MIN(policy->backoff_ms << MIN(patient->restarts, 20), policy->backoff_max_ms);
    patient->due_ms = now_ms + (int64_t)(pause_ms - chance % (pause_ms / 4 + 1));
    patient->waits_since_ms = now_ms;

    /* The next failure may be a new outage. */
    if (patient->database == DATABASE_UP)
        patient->database = DATABASE_NOT_ASKED;
    ARRAY_PUSH(ledger->restarts_ms, now_ms);
    ledger->has_changed = true;
    patient->tries += trouble->cause.kind == CAUSE_UNKNOWN;
    return ++patient->restarts;
}

void ledger_cancel(struct ledger *ledger, const char *connector, const struct trouble_fact *trouble, int64_t retry_ms)
{
    struct patient *patient = find(ledger, connector, trouble->task);
    if (patient && patient->restarts > 0) {
        patient->restarts--;
        patient->tries -= trouble->cause.kind == CAUSE_UNKNOWN && patient->tries > 0;
        patient->due_ms = retry_ms;
        ledger->has_changed = true;
    }
}

/* MySQL locks out a host that keeps connecting without logging in, so one that is up is not asked again and again. */
bool ledger_wants_database(const struct ledger *ledger, const struct healing_policy *policy, const char *connector,
                           const struct trouble_fact *trouble, int64_t now_ms)
{
    const struct patient *patient = find(ledger, connector, trouble->task);
    return eligibility(policy, connector, trouble) == PROSPECT_DUE &&
           (!patient || patient->database != DATABASE_UP || now_ms >= patient->due_ms);
}

json_t *ledger_to_json(const struct ledger *ledger)
{
    json_t *tasks = json_array(), *recent = json_array();
    for (size_t i = 0; i < ledger->patients.count; i++) {
        const struct patient *patient = &ledger->patients.items[i];
        if (patient->restarts > 0)
            json_array_append_new(tasks, json_pack("{s:o, s:i, s:I, s:I, s:I, s:I}", "connector",
                                                   json_of_bytes(patient->connector), "task", patient->task, "restarts",
                                                   (json_int_t)patient->restarts, "tries", (json_int_t)patient->tries,
                                                   "restarted_ms", (json_int_t)patient->waits_since_ms, "due_ms",
                                                   (json_int_t)patient->due_ms));
    }
    for (size_t i = 0; i < ledger->restarts_ms.count; i++)
        json_array_append_new(recent, json_integer(ledger->restarts_ms.items[i]));
    return json_pack("{s:o, s:o}", "tasks", tasks, "recent_ms", recent);
}

static int64_t bounded(const json_t *number, int64_t least, int64_t most)
{
    return MAX(least, MIN(most, json_integer_value(number)));
}

void ledger_from_json(const json_t *document, int64_t now_ms, struct ledger *out)
{
    const json_t *tasks = json_object_get(document, "tasks"), *recent = json_object_get(document, "recent_ms");
    for (size_t i = 0; i < json_array_size(tasks) && out->patients.count < MAX_PATIENTS; i++) {
        const json_t *entry = json_array_get(tasks, i), *tries = json_object_get(entry, "tries");
        char name[CONNECTOR_NAME_SIZE];
        int32_t task = (int32_t)bounded(json_object_get(entry, "task"), THE_CONNECTOR, INT32_MAX);
        if (!json_get_bytes(entry, "connector", name, sizeof(name)) || find(out, name, task))
            continue;

        struct patient *patient = admit(out, name, task, now_ms);
        patient->restarts = (uint32_t)bounded(json_object_get(entry, "restarts"), 0, INT32_MAX);
        patient->tries = tries ? (uint32_t)bounded(tries, 0, patient->restarts) : patient->restarts;
        patient->waits_since_ms = bounded(json_object_get(entry, "restarted_ms"), 0, LATEST_MS);
        patient->due_ms = bounded(json_object_get(entry, "due_ms"), 0, LATEST_MS);
    }
    for (size_t i = 0; i < json_array_size(recent) && i < MAX_PATIENTS; i++)
        ARRAY_PUSH(out->restarts_ms, bounded(json_array_get(recent, i), 0, LATEST_MS));
}

void ledger_done(struct ledger *ledger)
{
    for (size_t i = 0; i < ledger->patients.count; i++)
        free(ledger->patients.items[i].connector);
    free(ledger->patients.items);
    free(ledger->restarts_ms.items);
    *ledger = (struct ledger){0};
}
