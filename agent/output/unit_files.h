/* The files that `setup` writes. The text belongs to the pool. */
#pragma once

#include <kwarden/gate_timing.h>

#include <kwarden/environment.h>

struct drop_in_input {
    const struct unit *unit;
    const char *binary, *state_dir, *run_dir;
    const char *user;    /* Of the agent. */
    struct words mounts; /* The mount points of the node's dirs. */
    uint64_t gate_timeout_ms;
    bool observes;
};

const char *unit_file_for_gate(struct pool *pool, const struct drop_in_input *input);
const char *unit_file_for_agent(struct pool *pool, const struct drop_in_input *input);
bool drop_in_shortens_start_limit(const struct drop_in_input *input);

/* As `systemd-escape --path --suffix=mount`. */
const char *unit_of_mount(struct pool *pool, const char *path);
