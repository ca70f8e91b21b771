/* Which file a config of Log4j 1 or 2 sends Kafka's own log to. No I/O. */
#pragma once

#include <kwarden/text.h>

/* Returns the value of a system property, or with `is_variable` of an environment variable, or NULL. */
struct log4j_lookup {
    const char *(*find)(const void *context, const char *name, bool is_variable);
    const void *context;
};

/*
 * The file of the first appender that the logger "kafka" or the root logger has, as the config spells it with its
 * references resolved. NULL if there is none, or if that cannot be told. The config's `name` tells its format.
 */
const char *log4j_server_log(struct pool *pool, const char *name, const char *text, struct log4j_lookup lookup);
