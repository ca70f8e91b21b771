#include "output/fleet.h"
#include "output/json.h"
#include "output/json_reader.h"
#include "output/terminal.h"
#include "output/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Worst first. */
enum standing {
    STANDING_CRITICAL,
    STANDING_SILENT,
    STANDING_UNKNOWN,
    STANDING_NO_AGENT,
    STANDING_WARNING,
    STANDING_OK
};

static const struct {
    const char *name;
    enum status status;
} standings[] = {{"critical", STATUS_CRITICAL}, {"silent", STATUS_WARNING},  {"unknown", STATUS_WARNING},
                 {"no agent", STATUS_WARNING},  {"warning", STATUS_WARNING}, {"ok", STATUS_OK}};

struct row {
    int64_t node_id;
    enum standing standing;
    const struct member_fact *member; /* Or NULL. */
    const struct link_fact *broker;   /* Or NULL. */
};

struct rows {
    ARRAY(struct row) all;
};

/* Every agent reports the cluster's troubles, so only a node's own set it apart. */
static enum standing standing_of(const struct member_fact *member, int64_t now)
{
    if (member->own_severity == SEVERITY_CRITICAL)
        return STANDING_CRITICAL;
    if (member_is_silent(member, now))
        return STANDING_SILENT;
    if (text_equal(member->outcome, "unknown"))
        return STANDING_UNKNOWN;
    return member->own_severity == SEVERITY_WARNING ? STANDING_WARNING : STANDING_OK;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    return a->standing != b->standing ? COMPARE(a->standing, b->standing) : COMPARE(a->node_id, b->node_id);
}

static void list_rows(const struct cluster_facts *facts, int64_t now, struct rows *out)
{
    for (const struct member_fact *member = facts->members.items; member < facts->members.items + facts->members.count;
         member++)
        ARRAY_PUSH(out->all, (struct row){member->node_id, standing_of(member, now), member,
                                          cluster_find_broker(facts, member->node_id)});
    for (const struct link_fact *link = facts->links.items; link < facts->links.items + facts->links.count; link++)
        if (!cluster_find_member(facts, link->node_id))
            ARRAY_PUSH(out->all, (struct row){link->node_id, STANDING_NO_AGENT, NULL, link});
    array_sort(out->all.items, out->all.count, sizeof(struct row), compare_rows);
}

static json_t *json_of_row(const struct row *row, int64_t now)
{
    const struct member_fact *member = row->member;
    cleanup(pool_done) struct pool pool = {0};
    json_t *worst = member && member->own_count > 0
                        ? json_pack("{s:o, s:o, s:o}", "id", json_of_text(member->finding), "subject",
                                    json_of_text(text_without_labels(&pool, member->subject)), "message",
                                    json_of_text(text_without_labels(&pool, member->message)))
                        : json_null();
    return json_pack("{s:I, s:o, s:s, s:b, s:b, s:o, s:o, s:o, s:o, s:o}", "node_id", (json_int_t)row->node_id, "host",
                     json_of_text(member ? member->host : row->broker->host), "status", standings[row->standing].name,
                     "silent", member && member_is_silent(member, now), "registered", row->broker != NULL, "time",
                     json_of_time(member ? member->time : 0), "broker_running",
                     member ? json_boolean(member->broker_running) : json_null(), "outcome",
                     json_of_text(member ? member->outcome : NULL), "finding_count",
                     json_of_number(member ? (int64_t)member->own_count : NOT_KNOWN), "worst", worst);
}

static void describe_row(struct pool *pool, const struct row *row, int64_t now, const char **cells)
{
    const struct member_fact *member = row->member;
    cells[0] = pool_printf(pool, "%jd", (intmax_t)row->node_id);
    cells[1] = member ? member->host : row->broker->host;
    cells[2] = standings[row->standing].name;
    cells[3] = row->broker ? "registered" : member && member->broker_running ? "running" : "stopped";
    cells[4] = cells[5] = cells[6] = "-";
    if (!member)
        return;

    cells[4] = member->outcome;
    cells[5] = pool_printf(pool, "%s ago%s", text_duration(pool, (uint64_t)MAX(now - member->time, 0)),
                           member_is_silent(member, now) ? ", silent" : "");
    if (member->own_count == 0)
        return;

    const char *more = member->own_count > 1 ? pool_printf(pool, " And %u more.", member->own_count - 1) : "";
    cells[6] = text_without_labels(
        pool, pool_printf(pool, "%s %s: %s%s", member->finding, member->subject, member->message, more));
}

static void print_text(const struct rows *rows, const struct cluster_facts *facts, struct report *report)
{
    static const char *const titles[] = {"NODE", "HOST", "STATUS", "BROKER", "NEXT START", "REPORTED", "WORST FINDING"};
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) const char **cells = xcalloc(rows->all.count + 1, sizeof(titles));
    memcpy(cells, titles, sizeof(titles));
    for (size_t i = 0; i < rows->all.count; i++)
        describe_row(&pool, &rows->all.items[i], report->time, cells + (i + 1) * ARRAY_SIZE(titles));

    text_print_status(
        pool_printf(&pool, "Cluster %s, %s", facts->cluster.id, text_count(&pool, rows->all.count, "node")),
        report->status);
    putchar('\n');
    terminal_print_table("  ", cells, rows->all.count + 1, ARRAY_SIZE(titles));
    if (facts->fleet.unreadable > 0)
        printf("\n  Skipped as unreadable: %s.\n", text_count(&pool, facts->fleet.unreadable, "record"));

    /* The table shows these two already. */
    for (size_t i = report->findings.count; i-- > 0;)
        if (report->findings.items[i]->id == FINDING_FLEET_SILENT ||
            report->findings.items[i]->id == FINDING_FLEET_NO_AGENT)
            report_remove(report, i);
    text_print_findings(report);
}

enum status fleet_print(const struct cluster_facts *facts, struct report *report, bool as_json)
{
    struct rows rows = {0};
    list_rows(facts, report->time, &rows);
    for (size_t i = 0; i < rows.all.count; i++)
        if (rows.all.items[i].member && rows.all.items[i].standing != STANDING_SILENT)
            report->status = status_worse(report->status, standings[rows.all.items[i].standing].status);

    if (as_json) {
        json_t *document = json_of_report(report), *nodes = json_array();
        for (size_t i = 0; i < rows.all.count; i++)
            json_array_append_new(nodes, json_of_row(&rows.all.items[i], report->time));
        json_object_set_new(document, "nodes", nodes);
        json_object_set_new(document, "unreadable_records", json_integer(facts->fleet.unreadable));
        json_print(document);
    } else {
        print_text(&rows, facts, report);
    }
    free(rows.all.items);
    return report->status;
}
