/* Each log dir's ids beside those of the config and of its pin, for `meta show`. No I/O. */
#pragma once

#include <kwarden/report.h>
#include <kwarden/snapshot.h>

enum identity_field { FIELD_CLUSTER_ID, FIELD_NODE_ID, FIELD_DIRECTORY_ID, FIELD_COUNT };

struct dir_identity {
    const char *path;
    const char *problem; /* In words that follow "the file", or NULL. */
    bool was_examined;
    struct identity file; /* Of a damaged one, what is left. */
    const struct pin *pin;
    bool is_pinned; /* If not, any pin is one that does not count. */
    bool differs[FIELD_COUNT];
};

struct identities {
    struct identity config;
    ARRAY(struct dir_identity) dirs;
    bool any_differs;
    enum status status;
    struct pool pool;
};

void identities_compare(const struct snapshot *snapshot, struct identities *out);
void identities_done(struct identities *identities);

/* NULL if the identity lacks it. */
const char *identity_field_text(struct pool *pool, const struct identity *identity, enum identity_field field);
