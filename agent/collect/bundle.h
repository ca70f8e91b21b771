/* Reads the files that go into a support bundle: one job for each source, all at once. */
#pragma once

#include "collect/collector.h"

#include <kwarden/bundle.h>

struct part_source {
    const char *name, *origin; /* What is missing if the job fails. */
    const struct collection *collection;
    struct job job;
    struct part_facts facts;
};

struct part_sources {
    const struct collection *collection;
    ARRAY(struct part_source *) all;
    struct pool pool;
};

/* The collection has checked the node. Returns when each job has ended, in one way or another. */
void collect_parts(const struct collection *collection, struct part_sources *out);
void part_sources_done(struct part_sources *sources);
