#include "daemon/courier.h"
#include "daemon/rounds.h"

#define FAILURES_TO_REPORT 3

static void start_if_due(void *context)
{
    struct courier *courier = context;
    if (!courier->is_due || courier->slot.worker || uv_is_active((uv_handle_t *)&courier->pause))
        return;

    courier->is_hurried = false;
    courier->is_due = !courier->route.start(courier->daemon, &courier->slot);
}

static void on_pause_over(uv_timer_t *timer)
{
    start_if_due(timer->data);
}

static void on_end(void *context)
{
    struct courier *courier = context;
    cleanup(pool_done) struct pool pool = {0};
    bool was_reported = courier_problem(courier);
    const char *problem = courier->route.finish(courier->daemon, &pool);
    courier->failures = problem ? courier->failures + 1 : 0;
    if (problem) {
        TEXT_COPY(courier->problem, problem);
        courier->is_due = true;
        if (!courier->is_hurried)
            uv_timer_start(&courier->pause, on_pause_over, daemon_retry_ms(courier->daemon, courier->failures), 0);
    }
    start_if_due(courier);
    if (was_reported != (courier_problem(courier) != NULL))
        rounds_take_news(courier->daemon);
}

void courier_begin(struct courier *courier, struct daemon *daemon, struct courier_route route)
{
    *courier = (struct courier){daemon, route, .slot = {NULL, on_end, start_if_due, courier}};
    uv_timer_init(daemon_loop(daemon), &courier->pause);
    courier->pause.data = courier;
}

void courier_request(struct courier *courier)
{
    courier->is_due = true;
    start_if_due(courier);
}

void courier_hurry(struct courier *courier)
{
    uv_timer_stop(&courier->pause);
    courier->is_hurried = true;
    courier_request(courier);
}

void courier_dismiss(struct courier *courier)
{
    slot_cancel(&courier->slot);
    courier->failures = 0;
}

const char *courier_problem(const struct courier *courier)
{
    return courier->failures >= FAILURES_TO_REPORT ? courier->problem : NULL;
}
