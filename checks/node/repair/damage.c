/* Whether a meta.properties needs restoring. */
#include <kwarden/repair.h>

#include <errno.h>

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
    if (!meta->has_node_id || (!meta->has_cluster_id && snapshot->node.kraft))
        return "lacks an id";
    return !meta->has_directory_id && snapshot_is_dynamic_voter(snapshot, dir) ? "lacks the voter's directory id"
                                                                               : NULL;
}
