#include <kwarden/gate_timing.h>

#include <sys/param.h>

#define OVERTIME_MS 20000

/* systemd counts a start a little before the gate's clock begins. */
#define START_LIMIT_MARGIN_MS 500

uint64_t gate_time_limit_ms(uint64_t gate_timeout_ms, uint64_t start_timeout_ms)
{
    return start_timeout_ms ? MAX(1, MIN(gate_timeout_ms, start_timeout_ms * 2 / 3)) : gate_timeout_ms;
}

uint64_t gate_kill_ms(const struct unit *unit, uint64_t gate_timeout_ms)
{
    return unit->start_timeout_ms ? unit->start_timeout_ms * 8 / 9 : gate_timeout_ms + OVERTIME_MS;
}

static uint64_t longest_hold_ms(uint64_t kill_ms)
{
    return kill_ms * 3 / 4;
}

/* The first start is not held, so that `systemctl start` answers at once, unless the limit allows no second. */
static uint32_t held_starts(const struct unit_retry *retry)
{
    return retry->burst > 1 ? retry->burst - 1 : 1;
}

/* The longest StartLimitIntervalSec= that the held starts outlast, in whole seconds. */
static uint64_t longest_interval_ms(const struct unit_retry *retry, uint64_t kill_ms)
{
    uint64_t cycle_ms = longest_hold_ms(kill_ms) + retry->delay_ms, all_ms;
    if (__builtin_mul_overflow(cycle_ms, (uint64_t)held_starts(retry), &all_ms))
        return UINT64_MAX;
    return all_ms > START_LIMIT_MARGIN_MS ? (all_ms - START_LIMIT_MARGIN_MS) / 1000 * 1000 : 0;
}

uint64_t gate_longest_interval_ms(const struct unit *unit, uint64_t gate_timeout_ms)
{
    return longest_interval_ms(&unit->retry, gate_kill_ms(unit, gate_timeout_ms));
}

struct gate_hold gate_hold_for(const struct unit *unit, uint64_t gate_timeout_ms)
{
    const struct unit_retry *retry = &unit->retry;
    uint64_t kill_ms = gate_kill_ms(unit, gate_timeout_ms);
    if (retry->gate_kill_ms)
        kill_ms = MIN(kill_ms, retry->gate_kill_ms);
    if (retry->burst == 0)
        return (struct gate_hold){0};

    /* Half of the limit is left for crashes that came before, and for starts by hand. */
    uint64_t cycle_ms = retry->interval_ms / MAX(1, held_starts(retry) / 2) + START_LIMIT_MARGIN_MS;
    struct gate_hold hold = {.deadline_ms = kill_ms * 7 / 8,
                             .is_too_short = retry->interval_ms > longest_interval_ms(retry, kill_ms)};
    if (cycle_ms > retry->delay_ms && (retry->is_retry || retry->burst == 1))
        hold.ms = MIN(cycle_ms - retry->delay_ms, longest_hold_ms(kill_ms));
    return hold;
}
