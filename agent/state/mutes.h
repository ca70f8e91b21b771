/* mutes.json in the state dir: the log dirs that the daemon leaves alone, or the whole node, each until a time. */
#pragma once

#include "worker/job.h"

#include <linux/limits.h>

#define MUTES_FILE "mutes.json"
#define MUTE_LONGEST_S (INT64_C(365) * 86400)

struct mute {
    char path[PATH_MAX];
    int64_t until;
};

struct mute_facts {
    struct job_result job;
    ARRAY(struct mute) all;
    int64_t node_until;
};

struct mute_change {
    const char *state_dir;
    const char *path; /* NULL for the whole node. */
    int64_t until;    /* 0 ends the mute. */
};

extern const struct fact_table mute_table;

/* In a worker: sends each mute, and its result. A state dir or a file that is not there holds none. */
void mutes_read(const char *state_dir, struct fact_sink *sink);

/* Makes the change, and drops the mutes that have run out. */
struct job mute_change_job(const struct mute_change *change);

/* Until when the path, or with NULL the whole node, is muted, or 0. */
int64_t mute_facts_until(const struct mute_facts *facts, const char *path, int64_t now);
