/* From the options to the way in which the cluster is reached. */
#pragma once

#include "config/options.h"

/* `user` is the broker's. `peers` may be NULL. */
struct client_job options_client(const struct options *options, const struct target *target,
                                 const struct user_fact *user, const char *peers);

/* A digest of that way, as peers.json has it. */
uint64_t options_route_digest(const struct options *options, const struct target *target);
