/* What the rules about lost records share: how much is at stake, and whether the cluster can make up for it. */
#pragma once

#include "node/rules/judge.h"

/* In rising order. */
enum danger {
    DANGER_NONE,          /* Not worth a finding. */
    DANGER_NOT_SERVED,    /* Nobody will ask this node for those records. */
    DANGER_POSTPONED,     /* Kafka takes the dir offline before it gets that far. */
    DANGER_FETCHED_AGAIN, /* The node cannot lead before it has them back. */
    DANGER_NOT_JUDGED,
    DANGER_OF_LOSS,
};

/* A `path` starts with a partition's directory. `is_fetched_again` if a follower would get the records back. */
enum danger danger_by_standing(const struct dir_view *view, const char *path, bool is_fetched_again);

#define MOST_NAMED 10

/* The partitions of one dir that have one kind of damage. The finding speaks of the worst. */
struct loss_count {
    const void *worst; /* NULL if there is none. */
    const char *path;
    enum danger danger;
    size_t count, endangered;
    const char *named[MOST_NAMED]; /* The paths of the first that are endangered. */
};

void count_loss(struct loss_count *tally, enum danger danger, const char *path, const void *item);

/* `what` says what Kafka would do to the worst of them, and `remedy` how to keep its records. */
struct finding *found_loss(struct dir_view *view, enum finding_id id, const struct loss_count *tally, const char *what,
                           const char *remedy);

/* "offsets 0 to 29 of orders-1 (31 KiB)". */
const char *stake_text(const struct judge *judge, const char *path, struct stake stake);
struct stake stake_of_partition(const struct partition_fact *partition);

/* Adds how to start in spite of the loss. */
const char *or_go_on(const struct judge *judge, const char *remedy);
