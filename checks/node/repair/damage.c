/* Whether a meta.properties needs restoring. */
#include <kwarden/repair.h>

#include <errno.h>

/* To Kafka that is another cluster. It is a slip only if another dir has the same id without the whitespace. */
static bool has_stray_blank(const struct snapshot *snapshot, const struct dir_facts *facts)
{
    const struct meta_fact *file = &facts->meta;
    if (!file->remains.has_cluster_id || text_equal(file->remains.cluster_id, file->meta.cluster_id))
        return false;

    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        if (text_equal(snapshot->dirs[dir].meta.meta.cluster_id, file->remains.cluster_id))
            return text_starts_with(file->meta.cluster_id, file->remains.cluster_id);
    return false;
}

/* Kafka gives all of a node's dirs their ids at one start, before it puts a partition into any. */
static bool has_lost_directory_id(const struct snapshot *snapshot, const struct dir_facts *facts)
{
    const struct meta *meta = &facts->meta.meta;
    if (!snapshot->node.kraft || meta->version == 0 || meta->has_directory_id || facts->partitions.count == 0)
        return false;

    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        if (snapshot->dirs[dir].meta.meta.has_directory_id && snapshot->dirs[dir].partitions.count > 0)
            return true;
    return false;
}

const char *repair_damage(const struct snapshot *snapshot, size_t dir)
{
    const struct dir_facts *facts = &snapshot->dirs[dir];
    const struct meta *meta = &facts->meta.meta;
    if (facts->meta.reading.error == ENOENT || facts->dir.reading.error == ENOENT)
        return "is missing";
    if (!reading_is_known(facts->meta.reading))
        return NULL;

    if (meta->contents != META_HAS_KEYS)
        return meta->contents == META_ZERO_LENGTH ? "is empty"
               : meta->contents == META_ALL_NUL   ? "holds only NUL bytes"
                                                  : "is garbled";
    if (meta->flaw != META_SOUND || meta->version_has_blanks || meta->bad_directory_id ||
        (meta->has_directory_id && uuid_is_reserved(&meta->directory_id)))
        return "is garbled";
    if (has_stray_blank(snapshot, facts))
        return "has whitespace after its cluster.id";
    if (!meta->has_node_id || (!meta->has_cluster_id && snapshot->node.kraft))
        return "lacks an id";
    if (!meta->has_directory_id && snapshot_is_dynamic_voter(snapshot, dir))
        return "lacks the voter's directory id";
    return has_lost_directory_id(snapshot, facts) ? "has lost its directory id" : NULL;
}
