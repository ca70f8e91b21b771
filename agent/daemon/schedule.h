/* When a round of the node's collectors begins, and when a report is made. */
#pragma once

#include "collect/collector.h"

/* All zeros begins a round at once. Times are by clock_now_ms(). */
struct schedule {
    uint64_t round_ms;  /* Of the next regular round. */
    uint64_t report_ms; /* 0 if no report is on its way. */
    bool round_is_open; /* It has had no report yet. */
};

void schedule_begin_round_if_due(struct schedule *schedule, struct collection *collection);

/* True once for each report. */
bool schedule_report_is_due(struct schedule *schedule, struct collection *collection);

uint64_t schedule_next_ms(const struct schedule *schedule, const struct collection *collection);
