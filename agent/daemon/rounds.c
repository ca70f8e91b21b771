#include "daemon/rounds.h"
#include "daemon/inputs.h"
#include "daemon/verdict.h"
#include "daemon/watches.h"

#include <stdlib.h>
#include <sys/param.h>

/* A round waits this long, or half an interval, for a slow worker. What comes later gets a verdict of its own. */
#define GRACE_MS 1000

/* Late news often comes in several pieces. */
#define SETTLE_MS 20

struct rounds {
    uv_timer_t tick, early, verdict;
    bool is_open;
};

static void on_verdict(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    daemon->rounds->is_open = false;
    verdict_make(daemon);
}

static void on_tick(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    struct rounds *rounds = daemon->rounds;
    uint64_t grace_ms = MIN(GRACE_MS, daemon_settings(daemon)->interval_ms / 2);

    /* A verdict that is on its way is not put off, or a stream of early rounds would leave none. */
    if (!uv_is_active((uv_handle_t *)&rounds->verdict))
        uv_timer_start(&rounds->verdict, on_verdict, grace_ms, 0);
    uv_timer_stop(&rounds->early);
    rounds->is_open = true;
    daemon->round++;
    daemon->gathers_patrol = true;
    inputs_begin_round(daemon);
    watches_begin_round(daemon);
    daemon->gathers_patrol = false;
    crew_send_patrol(&daemon->survey.crew, &daemon->snapshot->user.user);
}

void rounds_hasten(struct daemon *daemon, uint64_t ms)
{
    uv_timer_t *early = &daemon->rounds->early;
    if (!uv_is_active((uv_handle_t *)early) || uv_timer_get_due_in(early) > ms)
        uv_timer_start(early, on_tick, ms, 0);
}

void rounds_take_news(struct daemon *daemon)
{
    struct rounds *rounds = daemon->rounds;
    if (rounds->is_open && !inputs_are_awaited(daemon) && !watches_are_awaited(daemon))
        uv_timer_start(&rounds->verdict, on_verdict, 0, 0);
    else if (!uv_is_active((uv_handle_t *)&rounds->verdict))
        uv_timer_start(&rounds->verdict, on_verdict, SETTLE_MS, 0);
}

void rounds_restart(struct daemon *daemon)
{
    uv_timer_start(&daemon->rounds->tick, on_tick, 0, daemon_settings(daemon)->interval_ms);
}

void rounds_begin(struct daemon *daemon)
{
    struct rounds *rounds = daemon->rounds = xcalloc(1, sizeof(*rounds));
    daemon_init_timer(daemon, &rounds->tick);
    daemon_init_timer(daemon, &rounds->early);
    daemon_init_timer(daemon, &rounds->verdict);
    rounds_restart(daemon);
}

void rounds_end(struct daemon *daemon)
{
    free(daemon->rounds);
}
