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
    ARRAY(struct worker *) gathered; /* For the next patrol. */
    ARRAY(pid_t) patrols;
};

/* After `time_limit_ms`, unless that is 0, all work is cut short. */
void crew_init(struct crew *crew, uint64_t time_limit_ms);

/* A task that cannot be started ends with the reason in its `run`. */
void crew_start(struct crew *crew, const struct task *task);

/* Runs the loop until every task has ended one way or another. */
void crew_wait(struct crew *crew);

/* Kills the workers that are left without waiting for them, and closes every handle on the loop. */
void crew_done(struct crew *crew);

/* Room for one worker at a time. One that has stalled keeps it for as long as its process lasts. */
struct slot {
    struct worker *worker;            /* NULL while the slot is vacant. */
    void (*on_end)(void *context);    /* The task's `run` is final. */
    void (*on_vacant)(void *context); /* A worker that stalled or was cancelled has gone at last. May be NULL. */
    void *context;
};

/* The slot must be vacant. */
void slot_start(struct slot *slot, struct crew *crew, const struct task *task);
bool slot_is_working(const struct slot *slot);

/* Gives up on its worker, if that is still working. on_end is not called. */
void slot_cancel(struct slot *slot);

/*
 * A fork costs more than a quick look. A patrol is one process in which each of several short tasks has a thread and a
 * pipe of its own, so one that hangs holds up no other. Their arguments must last until it is sent, as `user`.
 */
void slot_join_patrol(struct slot *slot, struct crew *crew, const struct task *task);
void crew_send_patrol(struct crew *crew, const struct user_fact *user);
