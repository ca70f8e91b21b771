/* The task that looks at Connect. It empties its facts first, and brings its own patience. */
#pragma once

#include "survey/cluster_tasks.h"

#include <kwarden/connect.h>

struct connect_argument {
    struct connect_look look;
    const struct cluster_argument *cluster; /* To compare sinks' offsets, or NULL. */
};

struct task task_for_connect(const struct connect_argument *argument, struct connect_facts *out);
