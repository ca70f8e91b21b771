#include "daemon/delivery.h"
#include "daemon/outlets.h"
#include "daemon/rounds.h"
#include "output/controller.h"
#include "output/json.h"
#include "survey/errand.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_QUEUED 500
#define FAILURES_TO_REPORT 3

/* libcurl keeps its own time-out, except while it waits for a name server that does not answer. */
#define EXTRA_PATIENCE_MS 2000

struct delivery {
    struct slot slot;
    struct errand errand;
    uv_timer_t pause;
    bool is_due;
    unsigned failures;
    char problem[sizeof(((struct errand_fact *)NULL)->problem)];

    /* Transitions are numbered from 1. Those after `taken` wait in the ring, as far as it has room. */
    uint64_t newest, sent, taken;
    char *ring[MAX_QUEUED];
};

static bool is_wanted(const struct daemon *daemon)
{
    return daemon_settings(daemon)->controller.url || daemon_settings(daemon)->controller.socket;
}

static uint64_t oldest_kept(const struct delivery *delivery)
{
    return MAX(delivery->taken, delivery->newest - MIN(delivery->newest, MAX_QUEUED)) + 1;
}

static void take_up_to(struct delivery *delivery, uint64_t number)
{
    for (uint64_t i = oldest_kept(delivery); i <= number; i++) {
        free(delivery->ring[i % MAX_QUEUED]);
        delivery->ring[i % MAX_QUEUED] = NULL;
    }
    delivery->taken = number;
}

void delivery_queue(struct daemon *daemon, const struct transition *transition)
{
    struct delivery *delivery = daemon->delivery;
    if (!is_wanted(daemon))
        return;

    delivery->newest++;
    cleanup(json_decrefp) json_t *entry = json_pack(
        "{s:I, s:o, s:s, s:o}", "sequence", (json_int_t)delivery->newest, "time", json_of_time(daemon->report.time),
        "event", change_name(transition->change), "finding", json_of_finding(transition->finding));
    char **place = &delivery->ring[delivery->newest % MAX_QUEUED];
    free(*place);
    *place = json_dumps(entry, JSON_COMPACT);
}

static void work(const void *argument, struct fact_sink *sink)
{
    const struct daemon *daemon = argument;
    const struct delivery *delivery = daemon->delivery;
    cleanup(pool_done) struct pool pool = {0};
    cleanup(json_decrefp) json_t *document = outlets_document(daemon);

    json_t *transitions = json_array();
    for (uint64_t i = oldest_kept(delivery); i <= delivery->newest; i++)
        json_array_append_new(transitions, json_loads(delivery->ring[i % MAX_QUEUED], 0, NULL));
    json_object_set_new(document, "transitions", transitions);
    json_object_set_new(document, "transitions_dropped",
                        json_integer((json_int_t)(oldest_kept(delivery) - delivery->taken - 1)));

    cleanup(free_pointer) char *body = json_dumps(document, JSON_COMPACT);
    const char *problem =
        body ? controller_post(&pool, &daemon_settings(daemon)->controller, &daemon->snapshot->user.user, body)
             : strerror(ENOMEM);
    errand_send_result(sink, problem ? -EIO : 0, problem);
}

static void start_if_due(void *context)
{
    struct daemon *daemon = context;
    struct delivery *delivery = daemon->delivery;
    if (!delivery->is_due || !is_wanted(daemon) || !daemon->report.time || delivery->slot.worker ||
        uv_is_active((uv_handle_t *)&delivery->pause))
        return;

    struct task task = task_for_errand(work, daemon, &delivery->errand);
    task.stall_ms = daemon_settings(daemon)->controller.timeout_ms + EXTRA_PATIENCE_MS;
    delivery->is_due = false;
    delivery->sent = delivery->newest;
    slot_start(&delivery->slot, &daemon->survey.crew, &task);
}

static void on_pause_over(uv_timer_t *timer)
{
    start_if_due(timer->data);
}

static void on_end(void *context)
{
    struct daemon *daemon = context;
    struct delivery *delivery = daemon->delivery;
    const char *problem = errand_problem(&delivery->errand);
    bool was_reported = delivery->failures >= FAILURES_TO_REPORT;
    if (problem) {
        TEXT_COPY(delivery->problem, problem);
        delivery->failures++;
        delivery->is_due = true;
        uv_timer_start(&delivery->pause, on_pause_over, daemon_retry_ms(daemon, delivery->failures), 0);
    } else {
        delivery->failures = 0;
        take_up_to(delivery, delivery->sent);
        start_if_due(daemon);
    }
    if (was_reported != (delivery->failures >= FAILURES_TO_REPORT))
        rounds_take_news(daemon);
}

void delivery_request(struct daemon *daemon)
{
    daemon->delivery->is_due = true;
    start_if_due(daemon);
}

void delivery_restart(struct daemon *daemon)
{
    struct delivery *delivery = daemon->delivery;
    uv_timer_stop(&delivery->pause);
    if (!is_wanted(daemon)) {
        slot_cancel(&delivery->slot);
        delivery->failures = 0;
        take_up_to(delivery, delivery->newest);
    }
    delivery_request(daemon);
}

void delivery_add_findings(const struct daemon *daemon, struct report *report)
{
    if (daemon->delivery->failures >= FAILURES_TO_REPORT && is_wanted(daemon))
        daemon_note(daemon, report, FINDING_REPORT_UNDELIVERED,
                    controller_address(&report->pool, &daemon_settings(daemon)->controller),
                    "The latest try to deliver the report failed: %s.", daemon->delivery->problem);
}

void delivery_begin(struct daemon *daemon)
{
    struct delivery *delivery = daemon->delivery = xcalloc(1, sizeof(*delivery));
    delivery->slot = (struct slot){NULL, on_end, start_if_due, daemon};
    daemon_init_timer(daemon, &delivery->pause);
}

void delivery_end(struct daemon *daemon)
{
    take_up_to(daemon->delivery, daemon->delivery->newest);
    errand_done(&daemon->delivery->errand);
    free(daemon->delivery);
}
