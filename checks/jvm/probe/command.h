/* The java command that would start the broker, as far as it can be worked out without running its scripts. */
#pragma once

#include "format/jvm_options.h"

#include <kwarden/environment.h>
#include <kwarden/jvm.h>

struct jvm_command {
    struct environment environment; /* Its pool owns all text here. */
    const char *java;               /* A path, or a name to look for on the PATH. */
    struct jvm_options options;
    struct words class_path;   /* Without wildcards. */
    struct words sources;      /* The scripts and directories that it was made from. */
    struct words absent;       /* Where Java, a script or the jars were looked for in vain, as during an upgrade. */
    const char *made_dir;      /* The script creates this one for its logs. NULL if it does not. */
    bool is_of_running_broker; /* Which has this process's user. */
};

/* Fills in what `fact` says of the jars and of doubts. Returns false, with `unchecked` set, if there is no Kafka. */
bool jvm_command_find(const struct jvm_job *job, struct jvm_command *out, struct jvm_fact *fact);

/* Kafka's directory, from that of its jars. */
const char *jvm_home_of(struct pool *pool, const char *libs);

void jvm_command_done(struct jvm_command *command);
