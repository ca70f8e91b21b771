/* The room that a start needs of a filesystem, the ballast that keeps some in reserve, and moves. No I/O. */
#pragma once

#include <kwarden/rules.h>

struct room {
    uint64_t bytes, inodes;
};

/* Of the filesystem that this dir is on, for all the node's dirs on it. */
struct room room_needed(const struct snapshot *snapshot, size_t dir);
struct room room_free(const struct snapshot *snapshot, size_t dir);

/* Whether it says that there is too little. */
bool finding_is_about_room(enum finding_id id);

/* What a partition gives back at least when it leaves, and what its copy takes at most. */
struct room room_freed_by(const struct partition_fact *partition);
struct room room_of_copy(const struct partition_fact *partition);

/* How large its ballast is to be, or 0 for none. */
uint64_t ballast_size(const struct space_fact *space, const struct thresholds *limits);

/* Whether a ballast of that size would leave the broker as much again, and bring about no critical finding. */
bool ballast_has_room(const struct snapshot *snapshot, size_t dir, const struct thresholds *limits);

/* The dir on this one's filesystem that has a ballast, spent or not, or else the first on it. */
size_t ballast_home(const struct snapshot *snapshot, size_t dir);

/* Why no partition may be moved into that dir, as a clause, or NULL. */
const char *move_target_flaw(const struct snapshot *snapshot, const struct report *report, size_t dir);

/* Such a log is not moved: in a dir that was closed cleanly, Kafka would keep the later segments, and leave a gap. */
bool recovery_would_cut(const struct dir_facts *facts, const struct partition_fact *partition);

/* Plans the move of a partition to a dir. Returns why it must not be made, as a clause, or NULL. */
const char *move_plan(struct pool *pool, const struct snapshot *snapshot, const struct report *report,
                      const char *partition, size_t to, struct action *out);

/* In a worker: how fast each topic grew on a dir's filesystem before the broker stopped. */
enum { FACT_GROWTH = FIRST_OWN_FACT };

#define MAX_GROWING_TOPICS 3

struct growth_fact {
    double bytes_per_second; /* Of all topics. */
    uint32_t count;
    struct topic_growth {
        char name[NAME_MAX + 1];
        uint64_t bytes;
        double bytes_per_second;
    } largest[MAX_GROWING_TOPICS];
};

struct growth_facts {
    struct job_result job;
    struct growth_fact growth;
};

extern const struct fact_table growth_table;

void probe_growth(const struct snapshot *snapshot, size_t dir, struct fact_sink *sink);
