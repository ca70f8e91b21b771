#include <kwarden/identities.h>
#include <kwarden/io.h>
#include <kwarden/repair.h>

#include <stdlib.h>

const char *identity_field_text(struct pool *pool, const struct identity *identity, enum identity_field field)
{
    if (field == FIELD_CLUSTER_ID)
        return identity->has_cluster_id ? identity->cluster_id : NULL;
    if (field == FIELD_NODE_ID)
        return identity->has_node_id ? pool_printf(pool, "%d", identity->node_id) : NULL;
    return identity->has_directory_id ? pool_printf(pool, "%s", uuid_to_text(&identity->directory_id).text) : NULL;
}

static bool differ(const struct identity *a, const struct identity *b, enum identity_field field)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *left = identity_field_text(&pool, a, field), *right = identity_field_text(&pool, b, field);
    return left && right && !text_equal(left, right);
}

static struct identity identity_of_config(const struct node_config *node)
{
    return (struct identity){.version = node->kraft, .has_node_id = node->has_node_id, .node_id = node->node_id};
}

static struct dir_identity describe(struct pool *pool, const struct snapshot *snapshot, size_t dir)
{
    const struct dir_facts *facts = &snapshot->dirs[dir];
    int error = facts->dir.reading.error ? facts->dir.reading.error : facts->meta.reading.error;
    struct dir_identity entry = {.path = snapshot->node.dirs[dir].path, .problem = repair_damage(snapshot, dir)};
    entry.was_examined = error || facts->meta.reading.reached;
    entry.file = entry.problem ? facts->meta.remains : identity_of_meta(&facts->meta.meta);
    entry.pin = snapshot_pin_of(snapshot, dir);
    entry.is_pinned = entry.pin != NULL;
    if (!entry.pin)
        entry.pin = snapshot_foreign_pin_of(snapshot, dir);
    if (!entry.problem && !reading_is_known(facts->meta.reading))
        entry.problem = error ? pool_printf(pool, "cannot be read: %s", read_error_text(pool, error, META_MAX_BYTES))
                              : "could not be checked";
    return entry;
}

/* A value differs if its pin or the config has another. Where they have none, it is held against the other dirs. */
static void mark_differences(const struct node_config *node, struct dir_identity *entries)
{
    struct identity config = identity_of_config(node);
    for (struct dir_identity *entry = entries; entry < entries + node->dir_count; entry++) {
        bool is_pinned = entry->is_pinned;
        for (enum identity_field field = 0; field < FIELD_COUNT; field++) {
            bool has_reference = is_pinned || (field == FIELD_NODE_ID && config.has_node_id);
            entry->differs[field] = differ(&entry->file, &config, field) ||
                                    (is_pinned && differ(&entry->file, &entry->pin->identity, field));
            for (size_t other = 0; !has_reference && field != FIELD_DIRECTORY_ID && other < node->dir_count; other++)
                entry->differs[field] |= differ(&entry->file, &entries[other].file, field);
        }
    }
}

void identities_compare(const struct snapshot *snapshot, struct identities *out)
{
    *out = (struct identities){.config = identity_of_config(&snapshot->node)};
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        ARRAY_PUSH(out->dirs, describe(&out->pool, snapshot, dir));
    mark_differences(&snapshot->node, out->dirs.items);

    for (const struct dir_identity *entry = out->dirs.items; entry < out->dirs.items + out->dirs.count; entry++) {
        for (enum identity_field field = 0; field < FIELD_COUNT; field++)
            out->any_differs |= entry->differs[field];
        if (!entry->was_examined)
            out->status = STATUS_UNKNOWN;
        else if (entry->problem || out->any_differs)
            out->status = status_worse(out->status, STATUS_WARNING);
    }
}

void identities_done(struct identities *identities)
{
    free(identities->dirs.items);
    pool_done(&identities->pool);
}
