/* The brokers that the daemon last saw, for when this node's own is down. They are kept in the state dir. */
#pragma once

#include "survey/errand.h"

struct peers {
    const char *state_dir;
    uint64_t way;          /* Stands for the settings that they were reached with. Other settings have other peers. */
    const char *addresses; /* To write, with commas between. */
};

/* The errand's text is the addresses, or empty. */
struct task task_for_reading_peers(const struct peers *peers, struct errand *out);
struct task task_for_writing_peers(const struct peers *peers, struct errand *out);
