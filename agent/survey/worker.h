/*
 * Workers: forked processes that do whatever can block, and send facts back through a pipe. The parent only ever
 * waits on its loop. A worker that stalls is killed and left behind, because one in state D does not die.
 */
#pragma once

#include <kwarden/snapshot.h>

#include <uv.h>

struct task {
    void (*work)(const void *argument, struct fact_sink *sink); /* Runs in the worker. */
    const void *argument;
    bool (*add)(void *facts, enum fact_type type, const void *data, size_t size); /* Runs in the parent. */
    void *facts;
    struct run *run;
    uint64_t stall_ms;
};

struct worker;

struct crew {
    uv_loop_t loop;
    uv_signal_t child_signal;
    uv_timer_t deadline;
    int error; /* If the loop could not be set up, every task fails with this. */
    bool out_of_time;
    ARRAY(struct worker *) workers;
};

/* After `time_limit_ms`, unless that is 0, all work is cut short. */
void crew_init(struct crew *crew, uint64_t time_limit_ms);

/* A task that cannot be started ends at once, with the reason in its `run`. */
void crew_start(struct crew *crew, const struct task *task);

/* Runs the loop until every task has ended one way or another. */
void crew_wait(struct crew *crew);
void crew_done(struct crew *crew);
