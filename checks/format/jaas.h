/* The value of sasl.jaas.config: a login module, a flag, and options. */
#pragma once

#include <kwarden/text.h>

/* The value of an option such as username, or NULL. */
const char *jaas_option(struct pool *pool, const char *config, const char *name);
