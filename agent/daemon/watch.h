/* One log dir under watch: its one worker, and how each look changes what the snapshot says of it. */
#pragma once

#include "daemon/daemon.h"
#include "daemon/trend.h"
#include "survey/tasks.h"

/* Digests of a surface, by which the next one shows what has become of the latest scan. */
struct marks {
    uint64_t disk;     /* If this changes, the scan was of something else. */
    uint64_t contents; /* If this changes, it is out of date. */
    uint64_t errors;
    bool was_held;
};

struct watch {
    struct daemon *daemon;
    char *path;
    struct dir_facts *facts; /* In the snapshot. NULL once only a stuck worker is left of the watch. */
    struct dir_argument argument;
    bool is_former;

    struct slot slot;
    struct dir_facts *fresh; /* What the worker is filling. */
    uint64_t round;
    bool wants_look, wants_scan;

    bool is_scanning; /* The worker is past its first look at the surface. */
    bool is_in_surface, scan_is_void, scan_has_failed;

    /* When the worker, and its present look, began. */
    uint64_t started_ms, look_began_ms;
    /* When the latest look and scan that came to an end began, and since when there has been no scan. */
    uint64_t looked_ms, scanned_ms, unscanned_ms;

    struct marks marks;
    bool has_been_locked;
    int32_t locked_by;
    struct trend bytes, inodes;
};

struct watch *watch_new(struct daemon *daemon, const char *path);
void watch_free(struct watch *watch);

/* Starts a worker if one is wanted and the slot is vacant. A dir that is muted loses its worker and its facts. */
void watch_start_if_due(struct watch *watch);

/* Kills the worker. What it was to do is wanted again. */
void watch_interrupt(struct watch *watch);

/* Brings the history in its facts up to date, before a verdict. */
void watch_update_history(struct watch *watch, const struct lock_fact *broker);

/* Forgets a lock that cannot be looked at again, once its holder has ended. */
void watch_drop_dead_lock(struct watch *watch);
