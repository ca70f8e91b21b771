/* The command line after the command's name. */
#pragma once

#include "cli/settings.h"
#include "host/target.h"
#include "host/unit.h"

/* Groups of options that only some commands take. */
enum {
    TAKES_JSON = 1 << 0,
    TAKES_APPLY = 1 << 1,
    TAKES_FORCE = 1 << 2,
    TAKES_ALL = 1 << 3,
    TAKES_CLUSTER_ID = 1 << 4,
    TAKES_IDS = 1 << 5,
    TAKES_FOR = 1 << 6,
    TAKES_UNDO = 1 << 7,
    TAKES_OBSERVE = 1 << 8,
    TAKES_DRY_RUN = 1 << 9,
    TAKES_CLIENT = 1 << 10,
    TAKES_TOPIC = 1 << 11,
    TAKES_WAIT = 1 << 12,
    TAKES_FORGET = 1 << 13,
    TAKES_FROM_CLUSTER = 1 << 14,
    TAKES_EXTENT = 1 << 15,

    TAKES_NODE = 1 << 16,      /* It looks at a node, so it needs what the unit says. */
    TAKES_UNIT_NAME = 1 << 17, /* Its argument is a unit. */
    GUESSES_UNIT = 1 << 18,    /* Where none is named, the host's only one is meant. */
    FINDS_OWN_UNITS = 1 << 19,
    NEEDS_NO_NODE = 1 << 20, /* With a cluster named on the command line, no unit is guessed. */

    /* A wrong setting stops only the commands that rest on it. */
    USES_NODE = 1 << 21, /* As those with TAKES_NODE do. */
    USES_STATE_DIR = 1 << 22,
    USES_RUN_DIR = 1 << 23,
    USES_CONNECT = 1 << 24,
};

struct options {
    struct settings settings; /* kwarden.conf, with the options on top. */
    ARRAY(char *) arguments;
    const char *cluster_id, *node_id, *directory_id, *format_version, *duration, *wait, *forget, *partition, *rate;
    struct words overrides, topics;
    bool json, help, apply, force, all, undo, observe, dry_run, from_cluster;
    struct words given; /* The settings on the command line, as SECTION.KEY=VALUE. */
    const char *settings_file;
    bool names_own_files; /* --config, --state-dir or --run-dir. */

    const char *unit_name;
    struct unit *unit; /* NULL unless it was read. */
    bool is_set_up;    /* The unit has a settings file. */
    const char *units_state_dir;
    ARRAY(char *) all_overrides, environment;

    /* What it takes to read them again. */
    int argc;
    char **argv;
    unsigned takes;
    const char *working_dir;
};

/* Returns false, having said why, for a command line that cannot be understood. Wrong settings are no such case. */
bool options_parse(int argc, char **argv, unsigned takes, struct options *out);

/* The same command line with kwarden.conf as it is now, for that unit or none. `unit` is what systemd says, or NULL. */
void options_reread(const struct options *old, const char *name, const struct unit *unit, struct options *out);

/* Sets SECTION.KEY as the command line does. `where` is for an error. */
void options_give(struct options *options, const char *name, const char *value, const char *where);

/* Whether the command line sets this SECTION.KEY. */
bool options_gave(const struct options *options, const char *name);

/* Whether the command can do its job with those of the settings that are right. */
bool options_suffice(const struct options *options);

/* Prints the errors in the settings, and returns options_suffice(). */
bool options_report_errors(const struct options *options);

/* The broker that the options and the one argument name. Returns false, having said why, if there is none. */
bool options_target(struct options *options, struct target *out);

/* Whether a node is named, by an argument, a unit or a setting. */
bool options_name_node(const struct options *options);

/* Whether the daemon has a node to watch, or else nothing at all. A Connect host need not have one. */
bool options_need_node(const struct options *options);

/* The same without a config. */
struct target options_bare_target(struct options *options);

/* Makes a path from the command line absolute. */
const char *options_path(struct options *options, const char *path);

/* server.properties, as the settings or the unit name it, or NULL. */
const char *options_properties(const struct options *options);

const char *options_state_dir(struct options *options);
const char *options_run_dir(struct options *options);

/* These return false, having said why. */
bool options_check_cluster_id(const struct options *options);
bool options_user_was_assumed(const struct user_facts *user);

/* Shell words that give another kwarden the same state dir. NULL if none is needed. */
const char *options_for_state(struct options *options);

/* What the rules need to know of the options. */
struct rules_input options_for_rules(struct options *options, const struct target *target);

void options_done(struct options *options);
