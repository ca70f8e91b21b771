/* The plan of `meta write`: one meta.properties from ids that the operator gives. */
#include <kwarden/io.h>
#include <kwarden/repair.h>

static bool holds_data(const struct dir_facts *facts)
{
    return dir_facts_hold_data(facts) || facts->dir.has_metadata_log;
}

/* Returns why the dir must not be written to, or NULL. */
static const char *objection(struct pool *pool, const struct dir_facts *facts, const struct pin *pin,
                             const struct meta_write *write, bool force)
{
    const char *mount = dir_facts_missing_mount(facts, pin);
    if (facts->dir.reading.error)
        return pool_printf(pool, "it cannot be opened: %s. kwarden never creates a log dir",
                           error_text(facts->dir.reading.error));
    if (facts->lock.held)
        return pool_printf(pool, "process %d holds its lock, so the broker is running", facts->lock.pid);
    if (mount && !force)
        return pool_printf(pool, "it looks unmounted: nothing is mounted at %s. --force writes it anyway", mount);
    if ((facts->meta.reading.error != ENOENT || facts->meta.is_link) && !force)
        return "it has a " META_FILE ". kwarden meta repair restores a damaged one, and --force replaces it";
    if (write->needs_new_directory_id && pin && pin->identity.has_directory_id && holds_data(facts) && !force)
        return "it holds data, and its pin has the old directory id, which kwarden meta repair restores. --force gives "
               "it a new one";
    return NULL;
}

/* A file that is replaced stays of its version, which belongs to the node's mode, unless another is asked for. */
static void settle_version(const struct meta_fact *old, const struct pin *pin, struct identity *identity)
{
    if (reading_is_known(old->reading) && old->meta.flaw == META_SOUND && old->meta.has_node_id)
        identity->version = old->meta.version;
    else if (pin)
        identity->version = pin->identity.version;
}

static bool may_use_directory_ids(const struct kafka_version *version)
{
    struct behaviours rows[MAX_BEHAVIOUR_ROWS];
    size_t count = kafka_version_rows(version, true, rows);
    return behaviours_have(rows[count - 1], KAFKA_HAS_DIRECTORY_IDS);
}

/* A file that is replaced for the same node keeps its directory id, unless another is given. */
static void settle_directory_id(const struct meta_fact *old, struct meta_write *write)
{
    struct identity *identity = &write->identity;
    const struct identity *remains = &old->remains;
    if (identity->has_directory_id || identity->version == 0)
        return;

    bool is_other_node = (remains->has_cluster_id && !text_equal(remains->cluster_id, identity->cluster_id)) ||
                         (remains->has_node_id && remains->node_id != identity->node_id);
    identity->has_directory_id = remains->has_directory_id && !is_other_node;
    identity->directory_id = remains->directory_id;
    write->needs_new_directory_id = !identity->has_directory_id;
}

const char *meta_write_plan(struct pool *pool, const struct meta_write_input *input, struct meta_write *write)
{
    const struct dir_facts *facts = input->facts;
    if (!input->has_version)
        settle_version(&facts->meta, input->pin, &write->identity);
    if (may_use_directory_ids(input->kafka))
        settle_directory_id(&facts->meta, write);
    write->seen = &facts->meta;
    write->replaces_id_of_data = write->needs_new_directory_id && holds_data(facts);
    return objection(pool, facts, input->pin, write, input->force);
}
