/* A dir's facts have two parts, its quick probe and its full scan, which the daemon replaces at different times. */
#include <kwarden/io.h>
#include <kwarden/snapshot.h>

#include <stdlib.h>

#define MOVE(field) move(&to->field, &from->field, sizeof(to->field))
#define AS_MOVE(type, tag, member) MOVE(member);

static void move(void *to, void *from, size_t size)
{
    memcpy(to, from, size);
    memset(from, 0, size);
}

static bool is_entry_anomaly(enum anomaly_kind kind)
{
    return kind >= ANOMALY_FOREIGN_DIR && kind < ANOMALY_FOREIGN_DIR + ENTRY_ANOMALY_COUNT;
}

/* Both list the entries, and the quick probe is the newer. */
static void apply_entries(struct dir_facts *facts)
{
    const struct entries_fact *entries = &facts->entries;
    size_t kept = 0;
    for (size_t i = 0; i < facts->examples.count; i++)
        if (!is_entry_anomaly(facts->examples.items[i].kind))
            facts->examples.items[kept++] = facts->examples.items[i];
    facts->examples.count = kept;

    facts->totals.partitions = entries->partitions;
    facts->totals.partitions_listed = entries->partitions_listed;
    for (size_t i = 0; i < ENTRY_ANOMALY_COUNT; i++) {
        struct anomaly_fact example = {.kind = ANOMALY_FOREIGN_DIR + i, .scope = SCOPE_DATA};
        facts->totals.anomalies[SCOPE_DATA][example.kind] = entries->anomalies[i].count;
        for (size_t j = 0; j < entries->anomalies[i].count && j < MAX_EXAMPLES; j++) {
            memcpy(example.path, entries->anomalies[i].names[j], NAME_MAX);
            ARRAY_PUSH(facts->examples, example);
        }
    }
}

/* A quick probe need not find the place or list the dir again. */
static bool is_kept(unsigned type, const struct dir_facts *from)
{
    return type == FACT_PLACE ? !from->place.reading.reached : type == FACT_ENTRIES && from->listing_stands;
}

#define AS_MOVE_UNLESS_KEPT(type, tag, member)                                                                         \
    if (!is_kept(FACT_##type, from))                                                                                   \
        MOVE(member);

void dir_facts_take_quick(struct dir_facts *to, struct dir_facts *from)
{
    QUICK_DIR_FACTS(AS_MOVE_UNLESS_KEPT)
    if (from->listing_stands)
        return;

    free(to->partition_keys.items);
    MOVE(partition_keys);
    if (reading_is_known(to->entries.reading))
        apply_entries(to);
}

void dir_facts_forget_scan(struct dir_facts *facts)
{
    cleanup(free_pointer) struct dir_facts *nothing = xcalloc(1, sizeof(*nothing));
    dir_facts_take_scan(facts, nothing);
    if (reading_is_known(facts->entries.reading))
        apply_entries(facts);
}

void dir_facts_take_scan(struct dir_facts *to, struct dir_facts *from)
{
    for (size_t i = 0; i < to->partitions.count; i++)
        free(to->partitions.items[i]);
    free(to->partitions.items);
    free(to->examples.items);
    MOVE(checkpoints);
    SCANNED_DIR_FACTS(AS_MOVE)
    MOVE(partitions);
    MOVE(examples);
}

void dir_facts_take_unfinished(struct dir_facts *facts, struct dir_facts *fresh)
{
    if (!fresh->lock.reading.reached)
        fresh->lock = facts->lock;
    if (!fresh->entries.reading.reached) {
        fresh->partition_keys.count = 0;
        for (size_t i = 0; i < facts->partition_keys.count; i++)
            ARRAY_PUSH(fresh->partition_keys, facts->partition_keys.items[i]);
    }
    dir_facts_take_quick(facts, fresh);
}

#define DIGEST(...)                                                                                                    \
    span_digest((struct span){(const char *)(const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})})

struct dir_digests dir_facts_digest(const struct dir_facts *facts)
{
    /* A running broker changes its entries all the time. The regular scans keep up with that. */
    uint64_t entries = facts->write.had_name ? 0 : facts->dir.changed_ns;
    for (size_t i = 0; i < facts->partition_keys.count; i++)
        entries += facts->partition_keys.items[i];

    return (struct dir_digests){
        .disk = DIGEST((uint64_t)facts->dir.reading.error, facts->dir.device, facts->dir.inode,
                       error_blames_storage(facts->write.reading.error), facts->dir.has_metadata_log,
                       facts->entries.partitions_listed > 0),
        .contents = DIGEST(facts->lock.held, (uint64_t)facts->lock.pid, facts->meta.contents_digest,
                           facts->dir.has_marker, facts->lock.held ? 0 : entries),
        .errors = DIGEST(facts->health.error_count, facts->place.read_only, facts->write.reading.error == EROFS),
        .was_held = facts->lock.held,
    };
}
