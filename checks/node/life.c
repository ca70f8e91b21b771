#include <kwarden/life.h>

#include <stdio.h>

PRINTF_LIKE(3) static void enter(struct life *life, enum life_stage stage, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(life->words, sizeof(life->words), format, arguments);
    va_end(arguments);
    life->stage = stage;
    life->was_seen |= stage == LIFE_STARTING || stage == LIFE_LOADING || stage == LIFE_LISTENING;
}

static void enter_running(struct life *life, bool listens)
{
    if (listens)
        enter(life, LIFE_LISTENING, "Kafka is running.");
    else
        enter(life, LIFE_LOADING, "Kafka is running, but does not listen on its port yet.");
}

/* Whoever starts the node may do so in the background, a moment after this has begun to look. */
static enum life_stage stage_of_missing(const struct life *life, uint64_t now_ms)
{
    return life->was_seen || now_ms - life->began_ms >= LIFE_GRACE_MS ? LIFE_DOWN : LIFE_ABSENT;
}

const char *unit_end_text(struct pool *pool, const struct unit_state *unit)
{
    if (unit->was_refused)
        return "Its start was blocked by the gate, or by another ExecStartPre= command of its unit.";
    if (text_equal(unit->result, "exit-code") && !unit->was_killed)
        return pool_printf(pool, "Kafka has exited with status %d.", unit->status);
    if (text_equal(unit->result, "signal") || text_equal(unit->result, "core-dump"))
        return pool_printf(pool, "Kafka was killed by signal %d.", unit->status);
    if (!text_equal(unit->result, "success"))
        return pool_printf(pool, "Its unit has failed with the result \"%s\".", unit->result);
    return "Its unit is stopped.";
}

static void enter_ended(struct life *life, enum life_stage stage, const struct unit_state *unit)
{
    cleanup(pool_done) struct pool pool = {0};
    enter(life, stage, "%s", unit_end_text(&pool, unit));
}

static void observe_unit(struct life *life, const struct life_fact *fact, uint64_t now_ms)
{
    const struct unit_state *unit = &fact->unit;
    bool is_up = text_equal(unit->active, "active") || text_equal(unit->active, "reloading");
    bool is_starting = text_equal(unit->active, "activating");
    bool will_start = text_equal(unit->job, "restart") || (text_equal(unit->job, "start") && !is_up);

    /* A whole crash and restart can fit between two looks. A start by hand sets the count back. */
    bool was_restarted = life->knows_restarts && unit->restarts > life->restarts;
    life->restarts = unit->restarts;
    life->knows_restarts = true;

    /* The result is read after the state, and by then the next start may have cleared it. */
    bool awaits_restart = strstr(unit->sub, "auto-restart");
    if (awaits_restart && !text_equal(unit->result, "success")) {
        enter_ended(life, LIFE_DOWN, unit);
    } else if (awaits_restart || was_restarted) {
        enter(life, LIFE_DOWN, "Kafka has ended or its start was blocked, and systemd is starting it again.");
    } else if (!is_up && !is_starting && !will_start) {
        enter_ended(life, stage_of_missing(life, now_ms), unit);
    } else if (life->main_pid && (!is_up || will_start || (unit->main_pid && unit->main_pid != life->main_pid))) {
        enter(life, LIFE_DOWN, "Its unit was restarted meanwhile.");
    } else if (!is_up || will_start) {
        enter(life, LIFE_STARTING, is_starting ? "Its unit is starting." : "Its unit is waiting to start.");
    } else {
        if (unit->main_pid)
            life->main_pid = unit->main_pid;
        enter_running(life, fact->listens);
    }
}

static void observe_process(struct life *life, const struct life_fact *fact, uint64_t now_ms)
{
    const struct node_process *process = &fact->process;
    bool was_missed = life->was_missed;
    life->was_missed = !process->is_found;

    if (life->holder.has_lock && (!process->has_lock || process->pid != life->holder.pid)) {
        enter(life, LIFE_DOWN, "Kafka's process has ended.");
    } else if (process->is_found) {
        life->holder = *process;
        enter_running(life, fact->listens);
    } else if (life->was_seen) {
        /* A start script hands over to java, and for an instant during an exec a process shows no command. */
        if (was_missed)
            enter(life, LIFE_DOWN, "Kafka's process has ended.");
    } else if (process->reading.error) {
        enter(life, LIFE_UNKNOWN, "This user may not see whether Kafka is running.");
    } else {
        enter(life, stage_of_missing(life, now_ms), "No process holds Kafka's lock, or runs Kafka with this config.");
    }
}

void unit_state_end_texts(struct unit_state *unit)
{
    TEXT_END(unit->active);
    TEXT_END(unit->sub);
    TEXT_END(unit->result);
    TEXT_END(unit->job);
}

bool unit_state_tells(const struct unit_state *unit)
{
    return unit->reading.reached && !(text_equal(unit->sub, "exited") && !unit->job[0]);
}

void life_observe(struct life *life, const struct life_fact *fact, uint64_t now_ms)
{
    if (life->stage == LIFE_DOWN)
        return;
    if (!life->has_looked)
        life->began_ms = now_ms;
    life->has_looked = true;

    if (fact->unit.reading.error)
        enter(life, LIFE_UNKNOWN, "systemd does not say whether Kafka is running.");
    else if (unit_state_tells(&fact->unit))
        observe_unit(life, fact, now_ms);
    else
        observe_process(life, fact, now_ms);
}
