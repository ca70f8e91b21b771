/* One log dir that the daemon watches: its one job, and how each answer changes what the snapshot says of it. */
#pragma once

#include "collect/collector.h"

struct watch {
    struct collection *collection;
    char *path;
    struct dir_facts *facts; /* In the snapshot. NULL once only a stuck worker is left of the watch. */
    struct dir_job input;
    bool is_former; /* The config no longer names it. */

    struct job job;
    struct dir_facts *fresh; /* What the job is filling. */
    uint64_t round;
    bool wants_probe, wants_scan;
    bool scan_is_due, scan_is_routine; /* Only the clock asks for the next one, and asked for the present one. */
    unsigned shortcuts;                /* How many quick probes in a row have built on earlier facts. */

    bool is_scanning; /* The job is past its first quick probe. */
    bool is_in_quick_probe, scan_is_outdated, scan_has_failed;

    /* When the job, and its present quick probe, began. */
    uint64_t started_ms, probe_began_ms;
    /* When the latest quick probe and scan that came to an end began, and since when there has been no scan. */
    uint64_t probed_ms, scanned_ms, unscanned_ms;

    struct dir_digests digests;
    bool has_been_locked;
    int32_t locked_by;
};

struct watch *watch_new(struct collection *collection, const char *path);
void watch_free(struct watch *watch);

/* Starts its job if one is wanted and none is busy. A dir that is muted loses its job and its facts. */
void watch_start_if_due(struct watch *watch);

/* Cancels the job. What it was to do is wanted again. */
void watch_interrupt(struct watch *watch);

/* For a dir whose facts start from nothing. */
void watch_start_over(struct watch *watch);

/* Brings the history in its facts up to date, before a report. */
void watch_update_history(struct watch *watch, const struct lock_fact *broker);

/* Forgets a lock that cannot be checked again, once its holder has ended. */
void watch_drop_dead_lock(struct watch *watch);
