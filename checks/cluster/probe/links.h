/* Trying addresses step by step, several at once, each on a thread that may be left behind. */
#pragma once

#include "cluster/probe/client.h"

struct links {
    ARRAY(struct link_fact) all;
};

/* Appends the entries of a list with commas. Those that are no addresses are left out. */
void links_add(struct links *links, enum link_kind kind, const char *list, int32_t default_port);

/* Fills in the results of those from `first` on. */
void links_try(const struct client *client, struct links *links, size_t first, struct fact_sink *sink);
