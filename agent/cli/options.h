/* The command line after the command's name. */
#pragma once

#include "cli/settings.h"
#include "host/target.h"

/* Groups of options that only some commands take. */
enum {
    TAKES_JSON = 1 << 0,
    TAKES_APPLY = 1 << 1,
    TAKES_FORCE = 1 << 2,
    TAKES_ALL = 1 << 3,
    TAKES_CLUSTER_ID = 1 << 4,
    TAKES_IDS = 1 << 5,
};

struct options {
    struct settings settings; /* kwarden.conf, with the options on top. */
    ARRAY(char *) overrides;
    ARRAY(char *) arguments;
    const char *cluster_id, *node_id, *directory_id, *format_version;
    bool json, help, apply, force, all;
};

/* Returns false, having said why, for a command line that cannot be understood. Wrong settings are no such case. */
bool options_parse(int argc, char **argv, unsigned takes, struct options *out);

/* Prints the errors in the settings, and returns whether there were none. */
bool options_report_errors(const struct options *options);

/* The broker that the options and the one argument name. Returns false, having said why, if there is none. */
bool options_target(struct options *options, struct target *out);

/* The same without a config. */
struct target options_bare_target(struct options *options);

/* Makes a path from the command line absolute. */
const char *options_path(struct options *options, const char *path);

/* These return false, having said why. */
bool options_check_cluster_id(const struct options *options);
bool options_user_was_assumed(const struct user_facts *user);

/* Shell words that give another kwarden the same state dir, or the same view of the node. NULL if none is needed. */
const char *options_for_state(struct options *options);
const char *options_for_node(struct options *options);

void options_done(struct options *options);
