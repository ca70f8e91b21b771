#include "daemon/delivery.h"
#include "daemon/courier.h"
#include "daemon/outlets.h"
#include "output/controller.h"
#include "output/json.h"
#include "survey/errand.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define MAX_QUEUED 500

/* libcurl keeps its own time-out, except while it waits for a name server that does not answer. */
#define EXTRA_PATIENCE_MS 2000

struct delivery {
    struct courier courier;
    struct errand errand;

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

static bool start(struct daemon *daemon, struct slot *slot)
{
    struct delivery *delivery = daemon->delivery;
    if (!is_wanted(daemon) || !daemon->report.time)
        return false;

    struct task task = task_for_errand(work, daemon, &delivery->errand);
    task.stall_ms = daemon_settings(daemon)->controller.timeout_ms + EXTRA_PATIENCE_MS;
    delivery->sent = delivery->newest;
    slot_start(slot, &daemon->survey.crew, &task);
    return true;
}

static const char *finish(struct daemon *daemon, struct pool *pool)
{
    struct delivery *delivery = daemon->delivery;
    const char *problem = errand_problem(&delivery->errand);
    (void)pool;
    if (!problem)
        take_up_to(delivery, delivery->sent);
    return problem;
}

void delivery_request(struct daemon *daemon)
{
    courier_request(&daemon->delivery->courier);
}

void delivery_restart(struct daemon *daemon)
{
    struct delivery *delivery = daemon->delivery;
    if (!is_wanted(daemon)) {
        courier_dismiss(&delivery->courier);
        take_up_to(delivery, delivery->newest);
    }
    courier_hurry(&delivery->courier);
}

void delivery_add_findings(const struct daemon *daemon, struct report *report)
{
    const char *problem = courier_problem(&daemon->delivery->courier);
    if (problem && is_wanted(daemon))
        daemon_note(daemon, report, FINDING_REPORT_UNDELIVERED,
                    controller_address(&report->pool, &daemon_settings(daemon)->controller),
                    "The latest try to deliver the report failed: %s.", problem);
}

void delivery_begin(struct daemon *daemon)
{
    daemon->delivery = xcalloc(1, sizeof(*daemon->delivery));
    courier_begin(&daemon->delivery->courier, daemon, (struct courier_route){start, finish});
}

void delivery_end(struct daemon *daemon)
{
    take_up_to(daemon->delivery, daemon->delivery->newest);
    errand_done(&daemon->delivery->errand);
    free(daemon->delivery);
}
