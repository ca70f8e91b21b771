/* Asks the broker's own listener, without a login. */
#pragma once

#include <kwarden/broker.h>

/* `earlier` is the latest fact about the same process, which saves the search for its address, or NULL. */
struct listener_fact listener_ask(const struct node_config *node, int32_t pid, const struct listener_fact *earlier,
                                  int timeout_ms);
