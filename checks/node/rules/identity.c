/* The ids in the meta.properties files, against each other and against the config. */
#include "node/rules/config_lines.h"

#include <kwarden/buffer.h>
#include <kwarden/repair.h>

#define MAX_SIDES_SHOWN 8

/* Returns the id that a dir claims, as text, or NULL. */
typedef const char *(*id_getter)(const struct dir_view *view);

static const char *cluster_id_of(const struct dir_view *view)
{
    return view->meta && view->meta->has_cluster_id ? view->meta->cluster_id : NULL;
}

static const char *node_id_of(const struct dir_view *view)
{
    return view->meta && view->meta->has_node_id ? words(view->judge, "%d", view->meta->node_id) : NULL;
}

/* The dirs that claim one id. */
struct side {
    const char *id;
    struct dir_view *first;
    size_t dirs, dirs_with_data, dirs_as_pinned;
    bool has_metadata_log;
};

struct sides {
    size_t count;
    struct side items[MAX_DIRS];
};

static void take_sides(struct judge *judge, id_getter get, struct sides *sides)
{
    sides->count = 0;
    FOR_EACH_DIR (view, judge) {
        const char *id = get(view);
        if (!id)
            continue;

        const struct pin *pin = snapshot_pin_of(judge->snapshot, view->index);
        struct side *side = sides->items;
        while (side < sides->items + sides->count && !text_equal(side->id, id))
            side++;
        if (side == sides->items + sides->count)
            sides->items[sides->count++] = (struct side){.id = id, .first = view};
        side->dirs++;
        side->dirs_with_data += holds_data(view);
        side->dirs_as_pinned += pin && keeps_identity(view, pin);
        side->has_metadata_log |= view->facts->totals.metadata_bytes > 0;
    }
}

static const char *show_sides(const struct judge *judge, const struct sides *sides, const char *key)
{
    struct buffer text = {0};
    for (size_t i = 0; i < sides->count && i < MAX_SIDES_SHOWN; i++) {
        const struct side *side = &sides->items[i];
        buffer_printf(&text, "%s%s", i ? "; " : "", side->first->dir->path);
        if (side->dirs > 1)
            buffer_printf(&text, " and %s", text_count(judge->pool, side->dirs - 1, "other dir"));
        buffer_printf(&text, " %s %s \"%s\"%s", side->dirs > 1 ? "have" : "has", key, side->id,
                      side->dirs_with_data ? "" : " and no data");
    }
    return pool_adopt(judge->pool, buffer_take(&text));
}

static bool has_trailing_blank(const char *id)
{
    return text_ends_with(id, " ") || text_ends_with(id, "\t");
}

/* A typing slip weighs least. Then pins count, then dirs with data, then dirs, and last the metadata log. */
static size_t weight_of(const struct side *side)
{
    return has_trailing_blank(side->id)
               ? 0
               : 1 + 2 * ((side->dirs_as_pinned * MAX_DIRS + side->dirs_with_data) * MAX_DIRS + side->dirs) +
                     side->has_metadata_log;
}

/* The side that is probably wrong. `*clear` is false if another is just as likely. */
static const struct side *weakest_side(const struct sides *sides, bool *clear)
{
    const struct side *weakest = &sides->items[0], *strongest = weakest;
    for (const struct side *side = sides->items; side < sides->items + sides->count; side++) {
        weakest = weight_of(side) <= weight_of(weakest) ? side : weakest;
        strongest = weight_of(side) > weight_of(strongest) ? side : strongest;
    }
    *clear = weight_of(weakest) < weight_of(strongest);
    return weakest;
}

static void advise_on_odd_disk(const struct dir_view *odd, struct finding *finding)
{
    finding->remedy =
        words(odd->judge, "Mount the right disk at %s, or remove that dir from %s. Leave its meta.properties as it is.",
              odd->dir->path, setting_name(odd->dir->source));
}

/* Only where the file is damaged in itself. If it merely differs, it may be the other one that is wrong. */
static void propose_restoring(const struct dir_view *view, struct finding *finding)
{
    if (repair_damage(view->judge->snapshot, view->index))
        propose(view->judge, finding, (struct action){ACTION_RESTORE_META, view->index, META_FILE, .loss = LOSS_NONE});
}

static bool rule_cluster_ids(struct judge *judge, struct sides *sides)
{
    take_sides(judge, cluster_id_of, sides);
    if (sides->count < 2)
        return true;

    bool clear;
    const struct side *odd = weakest_side(sides, &clear);
    const char *path = path_in(odd->first, META_FILE);
    const char *verdict = !clear                        ? "kwarden cannot tell which is wrong"
                          : has_trailing_blank(odd->id) ? "The id with a trailing space is probably wrong"
                          : odd->dirs_with_data == 0
                              ? words(judge, "%s was probably formatted with the wrong id", odd->first->dir->path)
                              : words(judge, "%s is probably another cluster's disk", odd->first->dir->path);

    struct finding *finding = found_in(odd->first, FINDING_META_CLUSTER_ID_MISMATCH, OUTCOME_FAILS, path, "%s. %s.",
                                       show_sides(judge, sides, "cluster.id"), verdict);
    if (!clear) {
        finding->remedy = "Compare both with the cluster.id on another node of this cluster. Then mount the right "
                          "disk, or remove the mismatched dir from log.dirs. Leave meta.properties as it is.";
    } else if (has_trailing_blank(odd->id)) {
        finding->remedy = "As the broker's user, remove the whitespace from the end of that line.";
        finding->needs_stop = true;
        propose_restoring(odd->first, finding);
    } else {
        advise_on_odd_disk(odd->first, finding);
    }
    return false;
}

static bool rule_node_ids(struct judge *judge, struct sides *sides)
{
    const struct node_config *node = judge->node;
    const char *configured = node->has_node_id ? words(judge, "%d", node->node_id) : NULL;
    take_sides(judge, node_id_of, sides);
    if (sides->count == 0 || (sides->count == 1 && (!configured || text_equal(configured, sides->items[0].id))))
        return true;

    bool clear;
    const struct side *odd = weakest_side(sides, &clear);
    for (size_t i = 0; configured && text_equal(odd->id, configured); i++)
        odd = &sides->items[i];

    const char *key = setting_name(node->node_id_source), *place = setting_place(judge, node->node_id_source);
    const char *config_side = configured ? words(judge, "; %s says %s=%s", place, key, configured) : "";
    const struct pin *pin = snapshot_pin_of(judge->snapshot, odd->first->index);
    bool blames_disk = sides->count > 1 ? configured || clear : pin && pin->identity.node_id == node->node_id;
    const char *verdict = blames_disk
                              ? words(judge, "%s is probably the disk of node %s", odd->first->dir->path, odd->id)
                          : sides->count > 1    ? "kwarden cannot tell which is wrong"
                          : odd->dirs_with_data ? "The config is probably wrong, unless these are another node's disks"
                                                : "The dirs were probably formatted for another node";

    struct finding *finding =
        found_in(odd->first, FINDING_META_NODE_ID_MISMATCH, OUTCOME_FAILS, path_in(odd->first, META_FILE), "%s%s. %s.",
                 show_sides(judge, sides, "node id"), config_side, verdict);
    if (blames_disk)
        advise_on_odd_disk(odd->first, finding);
    else if (sides->count == 1)
        finding->remedy =
            words(judge, "Set %s=%s at %s, or mount this node's own disks. Leave meta.properties as it is.", key,
                  odd->id, place);

    /* Without a pin they may be another node's disks, whose id this node must not take. */
    if (!blames_disk && sides->count == 1 && odd->dirs_as_pinned > 0)
        correct_setting(judge, finding, node->node_id_source, odd->id);
    return false;
}

static void rule_same_keys(struct judge *judge)
{
    struct dir_view *first = NULL;
    FOR_EACH_DIR (view, judge) {
        if (view->meta && (!first || first->meta->contents != META_HAS_KEYS))
            first = view;
    }
    if (!first)
        return;

    uint64_t digest = first->meta->digest;
    FOR_EACH_DIR (view, judge) {
        if (!view->meta || view->meta->digest == digest)
            continue;

        /* An empty file has its finding already, and this makes it fatal. */
        struct finding *finding = found_in(
            view, view->meta->contents == META_HAS_KEYS ? FINDING_META_KEYS_DIFFER : FINDING_META_EMPTY, OUTCOME_FAILS,
            path_in(view, META_FILE), "Its keys differ from those of %s.", path_in(first, META_FILE));
        finding->kafka_says = "not consistent across log.dirs";
        propose_restoring(view, finding);
    }
}

static void rule_directory_id(struct dir_view *view)
{
    const struct uuid *id = &view->meta->directory_id;
    const char *path = path_in(view, META_FILE);
    if (uuid_is_reserved(id)) {
        advise_restoring_meta(view, found_in(view, FINDING_META_DIRECTORY_ID_INVALID, OUTCOME_FAILS, path,
                                             "Its directory.id, %s, is reserved by Kafka.", uuid_to_text(id).text));
        return;
    }

    for (struct dir_view *other = view->judge->dirs; other < view; other++) {
        if (!other->meta || !other->meta->has_directory_id || !uuid_equal(&other->meta->directory_id, id))
            continue;

        struct dir_view *copy = view->dir->is_metadata ? other : view, *original = copy == view ? other : view;
        struct finding *finding =
            found_in(copy, FINDING_META_DIRECTORY_ID_DUPLICATE, OUTCOME_FAILS, path_in(copy, META_FILE),
                     "It has the same directory.id as %s (%s), so one of the two is a copy.",
                     path_in(original, META_FILE), uuid_to_text(id).text);
        finding->kafka_says = "Duplicate directory ID";
        return;
    }
}

void rule_identity(struct judge *judge)
{
    cleanup(free_pointer) struct sides *sides = xcalloc(1, sizeof(*sides));

    /* A disk of another cluster has another node id as often as not, and is one fault. */
    bool ids_agree = rule_cluster_ids(judge, sides) && rule_node_ids(judge, sides);
    bool compares_keys = !kafka_has(judge, judge->node->kraft ? KAFKA_KRAFT_READS_V0_META : KAFKA_BAD_META_IS_OFFLINE);
    if (ids_agree && compares_keys)
        rule_same_keys(judge);

    FOR_EACH_DIR (view, judge)
        if (view->meta && view->meta->has_directory_id && kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS))
            rule_directory_id(view);
}
