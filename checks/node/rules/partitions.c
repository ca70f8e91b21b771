/* One partition in two places. */
#include "node/rules/cures.h"

#include <inttypes.h>
#include <stdlib.h>

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15) /* Spreads neighbouring keys over a hash table. */

static bool is_fatal(const struct judge *judge, const struct replica_place *a, const struct replica_place *b)
{
    if (judge->dirs[a->dir].not_opened || judge->dirs[b->dir].not_opened || !a->partition->loads ||
        !b->partition->loads)
        return false;

    /* At most one topic id is the current one, and a copy with any other is set aside before it can clash. */
    if (judge->node->kraft && kafka_has(judge, KAFKA_RENAMES_STRAYS_WHILE_LOADING))
        return !uuid_is_zero(&a->partition->topic_id) && uuid_equal(&a->partition->topic_id, &b->partition->topic_id);
    return true;
}

struct clash {
    const struct replica_place *first, *second;
    bool fatal;
    size_t count;
};

static const char *path_of(struct judge *judge, const struct replica_place *copy)
{
    return path_in(&judge->dirs[copy->dir], copy->partition->name);
}

static const char *describe_copy(const struct judge *judge, const struct partition_fact *partition)
{
    const struct extent *extent = &partition->extent;
    const char *id = uuid_is_zero(&partition->topic_id)
                         ? "no topic id"
                         : words(judge, "topic id %s", uuid_to_text(&partition->topic_id).text);
    if (extent->bytes == 0)
        return words(judge, "no records (%s)", id);

    const char *epochs =
        extent->last_epoch < 0 ? "" : words(judge, ", leader epochs %d to %d", extent->first_epoch, extent->last_epoch);
    return words(judge, "offsets %" PRId64 " to %s%" PRId64 " (%s%s, %s)", extent->start_offset,
                 extent->end_is_exact ? "" : "at least ", extent->end_offset - extent->end_is_exact,
                 text_bytes(judge->pool, extent->bytes), epochs, id);
}

/* A copy that was made anew, or whose last leader began within the other, may have other records under its offsets. */
static bool has_all_of(const struct extent *a, const struct extent *b)
{
    if (b->bytes == 0 || a->bytes == 0)
        return b->bytes == 0;

    bool spans = b->end_is_exact && a->start_offset <= b->start_offset && a->end_offset >= b->end_offset;
    bool continues =
        a->last_epoch == b->last_epoch || (a->last_epoch > b->last_epoch && a->last_epoch_offset >= b->end_offset);
    return spans && a->bytes >= b->bytes && a->first_epoch <= b->first_epoch && continues;
}

static bool are_of_two_topics(const struct partition_fact *a, const struct partition_fact *b)
{
    return !uuid_is_zero(&a->topic_id) && !uuid_is_zero(&b->topic_id) && !uuid_equal(&a->topic_id, &b->topic_id);
}

static const char *advise_on_copies(struct judge *judge, const struct clash *clash)
{
    const struct partition_fact *first = clash->first->partition, *second = clash->second->partition;
    if (are_of_two_topics(first, second))
        return "They belong to two different topics with the same name. Keep the one with the topic id that "
               "kafka-topics.sh --describe shows, and move the other out of the log dirs. Do not delete it.";

    bool keeps_first = has_all_of(&first->extent, &second->extent);
    if (!keeps_first && !has_all_of(&second->extent, &first->extent))
        return "Each may have records that the other lacks, so delete neither. If another broker leads the partition, "
               "keep the one with the later leader epoch. If not, read both with kafka-dump-log.sh, and choose. Move "
               "the other out of the log dirs.";
    return words(
        judge,
        "Keep %s, which has every offset of the other. Move %s out of the log dirs, and do not delete it before "
        "the broker is back in sync.",
        path_of(judge, keeps_first ? clash->first : clash->second),
        path_of(judge, keeps_first ? clash->second : clash->first));
}

/* The topic's other partitions are no witness: a disk that has come back holds many of the earlier topic. */
static bool has_current_id(struct judge *judge, const struct partition_fact *partition)
{
    const struct standing_fact *known = snapshot_standing(judge->snapshot, partition->name);
    return known && uuid_equal(&known->topic_id, &partition->topic_id);
}

/* A copy that is empty because retention has run may be far ahead. The executor compares the batches themselves. */
static bool can_replace(struct judge *judge, const struct partition_fact *kept, const struct partition_fact *other)
{
    if (are_of_two_topics(kept, other))
        return has_current_id(judge, kept);
    return kept->loads && other->loads && (uuid_is_zero(&other->topic_id) || !uuid_is_zero(&kept->topic_id)) &&
           has_all_of(&kept->extent, &other->extent) && kept->extent.end_offset >= other->extent.end_offset;
}

/* Of two that are alike, the one that Kafka has had stays, and else the one with Kafka's spelling of the name. */
static void propose_dropping_a_copy(struct judge *judge, struct finding *finding, const struct replica_place *kept,
                                    const struct replica_place *other)
{
    const struct partition_fact *a = kept->partition, *b = other->partition;
    bool prefers_b = a->is_listed != b->is_listed ? b->is_listed : strlen(b->name) < strlen(a->name);
    if (can_replace(judge, b, a) && (prefers_b || !can_replace(judge, a, b))) {
        const struct replica_place *swap = kept;
        kept = other;
        other = swap;
    } else if (!can_replace(judge, a, b)) {
        finding->is_partly_cured = true;
        return;
    }

    struct action action = {ACTION_DROP_COPY, other->dir, words(judge, "%s", other->partition->name), kept->dir,
                            .other_path = words(judge, "%s", kept->partition->name)};
    if (are_of_two_topics(a, b))
        action.topic_id = other->partition->topic_id;
    propose(judge, finding, action);
}

/* One pair of each partition's copies. The next look finds any third. */
static void propose_dropping_copies(struct judge *judge, struct finding *finding)
{
    const struct replica_index *replicas = replicas_of(judge);
    const struct replica_place *all = replicas->all.items;
    for (size_t i = 1; i < replicas->all.count; i++)
        if (partition_facts_compare(all[i - 1].partition, all[i].partition) == 0 &&
            (i == 1 || partition_facts_compare(all[i - 2].partition, all[i].partition) != 0))
            propose_dropping_a_copy(judge, finding, &all[i - 1], &all[i]);
}

static void report_clash(struct judge *judge, const struct clash *clash)
{
    const char *more = "";
    if (clash->count > 1)
        more = words(judge, " In all, %zu partitions exist twice. Decide for each one separately.", clash->count);

    struct finding *finding = found_in(&judge->dirs[clash->second->dir], FINDING_PARTITION_DUPLICATE,
                                       clash->fatal ? OUTCOME_FAILS : OUTCOME_STARTS, path_of(judge, clash->second),
                                       "The same partition is also at %s. That copy has %s, and this one has %s.%s%s",
                                       path_of(judge, clash->first), describe_copy(judge, clash->first->partition),
                                       describe_copy(judge, clash->second->partition), more,
                                       clash->fatal ? "" : " This start uses only one of the two.");
    finding->kafka_says = "Duplicate log directories";
    finding->remedy = advise_on_copies(judge, clash);
    finding->needs_stop = true;
    propose_dropping_copies(judge, finding);
}

/* A digest of the keys that the daemon's latest listings have more than once, or 0. */
static uint64_t repeated_keys(struct judge *judge)
{
    size_t count = 0, slots = 2;
    FOR_EACH_DIR (view, judge)
        count += view->facts->partition_keys.count;
    while (slots < 2 * count)
        slots *= 2;

    cleanup(free_pointer) uint64_t *table = xcalloc(slots, sizeof(*table));
    uint64_t repeated = 0;
    FOR_EACH_DIR (view, judge) {
        for (size_t i = 0; !view->is_alias && i < view->facts->partition_keys.count; i++) {
            uint64_t key = view->facts->partition_keys.items[i];
            size_t slot = (key * GOLDEN_RATIO >> 32) & (slots - 1);
            while (table[slot] && table[slot] != key)
                slot = (slot + 1) & (slots - 1);
            repeated += table[slot];
            table[slot] = key;
        }
    }
    return repeated;
}

/* The daemon's scans may be older than a copy, or than its removal. Naming a suspect gets it new ones. */
static bool listings_show_a_copy(struct judge *judge)
{
    uint64_t repeated = repeated_keys(judge);
    if (repeated)
        ARRAY_PUSH(judge->report->suspects, (struct suspect){repeated, true, false});
    return repeated != 0;
}

void rule_duplicate_partitions(struct judge *judge)
{
    if (has_unfinished_step(judge) || (judge->input->watch && !listings_show_a_copy(judge)))
        return;

    const struct replica_index *replicas = replicas_of(judge);
    struct clash clash = {0};
    for (size_t start = 0, i = 1; i < replicas->all.count; i++) {
        const struct replica_place *second = &replicas->all.items[i];
        if (partition_facts_compare(replicas->all.items[start].partition, second->partition) != 0) {
            start = i;
            continue;
        }

        if (!seen_twice(judge, FINDING_PARTITION_DUPLICATE, path_of(judge, second)))
            continue;

        clash.count += i == start + 1;
        for (const struct replica_place *first = &replicas->all.items[start]; first < second && !clash.fatal; first++)
            if (!clash.first || is_fatal(judge, first, second))
                clash = (struct clash){first, second, is_fatal(judge, first, second), clash.count};
    }
    if (clash.first)
        report_clash(judge, &clash);
}
