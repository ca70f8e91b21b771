/* The pages at report.listen. They are made from the latest report, so a request starts no check and touches no disk.
 */
#include "export/exporter.h"
#include "export/http_server.h"
#include "output/health.h"
#include "output/journal.h"
#include "output/prometheus.h"
#include "worker/job.h"

#include <kwarden/clock.h>

#include <syslog.h>

enum { HTTP_OK = 200, HTTP_NOT_FOUND = 404, HTTP_UNAVAILABLE = 503 };

static void format_metrics(const struct export_input *input, struct buffer *out)
{
    prometheus_format(input->report, out);
}

static void format_report(const struct export_input *input, struct buffer *out)
{
    json_format_daemon_report(input->report, &input->daemon, out);
}

static const struct {
    const char *path, *content_type;
    void (*format)(const struct export_input *input, struct buffer *out);
} pages[] = {
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", format_metrics},
    {"/report", "application/json", format_report},
};

struct state {
    struct http_server *server; /* NULL while it is off, or cannot listen. */
    struct listen_address address;
    bool has_tried; /* To listen, since the latest report. */
    uint64_t report_ms;
    struct http_body *bodies[ARRAY_SIZE(pages)]; /* Each is made once for a report, and only if it is asked for. */
};

static struct http_answer answer_with_health(struct health health)
{
    return http_answer_line(health.is_good ? HTTP_OK : HTTP_UNAVAILABLE, health.line);
}

static struct http_answer answer(void *context, const char *path)
{
    const struct export *export = context;
    const struct export_input *input = export->input;
    struct state *state = export->state;
    cleanup(pool_done) struct pool pool = {0};
    uint64_t age_ms = clock_now_ms() - state->report_ms;
    if (text_equal(path, "/livez"))
        return answer_with_health(health_of_agent(&pool, input->report, &input->daemon, age_ms));
    if (text_equal(path, "/readyz"))
        return answer_with_health(health_of_broker(&pool, input->report, &input->daemon, age_ms));

    for (size_t i = 0; i < ARRAY_SIZE(pages); i++) {
        if (!text_equal(path, pages[i].path))
            continue;
        if (!input->report->time)
            return http_answer_line(HTTP_UNAVAILABLE, "The daemon is making its first report.");

        if (!state->bodies[i]) {
            state->bodies[i] = http_body_new();
            pages[i].format(input, &state->bodies[i]->text);
        }
        return (struct http_answer){HTTP_OK, pages[i].content_type, http_body_share(state->bodies[i])};
    }
    return http_answer_line(HTTP_NOT_FOUND, "kwarden serves /metrics, /report, /livez and /readyz.");
}

static void forget_pages(struct state *state)
{
    for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
        http_body_release(&state->bodies[i]);
}

static const char *address(const struct export_input *input, struct pool *pool)
{
    const char *text = input->options->settings.listen.text;
    return *text ? pool_printf(pool, "%s", text) : NULL;
}

static bool wants(struct export *export, const struct report_news *news)
{
    struct state *state = export->state;
    if (news->transitions) {
        forget_pages(state);
        state->report_ms = clock_now_ms();
        state->has_tried = false;
    }
    return false;
}

static void try_to_listen(struct export *export)
{
    struct state *state = export->state;
    cleanup(pool_done) struct pool pool = {0};
    const char *problem = http_server_open(&pool, &state->address, answer, export, &state->server);
    state->has_tried = true;
    export->failures = problem ? export->failures + 1 : 0;
    TEXT_COPY(export->problem, problem ? problem : "");
    if (!problem)
        journal_add(LOG_INFO, NULL, NULL, NULL, "listening on http://%s", state->address.text);
}

static uint64_t step(struct export *export)
{
    struct state *state = export->state;
    const struct listen_address *wanted = &export->input->options->settings.listen;
    if (!text_equal(wanted->text, state->address.text)) {
        http_server_close(&state->server);
        state->address = *wanted;
        state->has_tried = false;
    }
    if (*wanted->text && !state->server && !state->has_tried)
        try_to_listen(export);
    return state->server ? http_server_step(state->server) : NEVER;
}

static void free_state(struct export *export)
{
    struct state *state = export->state;
    http_server_close(&state->server);
    forget_pages(state);
}

const struct exporter http_exporter = {
    .name = "http",
    .state_size = sizeof(struct state),
    .address = address,
    .wants = wants,
    .step = step,
    .failure_text = "The daemon cannot listen there",
    .finding = FINDING_REPORT_UNSERVED,
    .free_state = free_state,
};
