#include <kwarden/crash_loop.h>

#include <string.h>
#include <sys/param.h>

#define SHORT_RUN_S 120

/* A broker that fails before it loads its logs leaves the marker of its last clean stop, so such an end counts too. */
#define WEIGHT_OF_A_CRASH 2
#define WEIGHT_OF_A_DOUBT 1
#define WEIGHT_OF_A_LOOP 6

struct tally {
    unsigned count, weight;
};

static unsigned weight_of_end(enum run_state state, bool was_short)
{
    if (state == RUN_CRASHED)
        return WEIGHT_OF_A_CRASH;
    return was_short || state != RUN_ENDED_CLEANLY ? WEIGHT_OF_A_DOUBT : 0;
}

static void forget_first(struct ends *ends)
{
    memmove(ends->all, ends->all + 1, --ends->count * sizeof(*ends->all));
}

static void add_end(struct ends *ends, uint64_t now_s, unsigned weight)
{
    if (weight == 0)
        return;
    if (ends->count == MAX_ENDS)
        forget_first(ends);
    ends->all[ends->count].time_s = now_s;
    ends->all[ends->count++].weight = weight;
}

static struct tally tally_ends(struct ends *ends, uint64_t now_s)
{
    while (ends->count > 0 && now_s - ends->all[0].time_s >= CRASH_LOOP_WINDOW_S)
        forget_first(ends);

    struct tally tally = {ends->count, 0};
    for (unsigned i = 0; i < ends->count; i++)
        tally.weight += ends->all[i].weight;
    return tally;
}

static void observe_lock(struct crash_loop *loop, const struct crash_look *look)
{
    bool is_running = look->state == RUN_GOES_ON;
    bool is_same_run = is_running && loop->was_running && look->pid == loop->pid;
    bool was_short = loop->started_s && look->uptime_s - loop->started_s < SHORT_RUN_S;
    if (loop->was_running && !is_same_run)
        add_end(&loop->by_lock, look->uptime_s, weight_of_end(look->state, was_short));
    if (is_running && !is_same_run)
        loop->started_s = loop->has_looked ? look->uptime_s : 0;
    loop->has_looked = true;
    loop->was_running = is_running;
    loop->pid = look->pid;
}

/* systemd also counts the starts that the gate has blocked, in which Kafka never ran. */
static void observe_unit(struct crash_loop *loop, const struct crash_look *look)
{
    const struct unit_state *unit = look->unit;
    bool has_run = unit->main_started_us && unit->main_started_us != loop->main_started_us;
    bool was_blocked = unit->was_refused || (look->start_is_blocked && !has_run);

    /* Until Kafka runs again, it cannot be told what the new restarts were. */
    if (loop->knows_unit && !has_run && !was_blocked)
        return;

    /* A start by hand sets the count back. */
    uint32_t added = unit->restarts >= loop->restarts ? unit->restarts - loop->restarts : unit->restarts;
    for (uint32_t i = 0; loop->knows_unit && !was_blocked && i < MIN(added, MAX_ENDS); i++)
        add_end(&loop->by_unit, look->uptime_s, WEIGHT_OF_A_CRASH);
    loop->knows_unit = true;
    loop->restarts = unit->restarts;
    loop->main_started_us = unit->main_started_us;
}

/* Each start but the first shows that a run has ended. */
static struct tally tally_starts(const struct starts *starts, int64_t now_s)
{
    struct tally tally = {0};
    for (unsigned i = 1; starts && i < starts->count; i++) {
        const struct start *start = &starts->all[i];
        unsigned weight = weight_of_end(start->after, start->time_s - start[-1].time_s < SHORT_RUN_S);
        if (weight > 0 && start->time_s <= now_s && now_s - start->time_s < CRASH_LOOP_WINDOW_S) {
            tally.count++;
            tally.weight += weight;
        }
    }
    return tally;
}

unsigned crash_loop_observe(struct crash_loop *loop, const struct crash_look *look)
{
    observe_lock(loop, look);
    if (look->unit && reading_is_known(look->unit->reading))
        observe_unit(loop, look);

    struct tally most = {0};
    const struct tally tallies[] = {tally_ends(&loop->by_lock, look->uptime_s),
                                    tally_ends(&loop->by_unit, look->uptime_s),
                                    tally_starts(look->starts, look->now_s)};
    for (size_t i = 0; i < ARRAY_SIZE(tallies); i++)
        most = (struct tally){MAX(most.count, tallies[i].count), MAX(most.weight, tallies[i].weight)};
    loop->is_looping = most.weight >= WEIGHT_OF_A_LOOP || (loop->is_looping && most.weight > 0);
    return loop->is_looping ? most.count : 0;
}

/* A dir that was offline has no marker, however the broker stopped. */
enum run_state run_state_of(const struct snapshot *snapshot)
{
    enum run_state state = RUN_ENDED;
    if (snapshot_broker_lock(snapshot))
        return RUN_GOES_ON;

    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        if (!node_loads_dir(&snapshot->node, &snapshot->node.dirs[i]) ||
            !reading_is_known(snapshot->dirs[i].dir.reading))
            continue;
        if (snapshot->dirs[i].dir.has_marker)
            return RUN_ENDED_CLEANLY;
        state = RUN_CRASHED;
    }
    return state;
}
