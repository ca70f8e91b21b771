/*
 * What wakes the daemon between its rounds: signals, a change in the mount table, and the end of the broker. Where the
 * kernel cannot tell of the last two, the next round finds the change.
 */
#pragma once

#include "collect/collector.h"

#define SIGNAL_COUNT 4

/* Its handles stay on the loop, so it must last as long as the process. */
struct events {
    bool wants_stop, wants_reload, toggles_debugging; /* Set by signals, for the daemon to act on and to clear. */

    struct collection *collection;
    uv_loop_t *loop;
    uv_signal_t signals[SIGNAL_COUNT];
    uv_poll_t mounts, broker;
    int mounts_fd, broker_fd;
    uint64_t mount_check_ms, mounts_checked_ms; /* When the next one is due, or NEVER, and when the latest was. */
    int32_t broker_pid;
};

/* Handles the signals until events_init() does. */
void events_before_loop(void);

void events_init(struct events *events, uv_loop_t *loop, struct collection *collection);

/* Requests a check of the mounts if one is due. Returns when it is next needed, or NEVER. */
uint64_t events_step(struct events *events);

/* Follows the process that holds the broker's lock, or 0. */
void events_follow_broker(struct events *events, int32_t pid);
