/*
 * Tells a crash loop from three witnesses: the comings and goings of the broker's lock, the restarts of its unit, and
 * the starts that the gate has seen. Each may miss some ends, and they see the same ones, so each has a count of its
 * own. No I/O and no clock.
 */
#pragma once

#include <kwarden/life.h>
#include <kwarden/snapshot.h>

#define CRASH_LOOP_WINDOW_S 600
#define MAX_ENDS 256
#define MAX_STARTS 64

enum run_state {
    RUN_GOES_ON,
    RUN_ENDED_CLEANLY,
    RUN_CRASHED,
    RUN_ENDED, /* On a node without partitions, nothing shows how. */
};

/* What the node's dirs show. */
enum run_state run_state_of(const struct snapshot *snapshot);

struct start {
    int64_t time_s;       /* Since 1970. */
    enum run_state after; /* How the run before it ended. */
};

struct starts {
    unsigned count;
    struct start all[MAX_STARTS]; /* Oldest first. */
};

struct ends {
    unsigned count;
    struct {
        uint64_t time_s;
        unsigned weight;
    } all[MAX_ENDS];
};

/* All zeros has seen nothing yet. */
struct crash_loop {
    bool has_looked, was_running, is_looping, knows_unit;
    int32_t pid;
    uint64_t started_s; /* 0 if it was running when it was first seen. */
    uint32_t restarts;
    uint64_t main_started_us;
    struct ends by_lock, by_unit;
};

struct crash_look {
    uint64_t uptime_s;
    enum run_state state;
    int32_t pid; /* 0 where it is not known. */

    /* Optional. */
    const struct unit_state *unit;
    bool start_is_blocked; /* The gate would refuse one now. */
    const struct starts *starts;
    int64_t now_s;
};

/* Returns how often the broker has ended within the window if that is a loop, and else 0. */
unsigned crash_loop_observe(struct crash_loop *loop, const struct crash_look *look);
