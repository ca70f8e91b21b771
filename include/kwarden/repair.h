/* Working out what a damaged meta.properties held. It restores identity, and never guesses it. */
#pragma once

#include <kwarden/report.h>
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

/* One meta.properties to write, and what became of it. */
struct meta_write {
    const char *dir;
    struct identity identity;
    bool needs_new_directory_id;
    bool replaces_id_of_data;     /* The dir that gets that new id is not empty. */
    const struct meta_fact *seen; /* The write is refused if the file is no longer this one. */

    bool done;
    const char *backup;  /* The path of the old bytes, or NULL if there was no file. */
    const char *failure; /* NULL if it is done, or was not tried because another failed. */
};

struct meta_write_input {
    const struct dir_facts *facts;
    const struct pin *pin; /* Or NULL. */
    const struct kafka_version *kafka;
    bool has_version; /* The operator has chosen that of the file. */
    bool force;
};

/* Completes a write that has its dir and the operator's ids. Returns why it must not be made, or NULL. */
const char *meta_write_plan(struct pool *pool, const struct meta_write_input *input, struct meta_write *write);

/* Why the gate may not carry the plan out by itself, or NULL. `block` and `policies` are as for report_blocker(). */
const char *repair_doubt(const struct repair_plan *plan, const struct report *report, unsigned block,
                         const enum finding_policy *policies);

/* For `accept`: why a pin may be retired only with --force, or NULL. */
const char *accept_doubt(struct pool *pool, const struct pin *pin, const struct dir_facts *facts);

/* Adds what the operator has to do once it is retired. `properties` may be NULL. */
void accept_list_steps(struct pool *pool, const struct pin *pin, const struct dir_facts *facts, const char *properties,
                       bool retires_all, struct words *out);

/* Whether it would help to look the node's directory ids up in the metadata log. */
bool repair_wants_history(const struct snapshot *snapshot);

/* No I/O. */
void repair_plan(const struct snapshot *snapshot, const struct repair_input *input, struct repair_plan *out);
void repair_plan_done(struct repair_plan *plan);

/* In a worker: replays the local metadata log, and sends what it says of the node's directory ids. */
void probe_history(const struct snapshot *snapshot, int32_t node_id, struct fact_sink *sink);
