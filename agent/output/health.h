/* The answers to a supervisor's two probes. A report's time is 0 before the daemon has made one. */
#pragma once

#include "output/json.h"

struct health {
    bool is_good;
    const char *line; /* A word for scripts, and perhaps a colon and the reason. */
};

/* Whether the daemon does its work, whatever it finds. `age_ms` is the report's. */
struct health health_of_agent(struct pool *pool, const struct report *report, const struct daemon_info *daemon,
                              uint64_t age_ms);

/* Whether the broker is known to serve. */
struct health health_of_broker(struct pool *pool, const struct report *report, const struct daemon_info *daemon,
                               uint64_t age_ms);
