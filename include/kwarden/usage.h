/*
 * The trends of space and inodes of all log dirs, and their way from one run of the daemon to the next. No I/O and no
 * clock.
 */
#pragma once

#include <kwarden/trend.h>

#include <jansson.h>

/* There is room for each dir on two filesystems: its own, and the one under it while that is not mounted. */
#define USAGE_MAX_DIRS ((size_t)2 * MAX_DIRS)

/* Of one path on one filesystem. It has no pointers, so it can be a fact. */
struct dir_usage {
    uint64_t key;
    struct trend bytes, inodes;
};

/* All zeros has seen nothing yet. */
struct usage {
    ARRAY(struct dir_usage *) dirs;
};

/* The trends to add a sample to, which are new if need be. The pointer is good until the next call here. */
struct dir_usage *usage_of(struct usage *usage, const char *path, const char *fs_id, uint64_t now_s);

/* Takes over the trends of an earlier run, unless this run has watched that dir for longer. */
void usage_adopt(struct usage *usage, const struct dir_usage *earlier);

/* Whether any dir has been watched for long enough to have something to keep. */
bool usage_is_worth_storing(const struct usage *usage);

void usage_done(struct usage *usage);

/* Uptime never jumps, and begins again with each boot. The date outlasts a boot, and may be wrong. */
struct moment {
    char boot_id[33];
    uint64_t uptime_s;
    int64_t date_s;
};

void usage_store(const struct usage *usage, const struct moment *now, json_t *stored);

/*
 * Reads the stored dir of that index, with its times moved to the uptime of `now`. Returns false if it is too old, or
 * makes no sense: `stored` is not trusted.
 */
bool usage_read(const json_t *stored, size_t index, const struct moment *now, struct dir_usage *out);
size_t usage_stored_count(const json_t *stored);
