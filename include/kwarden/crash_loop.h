/* Tells a crash loop from the comings and goings of the broker's lock. No I/O and no clock. */
#pragma once

#include <kwarden/snapshot.h>

#define CRASH_LOOP_WINDOW_S 600
#define MAX_ENDS 256

enum broker_state {
    BROKER_RUNNING,
    BROKER_STOPPED_CLEANLY,
    BROKER_STOPPED_UNCLEANLY,
    BROKER_STOPPED, /* On a node without partitions, nothing shows how. */
};

/* All zeros has seen nothing yet. */
struct crash_loop {
    bool has_looked, was_running, is_looping;
    int32_t pid;
    uint64_t started_s; /* 0 if it was running when it was first seen. */
    unsigned count;
    struct {
        uint64_t time_s;
        unsigned weight;
    } ends[MAX_ENDS];
};

/* Returns how often it has ended within the window if that is a loop, and else 0. `pid` is 0 where it is not known. */
unsigned crash_loop_observe(struct crash_loop *loop, uint64_t now_s, enum broker_state state, int32_t pid);

/* The same, with the state that the node's dirs show. */
unsigned crash_loop_observe_node(struct crash_loop *loop, uint64_t now_s, const struct snapshot *snapshot);
