/* The order in which a log dir is examined: once and wholly, or again and again for the daemon. */
#include "node/probe/entries.h"
#include "node/probe/quick_probe.h"
#include "node/probe/scan.h"

#include <kwarden/clock.h>

#include <unistd.h>

#define PROGRESS_INTERVAL_US 25000
#define SCANNING "reading its files"

static struct scan scan_of(const struct dir_job *job, const struct place_fact *place, const struct quick_probe *quick,
                           struct fact_sink *sink)
{
    return (struct scan){
        .job = job,
        .sink = sink,
        .place = place,
        .dir_fd = quick->fd,
        .uid = geteuid(),
        .clean = quick->clean,
        .live = quick->live,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
    };
}

static void *run_scan(void *scan)
{
    scan_contents(scan);
    return NULL;
}

/* Returns false when the scan has ended, and true when it has made progress, which is then reported. */
static bool await_progress(struct scan *scan, pthread_t thread)
{
    do {
        if (clock_join_within(thread, PROGRESS_INTERVAL_US))
            return false;
    } while (atomic_exchange(&scan->progress, 0) + atomic_exchange(&scan->reads.steps, 0) == 0);

    scan_send_totals(scan);
    probe_step(scan->sink, SCANNING);
    return true;
}

/*
 * The write runs beside the scan, so that a frozen disk still gets its contents reported. It runs on the thread that
 * reports progress, so that a long scan cannot hide a write that hangs.
 */
void probe_dir(const struct dir_job *job, const struct place_fact *place, struct fact_sink *sink)
{
    cleanup(quick_probe_done) struct quick_probe quick = quick_probe_begin(job, place, sink);
    if (quick.fd < 0)
        return;

    pthread_t thread;
    struct scan scan = scan_of(job, place, &quick, sink);
    bool threaded = pthread_create(&thread, NULL, run_scan, &scan) == 0;
    quick_probe_write(&quick, sink);

    probe_step(sink, SCANNING);
    if (!threaded)
        scan_contents(&scan);
    while (threaded && await_progress(&scan, thread))
        continue;
}

/*
 * A running broker changes the dir's times every few seconds with its checkpoints, so they tell nothing. The link count
 * shows every directory that comes or goes, where the filesystem keeps one. It does not show a new name.
 */
static bool listing_stands(const struct dir_facts *earlier, const struct quick_probe *quick)
{
    return earlier && quick->live && quick->links > 2 && quick->links == earlier->dir.links &&
           reading_is_known(earlier->entries.reading);
}

/* The worker may no longer be root, so what it saw of lost+found at first stands. */
static void repeat_place(const char *path, const struct place_fact *first, struct fact_sink *sink,
                         struct place_fact *out)
{
    probe_place(path, sink, out);
    out->lost_found = first->lost_found;
    out->lost_found_count = first->lost_found_count;
    FACT_SEND(sink, FACT_PLACE, out);
}

static struct quick_probe run_quick_probe(const struct dir_job *job, const struct place_fact *place,
                                          struct fact_sink *sink)
{
    struct quick_probe quick = quick_probe_begin(job, place, sink);
    if (listing_stands(job->earlier, &quick))
        FACT_SEND(sink, FACT_LISTING_STANDS, &(bool){true});
    else if (quick.fd >= 0 && job->holds_partitions)
        probe_entries(quick.fd, sink);

    /* Only the mount table shows that ext4 has made itself read-only, and `place` may be from an earlier one. */
    if (quick.fd >= 0 && !quick_probe_write(&quick, sink) && job->earlier)
        repeat_place(job->path, place, sink, &(struct place_fact){0});
    FACT_SEND(sink, FACT_QUICK_DONE, &(bool){true});
    return quick;
}

static void repeat_quick_probe(const struct dir_job *job, const struct place_fact *first, struct fact_sink *sink)
{
    struct place_fact place;
    repeat_place(job->path, first, sink, &place);
    struct quick_probe quick = run_quick_probe(job, &place, sink);
    quick_probe_done(&quick);
    probe_step(sink, SCANNING);
}

void probe_watched_dir(const struct dir_job *job, const struct place_fact *place, struct fact_sink *sink)
{
    cleanup(quick_probe_done) struct quick_probe quick = run_quick_probe(job, place, sink);
    if (quick.fd < 0 || job->skips_scan)
        return;

    pthread_t thread;
    struct scan scan = scan_of(job, place, &quick, sink);
    probe_step(sink, SCANNING);
    bool threaded = pthread_create(&thread, NULL, run_scan, &scan) == 0;
    if (!threaded)
        scan_contents(&scan);

    /* Only progress leads to another quick probe, so that those cannot hide a scan that hangs. */
    for (uint64_t looked_ms = clock_now_ms(); threaded && await_progress(&scan, thread);) {
        if (clock_now_ms() - looked_ms >= job->repeat_ms) {
            repeat_quick_probe(job, place, sink);
            looked_ms = clock_now_ms();
        }
    }
    struct scan_done_fact done = {quick_probe_is_outdated(&quick)};
    FACT_SEND(sink, FACT_SCAN_DONE, &done);
}
