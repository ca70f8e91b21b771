#include "daemon/schedule.h"

#include <kwarden/clock.h>

#include <sys/param.h>

/* A round waits this long, or half an interval, for a slow job. What comes later gets a report of its own. */
#define GRACE_MS 1000

/* Late news often comes in several pieces. */
#define SETTLE_MS 20

void schedule_begin_round_if_due(struct schedule *schedule, struct collection *collection)
{
    uint64_t now_ms = clock_now_ms(), interval_ms = collection->options->settings.interval_ms;
    bool is_regular = now_ms >= schedule->round_ms;
    if (is_regular)
        schedule->round_ms = now_ms + interval_ms;
    else if (!collection->early_round_ms || now_ms < collection->early_round_ms)
        return;

    /* Late news joins a regular round. No other report is put off, or a stream of rounds would leave none. */
    if (!schedule->report_ms || (is_regular && !schedule->round_is_open))
        schedule->report_ms = now_ms + MIN(GRACE_MS, interval_ms / 2);
    schedule->round_is_open = true;
    collect_begin_round(collection);
}

bool schedule_report_is_due(struct schedule *schedule, struct collection *collection)
{
    uint64_t now_ms = clock_now_ms();
    if (schedule->round_is_open && !collect_round_is_running(collection))
        schedule->report_ms = now_ms;
    else if (collection->has_news && !schedule->report_ms)
        schedule->report_ms = now_ms + SETTLE_MS;
    collection->has_news = false;
    if (!schedule->report_ms || now_ms < schedule->report_ms)
        return false;

    schedule->report_ms = 0;
    schedule->round_is_open = false;
    return true;
}

uint64_t schedule_next_ms(const struct schedule *schedule, const struct collection *collection)
{
    uint64_t next_ms = schedule->round_ms;
    if (schedule->report_ms)
        next_ms = MIN(next_ms, schedule->report_ms);
    if (collection->early_round_ms)
        next_ms = MIN(next_ms, collection->early_round_ms);
    return next_ms;
}
