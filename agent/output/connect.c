#include "output/connect.h"
#include "output/json.h"
#include "output/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* For each connector, or NOT_KNOWN. A sink that has never committed counts from offset 0. */
static int64_t *sum_lags(const struct connect_facts *facts)
{
    int64_t *lags = xcalloc(facts->connectors.count + 1, sizeof(*lags));
    for (size_t i = 0; i < facts->connectors.count; i++)
        lags[i] = NOT_KNOWN;
    for (size_t i = 0; i < facts->lags.count; i++) {
        const struct lag_fact *lag = &facts->lags.items[i];
        if (__builtin_add_overflow(MAX(lags[lag->connector], 0), lag->end - MAX(lag->committed, 0),
                                   &lags[lag->connector]))
            lags[lag->connector] = INT64_MAX;
    }
    return lags;
}

static json_t *json_of_trouble(const struct trouble_fact *trouble)
{
    const struct cause *cause = &trouble->cause;
    bool has_failed = trouble->state == WORK_FAILED;
    return json_pack("{s:o, s:s, s:o, s:o, s:o, s:o}", "task", json_of_number(trouble->task), "state",
                     work_state_name(trouble->state), "worker", json_of_text(trouble->worker), "kind",
                     json_of_text(has_failed ? cause_kind_name(cause->kind) : NULL), "signature",
                     json_of_text(has_failed ? cause->name : NULL), "cause",
                     json_of_text(has_failed ? cause->line : NULL));
}

static json_t *json_of_connectors(const struct connect_facts *facts, const int64_t *lags)
{
    json_t *connectors = json_array();
    for (size_t i = 0; i < facts->connectors.count; i++) {
        const struct connector_fact *connector = &facts->connectors.items[i];
        json_array_append_new(
            connectors, json_pack("{s:o, s:s, s:I, s:I, s:o, s:[]}", "name", json_of_text(connector->name), "state",
                                  work_state_name(connector->state), "tasks", (json_int_t)connector->tasks, "running",
                                  (json_int_t)connector->running, "lag", json_of_number(lags[i]), "troubles"));
    }
    for (size_t i = 0; i < facts->troubles.count; i++)
        json_array_append_new(
            json_object_get(json_array_get(connectors, facts->troubles.items[i].connector), "troubles"),
            json_of_trouble(&facts->troubles.items[i]));
    return connectors;
}

static int compare_rows(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void print_table(const struct connect_facts *facts, const int64_t *lags)
{
    static const char *const titles[] = {"CONNECTOR", "STATE", "TASKS RUNNING", "LAG"};
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) const char **cells = xcalloc(facts->connectors.count + 1, sizeof(titles));
    memcpy(cells, titles, sizeof(titles));
    for (size_t i = 0; i < facts->connectors.count; i++) {
        const struct connector_fact *connector = &facts->connectors.items[i];
        const char **row = cells + (i + 1) * ARRAY_SIZE(titles);
        row[0] = connector->name;
        row[1] = work_state_name(connector->state);
        row[2] = pool_printf(&pool, "%u of %u", connector->running, connector->tasks);
        row[3] = lags[i] == NOT_KNOWN ? "-" : pool_printf(&pool, "%jd", (intmax_t)lags[i]);
    }
    array_sort(cells + ARRAY_SIZE(titles), facts->connectors.count, sizeof(titles), compare_rows);
    putchar('\n');
    terminal_print_table("  ", cells, facts->connectors.count + 1, ARRAY_SIZE(titles));
}

void connect_print(const struct connect_facts *facts, const struct report *report, bool as_json)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) int64_t *lags = sum_lags(facts);
    bool is_known = connect_facts_are_known(facts);
    if (as_json) {
        json_t *document = json_of_report(report);
        json_object_set_new(document, "connectors", is_known ? json_of_connectors(facts, lags) : json_null());
        json_print(document);
        return;
    }

    text_print_status(is_known
                          ? pool_printf(&pool, "Connect, %s", text_count(&pool, facts->connectors.count, "connector"))
                          : "Connect was not reached",
                      report->status);
    if (is_known && facts->connectors.count > 0)
        print_table(facts, lags);
    text_print_findings(report);
}
