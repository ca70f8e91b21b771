/* peers.json in the state dir: the brokers that the daemon last saw, for when this node's own is down. */
#pragma once

#include "worker/job.h"

#include <kwarden/cluster_facts.h>

/* Enough to find a way in. Each is tried whenever no bootstrap address works. */
#define MOST_PEERS 16

struct peers {
    uint64_t route;  /* A digest of the settings that they were reached with. Other settings have other peers. */
    char *addresses; /* With commas between, or NULL. */
    bool are_read, are_unsaved;
};

/* In a worker: sends the stored addresses as text. */
void peers_read(const char *state_dir, const struct peers *peers, struct fact_sink *sink);

/* In a worker. The addresses that are stored stay, as far as there is room: they may not have been read. */
void peers_write(const char *state_dir, const struct peers *peers, struct fact_sink *sink);

/* Remembers the brokers that the facts list, unless they are of another cluster than `cluster_id`, which may be NULL.
 */
void peers_learn(struct peers *peers, const struct cluster_facts *facts, const char *cluster_id);

/* The first MOST_PEERS addresses of two lists, each once. The caller frees it. */
char *peers_merge(const char *newer, const char *older);
