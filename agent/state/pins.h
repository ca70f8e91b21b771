/*
 * pins.json in the state dir, and its copy. These run in a worker. If that is root's, it becomes the owner of the state
 * dir first, since the owner can put anything there.
 */
#pragma once

#include <kwarden/snapshot.h>

#define PINS_FILE "pins.json"

/* Sends each pin, what was accepted, and then how it went. */
void pins_read(const char *state_dir, struct fact_sink *sink);

struct pins_change {
    const char *state_dir;
    const struct user_fact *owner; /* Makes the state dir for this user if it is missing. NULL for not to. */

    const struct pin *record;
    size_t record_count;
    const bool *is_unused; /* NULL, or for each record: no broker holds or is about to hold the dir, so its pin may only
                              gain. */
    const struct node_config
        *node; /* With `record`: the node's pins for other paths than these are retired. May be NULL. */

    const char *const *accept; /* Paths whose pins are retired. */
    size_t accept_count;
    const char *const *removals; /* Partitions, as TOPIC-N, whose records were removed on purpose. */
    size_t removal_count;
};

/* Sends how it went. A pin that is replaced by another identity, or retired, is kept in the file as history. */
void pins_update(const struct pins_change *change, struct fact_sink *sink);
