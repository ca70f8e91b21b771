#include "output/prometheus.h"

#include <config.h>

#include <inttypes.h>
#include <math.h>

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

    begin(page, "broker_state", "1 for the state that the broker is in.");
    for (enum broker_state state = BROKER_STOPPED; report->broker_state && state < BROKER_STATE_COUNT; state++)
        sample(page, label(page, "state", broker_state_name(state)), report->broker_state == state);

    begin(page, "outcome", "1 for what the next start would do.");
    for (enum outcome outcome = OUTCOME_STARTS; outcome <= OUTCOME_FAILS; outcome++)
        sample(page, label(page, "outcome", outcome_name(outcome)), report->outcome == outcome);
}

static const char *labels_of(struct page *page, const struct finding *finding)
{
    const char *cause_node = finding->has_cause_node ? pool_printf(&page->pool, "%d", finding->cause_node) : NULL;
    return pool_printf(&page->pool, "%s%s%s%s%s%s", label(page, "id", catalogue_entry(finding->id)->id),
                       label(page, "severity", severity_name(finding->severity)),
                       label(page, "subject", finding->subject), label(page, "scope", finding_scope(finding->id)),
                       label(page, "cluster_id", page->report->cluster_id), label(page, "cause_node", cause_node));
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

/* The samples of one metric must follow each other, so each metric is written where its first sample comes. */
static void format_samples(struct page *page)
{
    const struct sample *samples = page->report->samples.items;
    size_t count = page->report->samples.count;
    cleanup(free_pointer) const char **labels = xcalloc(count, sizeof(*labels));
    cleanup(free_pointer) bool *is_written = xcalloc(count, sizeof(*is_written));
    for (size_t first = 0; first < count; first++) {
        const struct metric *metric = samples[first].metric;
        if (is_written[first])
            continue;

        begin(page, metric->name, metric->help);
        for (size_t i = first, seen = 0; i < count; i++) {
            if (samples[i].metric != metric)
                continue;

            is_written[i] = true;
            labels[seen] = metric->label ? label(page, metric->label, samples[i].label_value) : "";
            if (!isnan(samples[i].value) && !is_repeated(labels, seen))
                sample(page, labels[seen], samples[i].value);
            seen++;
        }
    }
}

void prometheus_format(const struct report *report, struct buffer *out)
{
    struct page page = {.text = out, .report = report};
    format_node(&page);
    format_findings(&page);
    format_samples(&page);
    pool_done(&page.pool);
}
