/* The threads in which a starting broker loads its logs, as /proc shows them. */
#pragma once

#include <kwarden/recovery.h>

struct loaders {
    ARRAY(struct loader_counts) all; /* One for each, in the order in which they were started. */
    uint64_t elapsed_ms;             /* Since the first was. */
    bool is_frozen;
};

/* Finds none before the broker loads its logs, none afterwards, and none if it has ended. */
void loaders_read(int32_t pid, struct loaders *out);
struct loader_counts loaders_sum(const struct loaders *loaders, size_t first, size_t count);
void loaders_done(struct loaders *loaders);
