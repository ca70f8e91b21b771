/* The progress of a recovery, in words and bars. */
#pragma once

#include <kwarden/report.h>

#define RECOVERY_WARNING "Do not stop or kill the broker: its recovery would start over."

/* "[###         ] 25%, 1.0 GiB of 4.0 GiB, 3 min left". The bar is left out unless `has_bar`. */
const char *recovery_line(struct pool *pool, const struct recovery_progress *progress, bool has_bar);

/* The same without a bar for all dirs together, which take as long as the slowest. NULL if none is being recovered. */
const char *recovery_summary(struct pool *pool, const struct report *report);

/* A bar for each dir that is being recovered, on stdout. */
void recovery_print(const struct report *report);

/* On stderr: bars that are drawn again in place on a terminal, and elsewhere a line for each dir now and then. */
struct recovery_display {
    unsigned lines_drawn;
    bool has_warned;
    uint64_t began_ms, printed_ms, printed_states;
};

void recovery_display_update(struct recovery_display *display, const struct node_config *node,
                             const struct recovery_facts *facts, uint64_t now_ms);

/* Takes the bars away, so that something else can be printed. */
void recovery_display_erase(struct recovery_display *display);
