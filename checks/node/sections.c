/* A dir's facts have two sections, its surface and its scan, which the daemon replaces at different times. */
#include <kwarden/snapshot.h>

#include <stdlib.h>

#define MOVE(field) move(&to->field, &from->field, sizeof(to->field))

static void move(void *to, void *from, size_t size)
{
    memcpy(to, from, size);
    memset(from, 0, size);
}

static bool is_entry_anomaly(enum anomaly_kind kind)
{
    return kind >= ANOMALY_FOREIGN_DIR && kind < ANOMALY_FOREIGN_DIR + ENTRY_ANOMALY_COUNT;
}

/* Both sections list the entries, and the surface is the newer. */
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

void dir_facts_take_surface(struct dir_facts *to, struct dir_facts *from)
{
    free(to->partition_keys.items);
    MOVE(place);
    MOVE(dir);
    MOVE(space);
    MOVE(health);
    MOVE(meta);
    MOVE(lock);
    MOVE(write);
    MOVE(entries);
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
    MOVE(quorum_state);
    MOVE(totals);
    MOVE(partitions);
    MOVE(examples);
}
