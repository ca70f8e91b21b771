#include "daemon/restarts.h"

#include <string.h>

#define SHORT_RUN_S 120

/* A broker that fails before it loads its logs leaves the marker of its last clean stop, so such an end counts too. */
#define WEIGHT_OF_A_CRASH 2
#define WEIGHT_OF_A_DOUBT 1
#define WEIGHT_OF_A_LOOP 6

static unsigned weight_of_end(const struct restarts *restarts, uint64_t now_s, enum broker_state state)
{
    bool was_short = restarts->started_s && now_s - restarts->started_s < SHORT_RUN_S;
    if (state == BROKER_STOPPED_UNCLEANLY)
        return WEIGHT_OF_A_CRASH;
    return was_short || state != BROKER_STOPPED_CLEANLY ? WEIGHT_OF_A_DOUBT : 0;
}

static void forget_first(struct restarts *restarts)
{
    memmove(restarts->ends, restarts->ends + 1, --restarts->count * sizeof(*restarts->ends));
}

unsigned restarts_observe(struct restarts *restarts, uint64_t now_s, enum broker_state state, int32_t pid)
{
    bool is_running = state == BROKER_RUNNING;
    bool is_same_run = is_running && restarts->was_running && pid == restarts->pid;
    unsigned weight = restarts->was_running && !is_same_run ? weight_of_end(restarts, now_s, state) : 0;
    while (restarts->count > 0 &&
           (now_s - restarts->ends[0].time_s >= RESTARTS_WINDOW_S || restarts->count == MAX_ENDS))
        forget_first(restarts);
    if (weight > 0) {
        restarts->ends[restarts->count].time_s = now_s;
        restarts->ends[restarts->count++].weight = weight;
    }
    if (is_running && !is_same_run)
        restarts->started_s = restarts->has_looked ? now_s : 0;
    restarts->has_looked = true;
    restarts->was_running = is_running;
    restarts->pid = pid;

    unsigned sum = 0;
    for (unsigned i = 0; i < restarts->count; i++)
        sum += restarts->ends[i].weight;
    restarts->is_looping = sum >= WEIGHT_OF_A_LOOP || (restarts->is_looping && sum > 0);
    return restarts->is_looping ? restarts->count : 0;
}
