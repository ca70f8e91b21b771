/* mutes.json in the state dir: the log dirs that the daemon leaves alone, each until a time. */
#pragma once

#include "survey/errand.h"

#define MUTES_FILE "mutes.json"
#define MUTE_LONGEST_S (INT64_C(365) * 86400)

struct mute {
    char path[PATH_MAX];
    int64_t until;
};

struct mute_facts {
    struct errand errand;
    ARRAY(struct mute) all;
};

struct mute_change {
    const char *state_dir;
    const char *path;
    int64_t until; /* 0 ends the mute. */
};

/* A state dir or a file that is not there holds no mutes. */
struct task task_for_mutes(const char *state_dir, struct mute_facts *out);

/* Makes the change, and drops the mutes that have run out. A damaged file is replaced. */
struct task task_for_mute_change(const struct mute_change *change, struct errand *out);

/* Until when the path is muted, or 0. */
int64_t mute_facts_until(const struct mute_facts *facts, const char *path, int64_t now);
void mute_facts_done(struct mute_facts *facts);
