/* Which pin describes a disk that has lost its identity. */
#include "node/repair/planner.h"

size_t shared_partitions(const struct pin *pin, const struct dir_facts *facts)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->partitions.count; i++)
        count += pin_has_fingerprint(
            pin, pin_fingerprint(facts->partitions.items[i]->name, &facts->partitions.items[i]->topic_id));
    return count;
}

static bool is_taken(const struct planner *planner, const struct pin *pin)
{
    for (size_t dir = 0; dir < planner->node->dir_count; dir++) {
        const struct meta *meta = &planner->snapshot->dirs[dir].meta.meta;
        if (!repair_damage(planner->snapshot, dir) && meta->has_directory_id && pin->identity.has_directory_id &&
            uuid_equal(&meta->directory_id, &pin->identity.directory_id))
            return true;
    }
    return false;
}

/* A pin for a path that is no longer in the config may be that of a neighbour on this host. */
static bool is_this_nodes(const struct planner *planner, const struct pin *pin)
{
    for (size_t dir = 0; dir < planner->node->dir_count; dir++)
        if (pin == snapshot_pin_of(planner->snapshot, dir))
            return true;
    return snapshot_pin_counts(planner->snapshot, pin) && planner->node->has_node_id &&
           pin->identity.node_id == planner->node->node_id;
}

/* Disks may have traded places, so the data picks the pin, and the path only where the data cannot. */
const struct pin *pin_for_damaged_dir(struct planner *planner, size_t dir)
{
    const struct dir_facts *facts = &planner->snapshot->dirs[dir];
    const struct pin *here = snapshot_pin_of(planner->snapshot, dir), *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < planner->snapshot->pins.all.count; i++) {
        const struct pin *pin = &planner->snapshot->pins.all.items[i];
        size_t shared = is_this_nodes(planner, pin) && !is_taken(planner, pin) ? shared_partitions(pin, facts) : 0;
        if (shared > most || (shared == most && shared > 0 && pin == here)) {
            best = pin;
            most = shared;
        }
    }
    if (best || !here)
        return best;

    bool is_same_log = here->held_metadata && here->partitions == 0 && facts->partitions.count == 0;
    if (!is_taken(planner, here) && (dir_facts_on_pinned_filesystem(facts, here) || is_same_log))
        return here;

    plan_refuse(planner, planner->node->dirs[dir].path,
                "The sources conflict: neither the filesystem nor the partitions match its pin, so it may be another "
                "node's disk. If it is the right one, retire the pin with kwarden accept.");
    return NULL;
}
