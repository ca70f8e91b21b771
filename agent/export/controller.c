/* A POST of the report to the local controller, with the transitions that it has not taken yet. */
#include "export/exporter.h"

#include <kwarden/http.h>
#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>

#define URL_FOR_A_SOCKET "http://localhost/"
#define TOKEN_MAX_BYTES 16384
#define REPLY_MAX_BYTES ((size_t)1 << 20)
#define BLANKS " \t\r\n"
#define MAX_QUEUED 500

/* libcurl keeps its own time-out, except while it waits for a name server that does not answer. */
#define TIMEOUT_SLACK_MS 2000

/* Transitions are numbered from 1. Those after `taken` wait in the ring, as far as it has room. */
struct queue {
    uint64_t newest, sent, taken;
    char *ring[MAX_QUEUED];
};

static uint64_t oldest_kept(const struct queue *queue)
{
    return MAX(queue->taken, queue->newest - MIN(queue->newest, MAX_QUEUED)) + 1;
}

static void take_up_to(struct queue *queue, uint64_t number)
{
    for (uint64_t i = oldest_kept(queue); i <= number; i++) {
        free(queue->ring[i % MAX_QUEUED]);
        queue->ring[i % MAX_QUEUED] = NULL;
    }
    queue->taken = MAX(queue->taken, number);
}

static void empty_queue(struct export *export)
{
    struct queue *queue = export->state;
    take_up_to(queue, queue->newest);
}

static void enqueue(struct queue *queue, const struct report *report, const struct transition *transition)
{
    queue->newest++;
    cleanup(json_decrefp) json_t *entry =
        json_pack("{s:I, s:o, s:s, s:o}", "sequence", (json_int_t)queue->newest, "time", json_of_time(report->time),
                  "event", change_name(transition->change), "finding", json_of_finding(transition->finding));
    char **place = &queue->ring[queue->newest % MAX_QUEUED];
    free(*place);
    *place = json_dumps(entry, JSON_COMPACT);
}

static const char *address(const struct export_input *input, struct pool *pool)
{
    const struct controller_settings *settings = &input->options->settings.controller;
    if (settings->socket || !settings->url)
        return settings->socket;
    return url_origin(pool, settings->url, "report.controller_url");
}

static bool wants(struct export *export, const struct report_news *news)
{
    cleanup(pool_done) struct pool pool = {0};
    if (!address(export->input, &pool)) {
        empty_queue(export);
        return false;
    }

    for (size_t i = 0; news->transitions && i < news->transitions->all.count; i++)
        enqueue(export->state, export->input->report, &news->transitions->all.items[i]);
    return news->has_changed || news->is_periodic;
}

static bool prepare(struct export *export, struct job *job)
{
    struct queue *queue = export->state;
    queue->sent = queue->newest;
    job->timeout_ms = export->input->options->settings.controller.timeout_ms + TIMEOUT_SLACK_MS;
    return true;
}

static const char *read_token(struct pool *pool, const char *path, const char **header)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(AT_FDCWD, path, TOKEN_MAX_BYTES, &text);
    if (r < 0)
        return pool_printf(pool, "the token in %s cannot be read: %s", path, error_text(-r));

    const char *token = text.data + text_mark_size(text.data);
    token += strspn(token, BLANKS);
    size_t size = 0;
    while (token[size] > ' ' && token[size] <= '~')
        size++;
    if (size == 0 || token + size + strspn(token + size, BLANKS) != text.data + text.size)
        return pool_printf(pool, "%s must hold a token of one word in ASCII, and nothing else", path);

    *header = pool_printf(pool, "Authorization: Bearer %.*s", (int)size, token);
    return NULL;
}

/* It becomes `user` once it has read the token. Returns NULL, or what went wrong. */
static const char *post(struct pool *pool, const struct controller_settings *settings, const struct user_fact *user,
                        const char *json)
{
    const char *authorization = NULL;
    const char *problem = settings->token_file ? read_token(pool, settings->token_file, &authorization) : NULL;
    if (problem)
        return problem;

    cleanup(http_reply_done) struct http_reply reply = {0};
    struct http_request request = {.url = settings->url ? settings->url : URL_FOR_A_SOCKET,
                                   .socket = settings->socket,
                                   .ca_file = settings->ca_file,
                                   .header = authorization,
                                   .json = json,
                                   .timeout_ms = settings->timeout_ms,
                                   .max_bytes = REPLY_MAX_BYTES};
    user_assume(user);
    problem = http_perform(pool, &request, &reply);
    return problem || reply.status / 100 == 2 ? problem
                                              : pool_printf(pool, "it answered with HTTP status %ld", reply.status);
}

static void send_report(const void *own, struct fact_sink *sink)
{
    const struct export *export = own;
    const struct export_input *input = export->input;
    const struct queue *queue = export->state;
    cleanup(pool_done) struct pool pool = {0};
    cleanup(json_decrefp) json_t *document = json_of_daemon_report(input->report, &input->daemon);

    json_t *transitions = json_array();
    for (uint64_t i = oldest_kept(queue); i <= queue->newest; i++)
        json_array_append_new(transitions, json_loads(queue->ring[i % MAX_QUEUED], 0, NULL));
    json_object_set_new(document, "transitions", transitions);
    json_object_set_new(document, "transitions_dropped",
                        json_integer((json_int_t)(oldest_kept(queue) - queue->taken - 1)));

    cleanup(free_pointer) char *body = json_dumps(document, JSON_COMPACT);
    const char *problem =
        body ? post(&pool, &input->options->settings.controller, &input->snapshot->user.user, body) : strerror(ENOMEM);
    job_send_result(sink, problem ? -EIO : 0, problem);
}

static const char *finish(struct export *export, struct pool *pool)
{
    struct queue *queue = export->state;
    const char *problem = job_problem(&export->job.result);
    (void)pool;
    if (!problem)
        take_up_to(queue, queue->sent);
    return problem;
}

const struct exporter controller_exporter = {
    .name = "post_report",
    .state_size = sizeof(struct queue),
    .address = address,
    .wants = wants,
    .prepare = prepare,
    .send = send_report,
    .finish = finish,
    .is_remote = true,
    .failure_text = "The latest try to deliver the report failed",
    .finding = FINDING_REPORT_UNDELIVERED,
    .free_state = empty_queue,
};
