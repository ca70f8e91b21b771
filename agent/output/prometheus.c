#include "output/prometheus.h"

#include <config.h>

#include <inttypes.h>

/* Every sample has the node's id, which keeps a broker and a controller on one host apart. */
struct page {
    struct buffer *text;
    const struct report *report;
    const char *metric;
    struct pool pool;
};

static const char *label(struct page *page, const char *name, const char *value)
{
    struct buffer text = {0};
    buffer_printf(&text, ",%s=\"", name);
    for (const char *c = text_printable(&page->pool, value ? value : ""); *c; c++) {
        if (*c == '"' || *c == '\\')
            buffer_append_char(&text, '\\');
        buffer_append_char(&text, *c);
    }
    buffer_append_char(&text, '"');
    return pool_adopt(&page->pool, buffer_take(&text));
}

static void begin(struct page *page, const char *metric, const char *help)
{
    page->metric = metric;
    buffer_printf(page->text, "# HELP kwarden_%s %s\n# TYPE kwarden_%s gauge\n", metric, help, metric);
}

static void sample(struct page *page, const char *labels, double value)
{
    buffer_printf(page->text, "kwarden_%s{node_id=\"", page->metric);
    if (page->report->node_id != NOT_KNOWN)
        buffer_printf(page->text, "%" PRId64, page->report->node_id);
    buffer_printf(page->text, "\"%s} %.15g\n", labels, value);
}

static void format_node(struct page *page)
{
    const struct report *report = page->report;
    begin(page, "heartbeat_timestamp_seconds", "When the daemon made this report.");
    sample(page, "", (double)report->time);

    begin(page, "info", "Always 1.");
    sample(page,
           pool_printf(&page->pool, "%s%s%s", label(page, "cluster_id", report->cluster_id),
                       label(page, "kafka_version", report->kafka_version), label(page, "version", PACKAGE_VERSION)),
           1);

    begin(page, "status", "0 ok, 1 warning, 2 critical, 3 unknown.");
    sample(page, "", report->status);

    begin(page, "broker_running", "1 if the broker holds the lock of a log dir.");
    sample(page, "", report->broker_running);

    begin(page, "outcome", "1 for what the next start would do.");
    for (enum outcome outcome = OUTCOME_STARTS; outcome <= OUTCOME_FAILS; outcome++)
        sample(page, label(page, "outcome", outcome_name(outcome)), report->outcome == outcome);
}

static const char *labels_of(struct page *page, const struct finding *finding)
{
    return pool_printf(&page->pool, "%s%s%s", label(page, "id", catalogue_entry(finding->id)->id),
                       label(page, "severity", severity_name(finding->severity)),
                       label(page, "subject", finding->subject));
}

/* Two samples with the same labels would make the collector refuse the file. */
static bool is_repeated(const char *const *labels, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (text_equal(labels[i], labels[index]))
            return true;
    return false;
}

static void format_findings(struct page *page)
{
    const struct report *report = page->report;
    cleanup(free_pointer) const char **labels = xcalloc(report->findings.count, sizeof(*labels));
    size_t counts[SEVERITY_CRITICAL + 1] = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        labels[i] = labels_of(page, report->findings.items[i]);
        counts[report->findings.items[i]->severity]++;
    }

    begin(page, "findings", "How many findings stand.");
    for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++)
        sample(page, label(page, "severity", severity_name(severity)), (double)counts[severity]);

    begin(page, "finding_since_timestamp_seconds", "One for each finding that stands: when it was raised.");
    for (size_t i = 0; i < report->findings.count; i++)
        if (!is_repeated(labels, i))
            sample(page, labels[i], (double)report->findings.items[i]->since);
}

#define FIELD(name) offsetof(struct report_dir, name)

static const struct {
    const char *metric, *help;
    size_t field;
    double divisor;
} dir_metrics[] = {
    {"dir_free_bytes", "Space that the broker's user may still use.", FIELD(free_bytes), 1},
    {"dir_size_bytes", "Space, free or used.", FIELD(total_bytes), 1},
    {"dir_free_inodes", "Inodes that are left.", FIELD(free_inodes), 1},
    {"dir_inodes", "Inodes, free or used.", FIELD(total_inodes), 1},
    {"dir_partitions", "Partitions in the log dir.", FIELD(partitions), 1},
    {"dir_segments", "Segments at the latest scan.", FIELD(segments), 1},
    {"dir_recovery_bytes", "What the next start reads to recover, while the broker is stopped.", FIELD(recovery_bytes),
     1},
    {"dir_write_latency_seconds", "How long the latest test write took, with its fsync.", FIELD(write_latency_us), 1e6},
    {"dir_full_in_seconds", "Time until no space is left, while its use climbs.", FIELD(full_in_seconds), 1},
    {"dir_inodes_full_in_seconds", "Time until no inode is left, while their use climbs.",
     FIELD(inodes_full_in_seconds), 1},
    {"dir_muted_until_timestamp_seconds", "When the mute ends, or 0.", FIELD(muted_until), 1},
};

static void format_dirs(struct page *page)
{
    const struct report *report = page->report;
    cleanup(free_pointer) const char **labels = xcalloc(report->dirs.count, sizeof(*labels));
    for (size_t i = 0; i < report->dirs.count; i++)
        labels[i] = label(page, "dir", report->dirs.items[i].path);

    for (size_t metric = 0; metric < ARRAY_SIZE(dir_metrics); metric++) {
        begin(page, dir_metrics[metric].metric, dir_metrics[metric].help);
        for (size_t i = 0; i < report->dirs.count; i++) {
            int64_t value = *(const int64_t *)((const char *)&report->dirs.items[i] + dir_metrics[metric].field);
            if (value != NOT_KNOWN && !is_repeated(labels, i))
                sample(page, labels[i], (double)value / dir_metrics[metric].divisor);
        }
    }

    begin(page, "dir_read_only", "1 if its filesystem takes no writes.");
    for (size_t i = 0; i < report->dirs.count; i++)
        if (report->dirs.items[i].mount && !is_repeated(labels, i))
            sample(page, labels[i], report->dirs.items[i].read_only);
}

void prometheus_format(const struct report *report, struct buffer *out)
{
    struct page page = {.text = out, .report = report};
    format_node(&page);
    format_findings(&page);
    format_dirs(&page);
    pool_done(&page.pool);
}
