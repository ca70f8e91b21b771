/* The brokers that the daemon last saw, for when this node's own is down. They are kept in the state dir. */
#pragma once

#include "survey/errand.h"

/* Enough to find a way in. Each is tried whenever no bootstrap address works. */
#define MOST_PEERS 16

struct peers {
    const char *state_dir;
    uint64_t way;          /* Stands for the settings that they were reached with. Other settings have other peers. */
    const char *addresses; /* To write, with commas between. */
};

/* The errand's text is the addresses, or empty. */
struct task task_for_reading_peers(const struct peers *peers, struct errand *out);

/* The addresses that are stored stay, as far as there is room: the caller may not have been able to read them. */
struct task task_for_writing_peers(const struct peers *peers, struct errand *out);

/* The first MOST_PEERS addresses of two lists, each once. The caller frees it. */
char *peers_merge(const char *newer, const char *older);
