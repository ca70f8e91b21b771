#include "daemon/watch.h"
#include "daemon/inputs.h"
#include "daemon/pinner.h"
#include "daemon/rounds.h"

#include <kwarden/io.h>

#include <stdlib.h>

#define DIGEST(...)                                                                                                    \
    span_digest((struct span){(const char *)(const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})})

static struct marks marks_of(const struct dir_facts *facts)
{
    /* A running broker changes its entries all the time. The regular scans keep up with that. */
    uint64_t entries = facts->write.had_name ? 0 : facts->dir.changed_ns;
    for (size_t i = 0; i < facts->partition_keys.count; i++)
        entries += facts->partition_keys.items[i];

    return (struct marks){
        .disk = DIGEST((uint64_t)facts->dir.reading.error, facts->dir.device, facts->dir.inode,
                       error_blames_storage(facts->write.reading.error), facts->dir.has_metadata_log,
                       facts->entries.partitions_listed > 0),
        .contents = DIGEST(facts->lock.held, (uint64_t)facts->lock.pid, facts->meta.contents_digest,
                           facts->dir.has_marker, facts->lock.held ? 0 : entries),
        .errors = DIGEST(facts->health.error_count, facts->place.read_only, facts->write.reading.error == EROFS),
        .was_held = facts->lock.held,
    };
}

static void compare_marks(struct watch *watch)
{
    struct marks now = marks_of(watch->facts), before = watch->marks;
    watch->marks = now;
    if (now.disk != before.disk) {
        dir_facts_forget_scan(watch->facts);
        watch->unscanned_ms = daemon_now_ms(watch->daemon);
        watch->wants_scan = true;
        watch->scan_is_void = watch->is_scanning;
    }

    /* A scan after a clean stop would find little, and would get in the way of an umount. */
    bool stopped_cleanly = before.was_held && !now.was_held && watch->facts->dir.has_marker;
    watch->wants_scan |= now.contents != before.contents && !stopped_cleanly;
    if (before.disk && (now.disk != before.disk || now.errors != before.errors)) {
        inputs_refresh(watch->daemon, INPUT_KERNEL);
        watch->wants_scan = true;
    }

    /* With the dirs unmounted, there was no owner to look as. */
    if (before.disk && now.disk != before.disk && watch->daemon->snapshot->user.viewpoint == VIEW_CALLER)
        inputs_refresh(watch->daemon, INPUT_USER);
}

static void sample(struct watch *watch)
{
    const struct dir_facts *facts = watch->facts;
    struct dir_history *history = &watch->facts->history;
    uint64_t now_s = daemon_uptime_s(), slow_us = daemon_settings(watch->daemon)->slow_write_ms * 1000;
    if (reading_is_known(facts->space.reading)) {
        history->bytes = trend_add(&watch->bytes, now_s, facts->space.free_bytes, facts->space.total_bytes);
        history->inodes = trend_add(&watch->inodes, now_s, facts->space.free_inodes, facts->space.total_inodes);
    }
    if (reading_is_known(facts->write.reading)) {
        history->slow_writes = slow_us && facts->write.latency_us >= slow_us ? history->slow_writes + 1 : 0;
        history->fast_writes = !slow_us || facts->write.latency_us < slow_us / 2 ? history->fast_writes + 1 : 0;
    }
    if (facts->lock.held) {
        watch->has_been_locked = true;
        watch->locked_by = facts->lock.pid;
    }
}

static void take_surface(struct watch *watch)
{
    struct dir_facts *facts = watch->facts;
    dir_facts_take_surface(facts, watch->fresh);
    compare_marks(watch);
    sample(watch);
    watch->looked_ms = watch->look_began_ms;
    watch->is_in_surface = false;

    bool opens = reading_is_known(facts->dir.reading);
    if (!watch->argument.job.surface_only && !watch->is_scanning) {
        watch->is_scanning = opens;
        watch->wants_scan = false;
    }

    /* Trouble that lies deeper in the dir is not over just because its surface answers. */
    watch->scan_has_failed &= opens && !watch->is_former;
    if (!watch->scan_has_failed)
        facts->run = (struct run){.state = RUN_DONE};
    if (watch->is_scanning)
        rounds_take_news(watch->daemon);
}

static void take_scan(struct watch *watch, const struct scan_done_fact *done)
{
    const struct snapshot *snapshot = watch->daemon->snapshot;
    size_t index = (size_t)(watch->facts - snapshot->dirs);
    watch->is_scanning = watch->scan_has_failed = false;
    watch->facts->run = (struct run){.state = RUN_DONE};
    if (done->disturbed || watch->scan_is_void) {
        watch->wants_scan = true;
        return;
    }

    dir_facts_take_scan(watch->facts, watch->fresh);
    watch->scanned_ms = watch->started_ms;
    pinner_request(watch->daemon);
    if (snapshot_voter_id_changed(snapshot, index))
        inputs_refresh(watch->daemon, INPUT_HISTORY);
}

static bool add(void *context, enum fact_type type, const void *data, size_t size)
{
    struct watch *watch = context;
    if (type == FACT_SURFACE_DONE) {
        take_surface(watch);
        return true;
    }
    if (type == FACT_SCAN_DONE && size == sizeof(struct scan_done_fact)) {
        take_scan(watch, data);
        return true;
    }
    if (type == FACT_PLACE && !watch->is_in_surface) {
        watch->is_in_surface = true;
        watch->look_began_ms = daemon_now_ms(watch->daemon);
    }
    return dir_facts_add(watch->fresh, type, data, size);
}

/* Where the dir lies and who holds it are kept until something else is known. */
static void take_failure(struct watch *watch)
{
    struct dir_facts *facts = watch->facts, *fresh = watch->fresh;
    facts->run = fresh->run;
    watch->scan_has_failed |= !watch->is_in_surface && watch->is_scanning;
    watch->wants_scan |= watch->is_scanning;
    if (!watch->is_in_surface)
        return;

    if (!fresh->place.reading.reached)
        fresh->place = facts->place;
    if (!fresh->lock.reading.reached)
        fresh->lock = facts->lock;
    if (!fresh->entries.reading.reached) {
        fresh->partition_keys.count = 0;
        for (size_t i = 0; i < facts->partition_keys.count; i++)
            ARRAY_PUSH(fresh->partition_keys, facts->partition_keys.items[i]);
    }
    dir_facts_take_surface(facts, fresh);
}

static void drop_fresh(struct watch *watch)
{
    if (watch->fresh)
        dir_facts_done(watch->fresh);
    free(watch->fresh);
    watch->fresh = NULL;
    watch->is_scanning = false;
}

static void on_end(void *context)
{
    struct watch *watch = context;
    bool failed = watch->fresh->run.state != RUN_DONE, was_surface_only = watch->argument.job.surface_only;
    if (failed)
        take_failure(watch);
    drop_fresh(watch);

    /* A scan that a look has called for follows at once. Anything that failed waits for the next round. */
    bool opens = reading_is_known(watch->facts->dir.reading);
    if (failed)
        watch->wants_look = watch->slot.worker != NULL;
    else if (was_surface_only && watch->wants_scan && opens && !watch->is_former)
        watch->wants_look = true;
    watch_start_if_due(watch);
    rounds_take_news(watch->daemon);
}

static void on_vacant(void *watch)
{
    watch_start_if_due(watch);
}

struct watch *watch_new(struct daemon *daemon, const char *path)
{
    struct watch *watch = xcalloc(1, sizeof(*watch));
    watch->daemon = daemon;
    watch->argument.job = (struct dir_job){.path = watch->path = xstrdup(path), .threads = 1};
    watch->slot = (struct slot){NULL, on_end, on_vacant, watch};
    return watch;
}

void watch_free(struct watch *watch)
{
    drop_fresh(watch);
    free(watch->path);
    free(watch);
}

void watch_interrupt(struct watch *watch)
{
    if (!slot_is_working(&watch->slot))
        return;

    slot_cancel(&watch->slot);
    watch->wants_look = true;
    watch->wants_scan |= watch->is_scanning;
    drop_fresh(watch);
}

/* The lock is kept, or a broker with one dir would seem to have stopped. */
static void apply_mute(struct watch *watch, int64_t until)
{
    struct dir_facts *facts = watch->facts;
    if (until && !facts->history.muted_until) {
        struct lock_fact lock = facts->lock;
        watch_interrupt(watch);
        dir_facts_done(facts);
        memset(facts, 0, sizeof(*facts));
        facts->lock = lock;
        watch->marks = (struct marks){0};
        watch->scan_has_failed = false;
    } else if (!until && facts->history.muted_until) {
        watch->wants_look = watch->wants_scan = true;
        watch->unscanned_ms = daemon_now_ms(watch->daemon);
        if (watch->slot.worker)
            facts->run = (struct run){RUN_HUNG, {"waiting for an earlier look to end"}, ""};
    }
    facts->history.muted_until = until;
}

/* A patrol is never root, and so may see less of the way to a closed dir, and nothing of lost+found. */
static bool suits_patrol(const struct dir_facts *facts)
{
    return facts->run.state == RUN_DONE && reading_is_known(facts->dir.reading) && facts->place.lost_found_count == 0;
}

void watch_start_if_due(struct watch *watch)
{
    struct daemon *daemon = watch->daemon;
    if (!watch->facts || !inputs_have(daemon, INPUT_MUTES))
        return;

    apply_mute(watch, inputs_muted_until(daemon, watch->path));
    if (!watch->wants_look || watch->slot.worker || watch->facts->history.muted_until)
        return;

    watch->wants_look = watch->scan_is_void = false;
    watch->is_in_surface = true;
    watch->round = daemon->round;
    watch->started_ms = watch->look_began_ms = daemon_now_ms(daemon);
    watch->argument.job.surface_only = !watch->wants_scan || watch->is_former;
    watch->argument.job.repeat_ms = daemon_settings(daemon)->interval_ms;
    watch->fresh = xcalloc(1, sizeof(*watch->fresh));

    watch->argument.user = &daemon->snapshot->user.user;

    struct task task = {work_on_watched_dir, &watch->argument, add, watch, &watch->fresh->run, 0};
    if (daemon->gathers_patrol && watch->argument.job.surface_only && suits_patrol(watch->facts))
        survey_join_patrol(&daemon->survey, &watch->slot, task);
    else
        survey_start_in(&daemon->survey, &watch->slot, task);
}

void watch_drop_dead_lock(struct watch *watch)
{
    struct lock_fact *lock = &watch->facts->lock;
    if (watch->facts->run.state != RUN_DONE && lock->held && lock->pid > 0 && kill(lock->pid, 0) < 0 && errno == ESRCH)
        *lock = (struct lock_fact){0};
}

void watch_update_history(struct watch *watch, const struct lock_fact *broker)
{
    const struct daemon *daemon = watch->daemon;
    struct dir_facts *facts = watch->facts;
    watch->has_been_locked &= broker && broker->pid == watch->locked_by;
    facts->history.was_locked = watch->has_been_locked;
    facts->history.awaits_scan = reading_is_known(facts->dir.reading) && !facts->totals.complete && !watch->is_former &&
                                 daemon_now_ms(daemon) - watch->unscanned_ms >= daemon_settings(daemon)->io_timeout_ms;
}
