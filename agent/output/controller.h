/* One POST to the local controller. */
#pragma once

#include "cli/settings.h"

/* Where it is, without what could be secret. */
const char *controller_address(struct pool *pool, const struct controller_settings *settings);

/* In a worker, which becomes `user` once it has read the token. Returns NULL, or what went wrong. */
const char *controller_post(struct pool *pool, const struct controller_settings *settings, const struct user_fact *user,
                            const char *json);
