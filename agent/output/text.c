#include "output/text.h"
#include "output/recovery.h"
#include "output/summary.h"
#include "output/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define UNKNOWN_CELL "-"

static const struct {
    const char *words;
    enum tint tint;
} verdicts[] = {
    [OUTCOME_STARTS] = {"SUCCEEDS", TINT_GOOD},
    [OUTCOME_DEGRADED] = {"is DEGRADED, with a log dir offline", TINT_BAD},
    [OUTCOME_UNKNOWN] = {"is UNKNOWN", TINT_WARNING},
    [OUTCOME_UNSAFE] = {"is UNSAFE", TINT_BAD},
    [OUTCOME_FAILS] = {"FAILS", TINT_BAD},
};

static const enum tint severity_tints[] = {
    [SEVERITY_INFO] = TINT_BOLD,
    [SEVERITY_WARNING] = TINT_WARNING,
    [SEVERITY_CRITICAL] = TINT_BAD,
};

static void print_verdict(const struct report *report)
{
    cleanup(pool_done) struct pool pool = {0};
    bool is_upgrade = report->running_version && report->installed_version &&
                      !text_equal(report->running_version, report->installed_version);
    const char *start =
        is_upgrade ? pool_printf(&pool, "the next start, with Kafka %s,", report->installed_version) : "the next start";
    if (report->outcome == OUTCOME_STARTS && report->coverage == COVERAGE_STORAGE) {
        printf(": the storage allows %s and the rest was ",
               text_printable(&pool, is_upgrade ? start : "the next start,"));
        terminal_print_tinted(TINT_WARNING, "NOT CHECKED");
    } else {
        printf(": %s ", text_printable(&pool, start));
        terminal_print_tinted(verdicts[report->outcome].tint, verdicts[report->outcome].words);
    }
    puts(report->outcome == OUTCOME_STARTS && report->coverage == COVERAGE_PARTIAL ? ", as far as it was checked" : "");
}

void text_print_unchecked(const struct report *report)
{
    cleanup(pool_done) struct pool pool = {0};
    if (report->unchecked && report->coverage == COVERAGE_STORAGE)
        terminal_print_paragraph("  ", pool_printf(&pool,
                                                   "Only the storage was checked, and not the JVM, TLS, logins, "
                                                   "plugins or most settings: %s.",
                                                   report->unchecked));
    else if (report->unchecked)
        terminal_print_paragraph("  ", pool_printf(&pool, "Not checked: %s.", report->unchecked));
}

void text_print_headline(const struct report *report)
{
    if (report->node_id == NOT_KNOWN)
        fputs("This node", stdout);
    else
        printf("Node %" PRId64, report->node_id);
    if (report->role)
        printf(", %s", report->role);
    if (report->kafka_version)
        printf(", Kafka %s", report->kafka_version);
    if (report->dirs.count > 0)
        printf(", %s", summary_of_state(report));
    print_verdict(report);
    if (report->broker_state == BROKER_NOT_KNOWN && report->broker_running && report->state_reason)
        terminal_print_paragraph("  ", report->state_reason);
    text_print_unchecked(report);
}

static const char *share(struct pool *pool, int64_t part, int64_t whole)
{
    return whole > 0 ? pool_printf(pool, "%d%%", (int)(100.0 * (double)MIN(part, whole) / (double)whole))
                     : UNKNOWN_CELL;
}

static void describe_dir(struct pool *pool, const struct report_dir *dir, const char **row)
{
    row[0] = dir->path;
    row[1] = dir->fs_type ? pool_printf(pool, "%s %s", dir->fs_type, dir->read_only ? "ro" : "rw") : UNKNOWN_CELL;
    row[2] = dir->total_bytes > 0 ? pool_printf(pool, "%-8s %s", text_bytes(pool, (uint64_t)dir->free_bytes),
                                                share(pool, dir->free_bytes, dir->total_bytes))
                                  : UNKNOWN_CELL;
    row[3] = share(pool, dir->free_inodes, dir->total_inodes);
    row[4] = dir->partitions == NOT_KNOWN ? UNKNOWN_CELL : pool_printf(pool, "%" PRId64, dir->partitions);
    row[5] = !dir->shutdown || text_equal(dir->shutdown, "none") ? UNKNOWN_CELL : dir->shutdown;
    if (dir->recovery_bytes > 0)
        row[5] = pool_printf(pool, "%s, %s to recover", row[5], text_bytes(pool, (uint64_t)dir->recovery_bytes));
    if (dir->recovery_bytes > 0 && dir->recovery_seconds > 0)
        row[5] = pool_printf(pool, "%s in about %s", row[5], text_duration(pool, (uint64_t)dir->recovery_seconds));
    if (dir->muted_until)
        row[5] = "muted";
    else if (!dir->is_configured)
        row[5] = pool_printf(pool, "%s, no longer in the config", row[5]);
}

static void print_dirs(const struct report *report)
{
    struct table table = {0};
    table_add(&table, "DIR", "FILESYSTEM", "FREE", "INODES FREE", "PARTITIONS", "LAST STOP");
    for (size_t i = 0; i < report->dirs.count; i++) {
        const char *row[6];
        describe_dir(&table.pool, &report->dirs.items[i], row);
        table_add_cells(&table, row, ARRAY_SIZE(row));
    }
    putchar('\n');
    table_print(&table, "  ");
}

void text_print_finding(const struct finding *finding)
{
    putchar('\n');
    terminal_print_tinted(severity_tints[finding->severity], severity_name(finding->severity));
    printf("  %s", catalogue_entry(finding->id)->id);
    terminal_print_line("  ", finding->subject);
    terminal_print_paragraph("  ", finding->message);
    if (finding->log)
        terminal_print_line("  Log: ", finding->log);
    for (size_t i = 0; i < finding->evidence.count; i++)
        terminal_print_line("    | ", finding->evidence.items[i]);
    if (finding->since) {
        cleanup(pool_done) struct pool pool = {0};
        printf("  Since: %s%s\n", text_time(&pool, finding->since),
               finding->is_held ? ". It is held open because it cannot be checked now, or keeps coming back." : "");
    }
    terminal_print_paragraph("  Fix: ", finding->remedy);
    if (finding->correction)
        terminal_print_line("  Line: ", finding->correction);
    if (finding->command)
        terminal_print_line("  Run: ", finding->command);
}

void text_print_findings(const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        text_print_finding(report->findings.items[i]);
}

enum tint text_tint_of(enum status status)
{
    return status == STATUS_OK ? TINT_GOOD : status == STATUS_CRITICAL ? TINT_BAD : TINT_WARNING;
}

void text_print_status(const char *lead, enum status status)
{
    cleanup(pool_done) struct pool pool = {0};
    printf("%s: ", text_printable(&pool, lead));
    terminal_print_tinted(text_tint_of(status), status_name(status));
    putchar('\n');
}

void text_print_report(const struct report *report)
{
    if (report->outcome == OUTCOME_NONE)
        text_print_status("Connect", report->status);
    else
        text_print_headline(report);
    if (report->dirs.count > 0)
        print_dirs(report);
    recovery_print(report);
    text_print_findings(report);
}

void text_print_catalogue(const struct catalogue_entry *const *entries, size_t count)
{
    struct table table = {0};
    for (size_t i = 0; i < count; i++)
        table_add(&table, entries[i]->id, entries[i]->summary);
    table_print(&table, "");
}

void text_print_catalogue_entry(const struct catalogue_entry *entry)
{
    terminal_print_tinted(TINT_BOLD, entry->id);
    printf(": %s\n\n", entry->summary);
    terminal_print_paragraph("  ", entry->meaning);
    putchar('\n');
    terminal_print_paragraph("  Fix: ", entry->action);
    if (*entry->avoid)
        terminal_print_paragraph("  Beware: ", entry->avoid);
    for (size_t i = 0; i < ARRAY_SIZE(entry->kafka_errors) && entry->kafka_errors[i]; i++)
        terminal_print_line(i == 0 ? "  Kafka says: " : "              ", entry->kafka_errors[i]);
}

void text_print_answer(const struct report *report, const char *answer)
{
    if (report->node_id == NOT_KNOWN)
        fputs("This node ", stdout);
    else
        printf("Node %jd ", (intmax_t)report->node_id);
    terminal_print_tinted(text_tint_of(report->status), answer);
    putchar('\n');
    text_print_unchecked(report);
    text_print_findings(report);
}
