#include <kwarden/crash_loop.h>

#include <string.h>

#define SHORT_RUN_S 120

/* A broker that fails before it loads its logs leaves the marker of its last clean stop, so such an end counts too. */
#define WEIGHT_OF_A_CRASH 2
#define WEIGHT_OF_A_DOUBT 1
#define WEIGHT_OF_A_LOOP 6

static unsigned weight_of_end(const struct crash_loop *loop, uint64_t now_s, enum broker_state state)
{
    bool was_short = loop->started_s && now_s - loop->started_s < SHORT_RUN_S;
    if (state == BROKER_STOPPED_UNCLEANLY)
        return WEIGHT_OF_A_CRASH;
    return was_short || state != BROKER_STOPPED_CLEANLY ? WEIGHT_OF_A_DOUBT : 0;
}

static void forget_first(struct crash_loop *loop)
{
    memmove(loop->ends, loop->ends + 1, --loop->count * sizeof(*loop->ends));
}

unsigned crash_loop_observe(struct crash_loop *loop, uint64_t now_s, enum broker_state state, int32_t pid)
{
    bool is_running = state == BROKER_RUNNING;
    bool is_same_run = is_running && loop->was_running && pid == loop->pid;
    unsigned weight = loop->was_running && !is_same_run ? weight_of_end(loop, now_s, state) : 0;
    while (loop->count > 0 && (now_s - loop->ends[0].time_s >= CRASH_LOOP_WINDOW_S || loop->count == MAX_ENDS))
        forget_first(loop);
    if (weight > 0) {
        loop->ends[loop->count].time_s = now_s;
        loop->ends[loop->count++].weight = weight;
    }
    if (is_running && !is_same_run)
        loop->started_s = loop->has_looked ? now_s : 0;
    loop->has_looked = true;
    loop->was_running = is_running;
    loop->pid = pid;

    unsigned sum = 0;
    for (unsigned i = 0; i < loop->count; i++)
        sum += loop->ends[i].weight;
    loop->is_looping = sum >= WEIGHT_OF_A_LOOP || (loop->is_looping && sum > 0);
    return loop->is_looping ? loop->count : 0;
}

/* A dir that was offline has no marker, however the broker stopped. */
static enum broker_state state_of_stopped(const struct snapshot *snapshot)
{
    enum broker_state state = BROKER_STOPPED;
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        if (!node_loads_dir(&snapshot->node, &snapshot->node.dirs[i]) ||
            !reading_is_known(snapshot->dirs[i].dir.reading))
            continue;
        if (snapshot->dirs[i].dir.has_marker)
            return BROKER_STOPPED_CLEANLY;
        state = BROKER_STOPPED_UNCLEANLY;
    }
    return state;
}

unsigned crash_loop_observe_node(struct crash_loop *loop, uint64_t now_s, const struct snapshot *snapshot)
{
    const struct lock_fact *lock = snapshot_broker_lock(snapshot);
    return crash_loop_observe(loop, now_s, lock ? BROKER_RUNNING : state_of_stopped(snapshot), lock ? lock->pid : 0);
}
