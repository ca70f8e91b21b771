/* Which user the workers run as. */
#pragma once

#include "host/target.h"

#include <kwarden/snapshot.h>

/* Whether the user must be looked up, which takes a worker: name services and disks can hang. */
bool user_needs_probe(const struct target *target);

/* In a worker: finds the named user, or else the owner of the log dirs, and tries becoming them. */
void user_probe(const struct target *target, struct fact_sink *sink);

/* In the parent: sets the viewpoint, and falls back to this process's own user. */
void user_settle(const struct target *target, struct user_facts *facts);
