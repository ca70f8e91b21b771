/* The input picks the damage, the pins and the history of a node. Ids come from a small set, so that they collide. */
#include "fuzz.h"

#include <kwarden/repair.h>

#include <errno.h>

#define DIRECTORY_IDS 6

/* Takes a byte of the input, and the first choice once it is used up. */
static unsigned pick(struct span *input, unsigned choices)
{
    if (input->size == 0)
        return 0;
    input->size--;
    return (unsigned char)*input->data++ % choices;
}

/* The first choice is a reserved id. */
static struct uuid pick_id(struct span *input)
{
    return (struct uuid){{(uint8_t)pick(input, DIRECTORY_IDS)}};
}

static struct identity pick_identity(struct span *input)
{
    struct identity identity = {.version = 1, .has_cluster_id = true, .has_node_id = true, .cluster_id = "a"};
    identity.cluster_id[1] = pick(input, 16) == 1 ? 'b' : '\0';
    identity.node_id = pick(input, 16) == 1 ? 2 : 1;
    identity.directory_id = pick_id(input);
    identity.has_directory_id = !uuid_is_zero(&identity.directory_id);
    return identity;
}

static void fill_dir(struct dir_facts *facts, size_t index, struct span *input)
{
    static const int errors[] = {0, ENOENT, ENOENT, EIO};
    facts->job.state = JOB_DONE;
    facts->dir = (struct dir_fact){.reading = reading_of(0), .inode = index};
    facts->space = (struct space_fact){.reading = reading_of(0), .fs_id = "f"};
    facts->meta.reading = reading_of(-errors[pick(input, ARRAY_SIZE(errors))]);
    if (facts->meta.reading.error == 0) {
        struct identity ids = facts->meta.remains = pick_identity(input);
        facts->meta.meta = (struct meta){.version = 1, .has_node_id = true, .has_cluster_id = true};
        facts->meta.meta.flaw = pick(input, 2) ? META_BAD_VERSION : META_SOUND;
        facts->meta.meta.node_id = ids.node_id;
        facts->meta.meta.has_directory_id = ids.has_directory_id;
        facts->meta.meta.directory_id = ids.directory_id;
        TEXT_COPY(facts->meta.meta.cluster_id, ids.cluster_id);
    }
    if (pick(input, 2))
        facts->meta.leftover = pick_identity(input);

    facts->quorum_state.reading = reading_of(0);
    facts->quorum_state.state.version = (int)pick(input, 2);
    facts->quorum_state.state.voted_id = (int32_t)pick(input, 2);
    facts->quorum_state.state.voted_directory_id = pick_id(input);

    char partition[sizeof(struct partition_fact) + 1] = {[offsetof(struct partition_fact, topic_id)] = (char)index};
    if (pick(input, 8) != 1)
        REQUIRE(facts_add(&dir_table, facts, FACT_PARTITION, partition, offsetof(struct partition_fact, name) + 1));
}

static void add_pin(struct snapshot *snapshot, size_t dir, struct span *input)
{
    struct pin pin = {.identity = pick_identity(input), .fs_id = "f", .partitions = 1};
    pin.is_foreign = pick(input, 8) == 1;
    TEXT_COPY(pin.path, snapshot->node.dirs[dir].path);
    pin_add_fingerprint(&pin, pin_fingerprint("", &(struct uuid){{(uint8_t)pick(input, 4)}}));
    ARRAY_PUSH(snapshot->pins.all, pin);
}

static void fill_history(struct history_fact *history, size_t dir_count, struct span *input)
{
    history->voter_id = pick_id(input);
    history->is_voter = pick(input, 2);
    history->registered_count = pick(input, 5);
    for (size_t i = 0; i < history->registered_count; i++)
        history->registered[i] = pick_id(input);
    for (struct assignment *a = history->assignments; a < history->assignments + dir_count; a++) {
        a->own = a->votes = pick(input, 2);
        a->id = pick_id(input);
        a->other_votes = pick(input, 2);
        a->other_id = pick_id(input);
        a->foreign = pick(input, 2);
    }
}

static void fill_snapshot(struct snapshot *snapshot, struct span *input)
{
    struct setting *settings = snapshot->config.settings;
    settings[SETTING_PROCESS_ROLES].value = xstrdup(pick(input, 2) ? "broker,controller" : "broker");
    settings[SETTING_NODE_ID].value = xstrdup("1");
    settings[SETTING_LOG_DIRS].value = xstrdup("/a,/b,/c");
    settings[SETTING_METADATA_LOG_DIR].value = pick(input, 2) ? xstrdup("/m") : NULL;
    snapshot->config.file.reading = reading_of(0);
    snapshot_resolve(snapshot, "/srv");

    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        fill_dir(&snapshot->dirs[dir], dir, input);
        if (pick(input, 2))
            add_pin(snapshot, dir, input);
    }
    fill_history(&snapshot->history.log, snapshot->node.dir_count, input);
}

static void check_step(const struct snapshot *snapshot, const struct repair_step *step)
{
    const struct identity *identity = &step->identity;
    REQUIRE(repair_damage(snapshot, step->dir) && dir_facts_hold_data(&snapshot->dirs[step->dir]));
    REQUIRE(identity->version == 1 && identity->node_id == 1 && identity->has_cluster_id && step->directory_source);
    REQUIRE(!identity->has_directory_id || !uuid_is_reserved(&identity->directory_id));
    REQUIRE(!step->beyond_doubt || snapshot_pin_of(snapshot, step->dir));
    if (step->needs_new_directory_id) {
        REQUIRE(!identity->has_directory_id && !step->beyond_doubt);
        REQUIRE(!snapshot->node.controller || !snapshot->node.dirs[step->dir].is_metadata);
    }
}

/* After the repair every dir is of one cluster, and no dir has got an id that another has. */
static void check_plan(const struct snapshot *snapshot, const struct repair_plan *plan)
{
    bool is_taken[DIRECTORY_IDS] = {0};
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        const struct meta *meta = &snapshot->dirs[dir].meta.meta;
        if (repair_damage(snapshot, dir) || !meta->has_cluster_id)
            continue;
        is_taken[meta->directory_id.bytes[0]] = true;
        REQUIRE(text_equal(meta->cluster_id, plan->steps.items[0].identity.cluster_id) && meta->node_id == 1);
    }
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct identity *identity = &plan->steps.items[i].identity;
        check_step(snapshot, &plan->steps.items[i]);
        REQUIRE(!identity->has_directory_id || !is_taken[identity->directory_id.bytes[0]]);
        is_taken[identity->directory_id.bytes[0]] = true;
    }
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    static const char *const versions[] = {"4.1.0", "3.6.2", ""};
    (void)text;
    (void)pool;

    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    cleanup(repair_plan_done) struct repair_plan plan = {0};
    struct repair_input given = {.cluster_id = pick(&input, 2) ? "a" : NULL};
    kafka_version_parse(versions[pick(&input, ARRAY_SIZE(versions))], &given.version);
    fill_snapshot(snapshot, &input);
    repair_plan(snapshot, &given, &plan);
    REQUIRE(!plan.cannot_tell || plan.refusals.count > 0);
    if (plan.refusals.count == 0 && plan.steps.count > 0)
        check_plan(snapshot, &plan);
}
