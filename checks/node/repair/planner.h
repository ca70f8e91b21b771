/* What the parts of the repair planner share. */
#pragma once

#include <kwarden/path.h>
#include <kwarden/repair.h>

struct planner {
    const struct snapshot *snapshot;
    const struct node_config *node;
    const struct repair_input *input;
    struct repair_plan *plan;
    struct pool *pool;
    const struct pin *pins[MAX_DIRS]; /* The one that describes the disk now at each dir, or NULL. */
    bool has_unread_dir;
};

PRINTF_LIKE(3) void plan_refuse(struct planner *planner, const char *subject, const char *format, ...);

/* The values that the sources give for one id. All zeros is no evidence yet. */
struct evidence {
    size_t count;
    struct {
        const char *value, *sources;
        size_t source_count;
    } claims[4];
};

void evidence_add(struct planner *planner, struct evidence *evidence, const char *value, const char *source);

/* Returns the value on which all sources agree. If they differ it refuses, showing each, and returns NULL. */
const char *evidence_settle(struct planner *planner, const struct evidence *evidence, const char *subject,
                            const char *key);

/* How many of the dir's partitions are in the pin's sample. */
size_t shared_partitions(const struct pin *pin, const struct dir_facts *facts);

/* Returns NULL if there is none, and also refuses if the path's pin is of another disk. */
const struct pin *pin_for_damaged_dir(struct planner *planner, size_t dir);

/* These fill in the identity of each step. */
void plan_shared_ids(struct planner *planner);
void plan_directory_ids(struct planner *planner);
