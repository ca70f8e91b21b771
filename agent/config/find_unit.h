/* Which unit a command is about: the one that was named, or the host's only one. */
#pragma once

#include "config/options.h"

/* Reads the unit if the command takes a node, and that unit's settings. Returns false, having said why. */
bool options_find_unit(struct options *options);

/* The same for a unit by this name. */
bool options_read_unit(struct options *options, const char *name);

/* For a command that takes no node: server.properties as the unit or else the settings name it, or NULL. */
const char *options_look_up_properties(struct options *options);

/* The units that start a node, with names from the pool. Returns NULL, or what went wrong. */
const char *units_find(const struct options *options, struct pool *pool, struct words *out);

/* "a, b and c". */
const char *units_in_words(struct pool *pool, const struct words *names);
