/* The files that `setup` writes. The text belongs to the pool. */
#pragma once

#include "host/unit.h"

#include <kwarden/environment.h>

struct wiring {
    const struct unit *unit;
    const char *binary, *state_dir, *run_dir;
    const char *user;    /* Of the agent. */
    struct words mounts; /* The mount points of the node's dirs. */
    uint64_t gate_timeout_ms;
    bool observes;
};

const char *unit_file_for_gate(struct pool *pool, const struct wiring *wiring);
const char *unit_file_for_agent(struct pool *pool, const struct wiring *wiring);

/* As `systemd-escape --path --suffix=mount`. */
const char *unit_of_mount(struct pool *pool, const char *path);

/* How long the gate gives itself within a unit's start time-out, which is 0 if it has none. */
uint64_t gate_time_limit_ms(uint64_t gate_timeout_ms, uint64_t start_timeout_ms);

/* How a blocked start is drawn out, so that systemd's retries never reach its start limit. */
struct gate_hold {
    uint64_t ms;          /* From the beginning of the start. 0 if it is not held. */
    uint64_t deadline_ms; /* By then the gate must have ended, or else it might be killed and the start let through. */
    bool is_too_short;    /* The limit will be reached even so. */
};

struct gate_hold gate_hold_for(const struct unit *unit, uint64_t gate_timeout_ms);
