/* How the gate fits into its unit's start time-out and start limit. No I/O and no clock. */
#pragma once

#include <kwarden/unit.h>

/* How long the gate gives itself within a unit's start time-out, which is 0 if it has none. */
uint64_t gate_time_limit_ms(uint64_t gate_timeout_ms, uint64_t start_timeout_ms);

/* How a blocked start is drawn out, so that systemd's retries never reach its start limit. */
struct gate_hold {
    uint64_t ms;          /* From the beginning of the start. 0 if it is not held. */
    uint64_t deadline_ms; /* By then the gate must have ended, or else it might be killed and the start let through. */
    bool is_too_short;    /* The limit will be reached even so. */
};

struct gate_hold gate_hold_for(const struct unit *unit, uint64_t gate_timeout_ms);

/* After how long the drop-in kills the gate, and lets the start through. */
uint64_t gate_kill_ms(const struct unit *unit, uint64_t gate_timeout_ms);

/* The longest StartLimitIntervalSec= with which systemd never gives up on a start that stays blocked. */
uint64_t gate_longest_interval_ms(const struct unit *unit, uint64_t gate_timeout_ms);
