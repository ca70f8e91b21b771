/* A unit's command lines, with the environment that they get. These run in a worker, on a bus with the unit selected.
 */
#pragma once

#include <kwarden/bus.h>

#include <kwarden/launch.h>

/* Appends the patterns of its EnvironmentFile= lines to `files`. */
void unit_read_environment(struct bus *bus, bool is_own, struct environment *out, struct words *files);

/* Follows every command of a property such as ExecStart. */
void unit_follow_commands(struct bus *bus, const char *property, struct launch *launch);

/* Whether a script that one of those commands runs holds this text. */
bool unit_script_mentions(struct bus *bus, const char *property, const char *text);

/* Whether ExecStart= runs a script that can be read, and that does nothing but start a node. */
bool unit_script_only_starts(struct bus *bus);
