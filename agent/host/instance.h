/* Where `setup` keeps what it has made for one broker's unit. Names are without ".service". */
#pragma once

#include <kwarden/text.h>

#define DEFAULT_SETTINGS_FILE SYSCONFDIR "/kwarden/kwarden.conf"
#define DEFAULT_STATE_DIR LOCALSTATEDIR "/lib/kwarden"
#define DEFAULT_RUN_DIR "/run/kwarden"

const char *instance_settings_file(struct pool *pool, const char *name);
const char *instance_gate_file(struct pool *pool, const char *name);
const char *instance_agent_file(struct pool *pool, const char *name);
const char *instance_agent_unit(struct pool *pool, const char *name);
const char *instance_agent_link(struct pool *pool, const char *name);

/* The units that have a gate. */
void instance_list(struct pool *pool, struct words *out);
