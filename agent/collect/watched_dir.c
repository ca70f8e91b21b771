#include "collect/watched_dir.h"
#include "state/mutes.h"

#include <kwarden/clock.h>

#include <stdlib.h>

/* The mount table and the listing are half of a quick probe's cost, so a quiet dir gets them only in one of so many. */
#define THOROUGH_EVERY 6

static void compare_digests(struct watch *watch)
{
    struct dir_digests now = dir_facts_digest(watch->facts), before = watch->digests;
    watch->digests = now;
    if (now.disk != before.disk) {
        dir_facts_forget_scan(watch->facts);
        watch->unscanned_ms = clock_now_ms();
        watch->wants_scan = true;
        watch->scan_is_outdated = watch->is_scanning;
    }

    /* A scan after a clean stop would find little, and would get in the way of an umount. */
    bool stopped_cleanly = before.was_held && !now.was_held && watch->facts->dir.has_marker;
    watch->wants_scan |= now.contents != before.contents && !stopped_cleanly;
    if (before.disk && (now.disk != before.disk || now.errors != before.errors)) {
        collect_request(watch->collection, COLLECT_KERNEL);
        watch->wants_scan = true;
    }

    /* The broker's user is guessed from the dirs' owner, so it is guessed again once they are mounted. */
    if (before.disk && now.disk != before.disk && watch->collection->snapshot->user.viewpoint == VIEW_CALLER)
        collect_request(watch->collection, COLLECT_USER);
}

static void sample(struct watch *watch)
{
    const struct dir_facts *facts = watch->facts;
    struct dir_history *history = &watch->facts->history;
    uint64_t now_s = clock_uptime_s(), slow_us = watch->collection->options->settings.slow_write_ms * 1000;
    if (dir_facts_tell_space(facts)) {
        struct dir_usage *usage = usage_of(&watch->collection->memory.usage, watch->path, facts->space.fs_id, now_s);
        history->bytes = trend_add(&usage->bytes, now_s, facts->space.free_bytes, facts->space.total_bytes);
        history->inodes = trend_add(&usage->inodes, now_s, facts->space.free_inodes, facts->space.total_inodes);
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

static void take_quick_probe(struct watch *watch)
{
    struct dir_facts *facts = watch->facts;
    dir_facts_take_quick(facts, watch->fresh);
    compare_digests(watch);
    sample(watch);
    watch->probed_ms = watch->probe_began_ms;
    watch->is_in_quick_probe = false;

    bool opens = reading_is_known(facts->dir.reading);
    if (!watch->input.skips_scan && !watch->is_scanning) {
        watch->is_scanning = opens;
        watch->wants_scan = watch->scan_is_due = false;
    }

    /* Trouble that lies deeper in the dir is not over just because the quick probe works. */
    watch->scan_has_failed &= opens && !watch->is_former;
    if (!watch->scan_has_failed)
        facts->job = (struct job_result){.state = JOB_DONE};
    if (watch->is_scanning)
        watch->collection->has_news = true;
}

static void take_scan(struct watch *watch, const struct scan_done_fact *done)
{
    const struct snapshot *snapshot = watch->collection->snapshot;
    size_t index = (size_t)(watch->facts - snapshot->dirs);
    watch->is_scanning = watch->scan_has_failed = false;
    watch->facts->job = (struct job_result){.state = JOB_DONE};
    if (done->disturbed || watch->scan_is_outdated) {
        watch->wants_scan = true;
        return;
    }

    dir_facts_take_scan(watch->facts, watch->fresh);
    watch->scanned_ms = watch->started_ms;
    watch->input.scan_number++;
    watch->collection->pins_are_due = true;
    if (snapshot_voter_id_changed(snapshot, index) || snapshot_may_lack_voters(snapshot, index))
        collect_request(watch->collection, COLLECT_HISTORY);
}

static void on_fact(struct job *job, unsigned type)
{
    struct watch *watch = job->context;
    if (type == FACT_QUICK_DONE) {
        take_quick_probe(watch);
    } else if (type == FACT_SCAN_DONE) {
        take_scan(watch, &watch->fresh->scan_done);
    } else if (type == FACT_PLACE && !watch->is_in_quick_probe) {
        watch->is_in_quick_probe = true;
        watch->probe_began_ms = clock_now_ms();
    }
}

static void take_failure(struct watch *watch)
{
    struct dir_facts *facts = watch->facts, *fresh = watch->fresh;
    facts->job = fresh->job;
    watch->scan_has_failed |= !watch->is_in_quick_probe && watch->is_scanning;
    watch->wants_scan |= watch->is_scanning;
    if (watch->is_in_quick_probe)
        dir_facts_take_unfinished(facts, fresh);
}

static void drop_fresh(struct watch *watch)
{
    if (watch->fresh)
        dir_facts_done(watch->fresh);
    free(watch->fresh);
    watch->fresh = NULL;
    watch->is_scanning = false;
}

static void on_end(struct job *job)
{
    struct watch *watch = job->context;
    bool failed = watch->fresh->job.state != JOB_DONE, was_quick = watch->input.skips_scan;
    if (failed)
        take_failure(watch);
    drop_fresh(watch);

    /* A scan that a quick probe has called for follows at once. Anything that failed waits for the next round. */
    bool opens = reading_is_known(watch->facts->dir.reading);
    if (failed)
        watch->wants_probe = job_is_busy(&watch->job);
    else if (was_quick && watch->wants_scan && opens && !watch->is_former)
        watch->wants_probe = true;
    watch->collection->has_news = true;
}

struct watch *watch_new(struct collection *collection, const char *path)
{
    struct watch *watch = xcalloc(1, sizeof(*watch));
    watch->collection = collection;
    watch->input = (struct dir_job){.path = watch->path = xstrdup(path), .threads = 1};
    return watch;
}

void watch_free(struct watch *watch)
{
    job_done(&watch->job);
    drop_fresh(watch);
    free(watch->path);
    free(watch);
}

void watch_interrupt(struct watch *watch)
{
    if (!job_is_running(&watch->job))
        return;

    job_cancel(&watch->job);
    watch->wants_probe = true;
    watch->wants_scan |= watch->is_scanning;
    drop_fresh(watch);
}

void watch_start_over(struct watch *watch)
{
    watch->digests = (struct dir_digests){0};
    watch->unscanned_ms = clock_now_ms();
    watch->wants_probe = watch->wants_scan = true;
    if (job_is_busy(&watch->job))
        watch->facts->job =
            (struct job_result){JOB_HUNG, watch->job.result.timeout_ms, .step = "waiting for an earlier check to end"};
}

/* The lock is kept, or a broker with one dir would seem to have stopped. */
static void apply_mute(struct watch *watch, int64_t until)
{
    struct dir_facts *facts = watch->facts;
    if (until && !facts->history.muted_until) {
        struct lock_fact lock = facts->lock;
        watch_interrupt(watch);
        dir_facts_done(facts);
        facts->lock = lock;
        watch->scan_has_failed = false;
    } else if (!until && facts->history.muted_until) {
        watch_start_over(watch);
    }
    facts->history.muted_until = until;
}

/* A quick job runs as the broker, who cannot read lost+found or the way to a closed dir. Such a dir gets none. */
static bool is_healthy(const struct dir_facts *facts)
{
    return facts->job.state == JOB_DONE && reading_is_known(facts->dir.reading) && facts->place.lost_found_count == 0;
}

/* A finding that compares dirs needs listings of the same age, so there is no shortcut while one is suspected. */
static bool is_quiet(const struct watch *watch)
{
    const struct report *report = watch->collection->report;
    return report && report->suspects.count == 0 && watch->facts->lock.held && !watch->facts->place.missing_mount[0] &&
           reading_is_known(watch->facts->write.reading);
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct watch *watch = input;
    struct dir_job job = watch->input;
    if (watch->shortcuts && probe_place_stands(watch->path, watch->facts, sink)) {
        job.earlier = watch->facts;
        probe_watched_dir(&job, &job.earlier->place, sink);
        return;
    }

    struct place_fact place;
    job.scanned = watch->scan_is_routine ? watch->facts : NULL;
    probe_place(watch->path, sink, &place);
    user_assume(&watch->collection->snapshot->user.user);
    probe_watched_dir(&job, &place, sink);
}

void watch_start_if_due(struct watch *watch)
{
    const struct collection *collection = watch->collection;
    const struct settings *settings = &collection->options->settings;
    apply_mute(watch, mute_facts_until(source_of(collection, COLLECT_MUTES)->facts, watch->path, time(NULL)));
    if (!watch->wants_probe || job_is_busy(&watch->job) || watch->facts->history.muted_until)
        return;

    watch->wants_probe = watch->scan_is_outdated = false;
    watch->is_in_quick_probe = true;
    watch->round = collection->round;
    watch->started_ms = watch->probe_began_ms = clock_now_ms();
    watch->input.skips_scan = !(watch->wants_scan || watch->scan_is_due) || watch->is_former;
    watch->scan_is_routine = !watch->wants_scan;
    watch->input.repeat_ms = settings->interval_ms;
    watch->fresh = xcalloc(1, sizeof(*watch->fresh));

    bool is_quick = watch->input.skips_scan && is_healthy(watch->facts);
    watch->shortcuts = is_quick && is_quiet(watch) ? (watch->shortcuts + 1) % THOROUGH_EVERY : 0;
    watch->job = (struct job){
        .name = watch->input.skips_scan ? "quick_check" : "full_scan",
        .subject = watch->path,
        .run = probe,
        .input = watch,
        .user = is_quick ? &collection->snapshot->user.user : NULL,
        .table = &dir_table,
        .facts = watch->fresh,
        .timeout_ms = settings->io_timeout_ms,
        .is_quick = is_quick,
        .on_fact = on_fact,
        .on_end = on_end,
        .context = watch,
    };
    job_start(&watch->job);
}

void watch_drop_dead_lock(struct watch *watch)
{
    struct lock_fact *lock = &watch->facts->lock;
    if (watch->facts->job.state != JOB_DONE && lock->held && lock->pid > 0 && kill(lock->pid, 0) < 0 && errno == ESRCH)
        *lock = (struct lock_fact){0};
}

void watch_update_history(struct watch *watch, const struct lock_fact *broker)
{
    const struct collection *collection = watch->collection;
    struct dir_facts *facts = watch->facts;
    watch->has_been_locked &= broker && broker->pid == watch->locked_by;
    facts->history.was_locked = watch->has_been_locked;
    facts->history.awaits_scan = reading_is_known(facts->dir.reading) && !facts->totals.complete && !watch->is_former &&
                                 clock_now_ms() - watch->unscanned_ms >= collection->options->settings.io_timeout_ms;
}
