/* Kafka's env, file and directory config providers. */
#pragma once

#include "format/properties.h"

#include <kwarden/buffer.h>

enum expansion_status {
    EXPANSION_DONE,
    EXPANSION_UNRESOLVED, /* Kafka may find a value where kwarden cannot. */
    EXPANSION_UNREADABLE, /* A provider's file cannot be read. */
};

struct expansion {
    enum expansion_status status;
    struct buffer value;
    char problem[320]; /* Why the status is not EXPANSION_DONE. It holds no value. */
};

/* Replaces the references in `value`. Those that Kafka would leave as they are stay. */
void providers_expand(const struct properties *config, const char *value, struct expansion *out);
void expansion_done(struct expansion *expansion);

/* The assignment that declares an EnvVarConfigProvider, or NULL. */
const struct property *providers_find_env(const struct properties *config);
