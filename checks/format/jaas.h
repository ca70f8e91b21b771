/* The value of sasl.jaas.config: a login module, a flag, and options. */
#pragma once

#include <kwarden/text.h>

struct jaas_login {
    const char *username, *password; /* Or NULL. */
};

/* Returns NULL, or why Kafka refuses it, in words that follow the key's name and quote nothing of it. */
const char *jaas_parse(struct pool *pool, const char *config, struct jaas_login *out);
