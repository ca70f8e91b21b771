/* What a command line says of the Kafka node that it starts, through shells, env, su and the like. No I/O. */
#pragma once

#include <kwarden/environment.h>

struct launch {
    /* The caller sets these two, and the commands may change them. */
    struct environment environment; /* Its pool owns all text here. */
    const char *working_dir;        /* NULL once it is not known. */

    /* The caller's way to find where a login starts. It and its result may be NULL. */
    const char *(*home_of)(struct pool *pool, const char *user);

    unsigned starts;        /* How many commands start a node. */
    const char *properties; /* Absolute. NULL unless exactly one does, and all that it is given can be told. */
    struct words overrides; /* KEY=VALUE. A value may hold UNKNOWN_PART. */
    const char *libs;       /* Where Kafka's jars may be, with colons between, or NULL. */
    const char *script;     /* The path of Kafka's start script, if it is started by that. */
    struct words jvm;       /* Or else java and its options, if the command has them. */
    const char *output;     /* The file to which a shell redirects the node's output, or NULL. */
    const char *user;       /* If the command switches to one. */
    bool formats;           /* It runs kafka-storage format. */
    bool prepares;          /* Some other program runs before the node, and may change what the node finds. */
    bool leaves_host;       /* The command being followed runs in a container or another root. */
    bool sets_limits;
};

/* Follows one command, whose words are already expanded. */
void launch_follow(struct launch *launch, const struct words *command);
void launch_done(struct launch *launch);

/* Whether a shell script starts a node as the user and with the limits that it was given, and runs nothing before. */
bool launch_script_only_starts(const char *text);
