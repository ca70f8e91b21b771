/* What the rules about replication factors lend to those about Connect's topics. */
#pragma once

#include "cluster/rules/view.h"

/* Returns NULL if a topic with that factor can be made. `cost` is a sentence that ends the message. */
struct finding *rule_room(const struct view *view, const char *subject, const char *key, int factor, const char *cost);

/* A sentence on what this release does about a minimum above the factor. */
const char *cost_of_high_minimum(const struct view *view);

/* False also for a topic that may only be hidden. */
bool topic_is_absent(const struct view *view, const char *name);
