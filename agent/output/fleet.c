#include "output/fleet.h"
#include "output/json.h"
#include "output/terminal.h"
#include "output/text.h"
#include "output/upgrade.h"

#include <kwarden/report_reader.h>

#include <stdio.h>
#include <sys/param.h>

static const char *const states[] = {[FLEET_CRITICAL] = "critical",
                                     [FLEET_SILENT] = "silent",
                                     [FLEET_UNKNOWN] = "unknown",
                                     [FLEET_NO_AGENT] = "no agent",
                                     [FLEET_WARNING] = "warning",
                                     [FLEET_MUTED] = "muted",
                                     [FLEET_OK] = "ok"};

/* A node that the cluster no longer knows has no part in an upgrade, and still has its row. */
static const char *version_of(const struct fleet_node *row, const struct upgrade *upgrade)
{
    const char *version = upgrade_version_of(upgrade, row->node_id);
    if (version || !row->member)
        return version;
    return row->member->installed_version.text[0] ? row->member->installed_version.text : NULL;
}

static json_t *json_of_row(const struct fleet_node *row, const char *version)
{
    const struct member_fact *member = row->member;
    cleanup(pool_done) struct pool pool = {0};
    json_t *worst = member && member->own_count > 0
                        ? json_pack("{s:o, s:o, s:o}", "id", json_of_text(member->finding), "subject",
                                    json_of_text(text_without_labels(&pool, member->subject)), "message",
                                    json_of_text(text_without_labels(&pool, member->message)))
                        : json_null();
    return json_pack("{s:I, s:o, s:s, s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "node_id",
                     (json_int_t)row->node_id, "host", json_of_text(member ? member->host : row->broker->host),
                     "status", states[row->state], "silent", row->is_silent, "registered", row->broker != NULL, "time",
                     json_of_time(member ? member->time : 0), "broker_running",
                     member ? json_boolean(member->broker_running) : json_null(), "broker_state",
                     json_of_text(member ? broker_state_name(broker_state_named(member->broker_state)) : NULL),
                     "outcome", json_of_text(member ? member->outcome : NULL), "finding_count",
                     json_of_number(member ? (int64_t)member->own_count : NOT_KNOWN), "worst", worst, "version",
                     json_of_text(version));
}

/* The cluster's word is newer than that of a silent daemon. */
static const char *describe_broker(const struct fleet_node *row)
{
    const struct member_fact *member = row->member;
    if (!member || (row->broker && (row->is_silent || !member->broker_state[0])))
        return "registered";
    if (!row->broker && member->is_broker &&
        (row->is_silent || broker_state_named(member->broker_state) == BROKER_SERVING))
        return "not registered";
    if (row->is_silent)
        return "-";
    if (member->broker_state[0])
        return member->broker_state;
    return member->broker_running ? "running" : "stopped";
}

static void describe_row(struct pool *pool, const struct fleet_node *row, const char *version, int64_t now,
                         const char **cells)
{
    const struct member_fact *member = row->member;
    cells[0] = pool_printf(pool, "%jd", (intmax_t)row->node_id);
    cells[1] = member ? member->host : row->broker->host;
    cells[2] = states[row->state];
    cells[3] = describe_broker(row);
    cells[4] = version ? version : "-";
    cells[5] = cells[6] = cells[7] = "-";
    if (!member)
        return;

    cells[5] = member->outcome;
    cells[6] = pool_printf(pool, "%s ago%s", text_duration(pool, (uint64_t)MAX(now - member->time, 0)),
                           row->is_silent ? ", silent" : "");
    if (member->own_count == 0)
        return;

    const char *more = member->own_count > 1 ? pool_printf(pool, " And %u more.", member->own_count - 1) : "";
    cells[7] = text_without_labels(
        pool, pool_printf(pool, "%s %s: %s%s", member->finding, member->subject, member->message, more));
}

static void print_text(const struct fleet *fleet, const struct cluster_facts *facts, const struct upgrade *upgrade,
                       const struct report *report)
{
    struct table table = {0};
    table_add(&table, "NODE", "HOST", "STATUS", "BROKER", "VERSION", "NEXT START", "REPORTED", "WORST FINDING");
    for (size_t i = 0; i < fleet->nodes.count; i++) {
        const char *row[8];
        const struct fleet_node *node = &fleet->nodes.items[i];
        describe_row(&table.pool, node, version_of(node, upgrade), report->time, row);
        table_add_cells(&table, row, ARRAY_SIZE(row));
    }

    cleanup(pool_done) struct pool pool = {0};
    text_print_status(
        pool_printf(&pool, "Cluster %s, %s", facts->cluster.id, text_count(&pool, fleet->nodes.count, "node")),
        report->status);
    putchar('\n');
    table_print(&table, "  ");
    if (facts->fleet.unreadable > 0)
        printf("\n  Skipped as unreadable: %s.\n", text_count(&pool, facts->fleet.unreadable, "record"));
    upgrade_print(upgrade);

    /* The table shows these two already. */
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->id != FINDING_FLEET_SILENT &&
            report->findings.items[i]->id != FINDING_FLEET_NO_AGENT)
            text_print_finding(report->findings.items[i]);
}

void fleet_print(const struct cluster_facts *facts, const struct fleet *fleet, const struct upgrade *upgrade,
                 const struct report *report, bool as_json)
{
    if (!as_json) {
        print_text(fleet, facts, upgrade, report);
        return;
    }

    json_t *document = json_of_report(report), *nodes = json_array();
    for (size_t i = 0; i < fleet->nodes.count; i++)
        json_array_append_new(nodes, json_of_row(&fleet->nodes.items[i], version_of(&fleet->nodes.items[i], upgrade)));
    json_object_set_new(document, "nodes", nodes);
    json_object_set_new(document, "unreadable_records", json_integer(facts->fleet.unreadable));
    json_object_set_new(document, "upgrade", json_of_upgrade(upgrade));
    json_print(document);
}
