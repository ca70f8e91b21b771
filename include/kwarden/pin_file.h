/* The contents of pins.json: the pins, those that were retired, and the removals that were accepted. No I/O. */
#pragma once

#include <kwarden/node_facts.h>

struct machine {
    char id[sizeof(((struct pin *)NULL)->machine)]; /* Empty without /etc/machine-id. */
    char host[sizeof(((struct pin *)NULL)->host)];
};

struct pins_change {
    const char *state_dir;
    const struct user_fact *owner; /* Makes the state dir for this user if it is missing. NULL for not to. */

    const struct pin *record;
    size_t record_count;

    /* NULL, or for each record: no broker holds the dir or is about to, so its pin may only gain. */
    const bool *is_unused;

    /* NULL, or with `record`: this node's pins for paths that its config does not name are retired. */
    const struct node_config *node;

    const char *const *accept; /* Paths whose pins are retired. */
    size_t accept_count;
    const char *const *removals; /* Partitions, as TOPIC-N, whose records were removed on purpose. */
    size_t removal_count;
};

bool pin_file_is_sound(const json_t *document);

/* Sends each pin, and what was accepted. */
void pin_file_send(const json_t *document, const struct machine *machine, struct fact_sink *sink);

/* A pin that is replaced by another identity, or retired, is kept as history. */
void pin_file_apply(json_t *document, const struct pins_change *change, const struct machine *machine);
