/* Working out what a damaged meta.properties held. It restores identity, and never guesses it. */
#pragma once

#include <kwarden/snapshot.h>

/* Why the file needs restoring, in words that follow "it", or NULL if it is sound or could not be read. */
const char *repair_damage(const struct snapshot *snapshot, size_t dir);

struct repair_input {
    struct kafka_version version;
    const char *cluster_id; /* From the operator, or NULL. */
    const char *live_id;    /* From the running cluster, or NULL. */
    bool trusts_copy;       /* The operator vouches for a disk that could be a stranger's. */
};

struct repair_step {
    size_t dir;
    const char *damage;
    struct identity identity;
    bool needs_new_directory_id; /* No source has the old one. Whoever writes the file draws it. */
    const char *directory_source;
    bool beyond_doubt; /* The pin, the filesystem and the data all say that this is the disk that was here. */
};

struct repair_remark {
    const char *subject, *text;
};

/* With any refusal, nothing may be written. */
struct repair_plan {
    ARRAY(struct repair_step) steps;
    const char *cluster_source, *node_source;
    ARRAY(struct repair_remark) refusals, notes;
    bool cannot_tell; /* Some refusal is for want of an answer, and not because of one. */
    struct pool pool;
};

/* The node whose directory ids are to be looked up in the metadata log. Returns false if that would be of no use. */
bool repair_wants_history(const struct snapshot *snapshot, int32_t *node_id);

/* No I/O. */
void repair_plan(const struct snapshot *snapshot, const struct repair_input *input, struct repair_plan *out);
void repair_plan_done(struct repair_plan *plan);

/* In a worker: replays the local metadata log, and sends what it says of the node's directory ids. */
void probe_history(const struct snapshot *snapshot, int32_t node_id, struct fact_sink *sink);
