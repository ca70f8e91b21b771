#include "node/rules/cures.h"

#include <kwarden/names.h>

/* Fills in the action, which has its dir and the example's path. Returns false if there is no cure. */
typedef bool (*curer)(struct dir_view *view, const struct anomaly_fact *example, struct action *out);

/* Whether a name is that of the partition, or that with something other than a digit added, as in orders-1.bak. */
static bool is_named_after(const char *name, const char *partition)
{
    size_t size = strcspn(partition, "/");
    return strncmp(name, partition, size) == 0 && (name[size] < '0' || name[size] > '9');
}

static bool is_removal(enum anomaly_kind kind)
{
    return kind == ANOMALY_PARTITION_GONE || kind == ANOMALY_END_GONE;
}

static bool is_misnamed(enum anomaly_kind kind)
{
    return kind == ANOMALY_FOREIGN_DIR || kind == ANOMALY_BAD_FILE_NAME || kind == ANOMALY_UNPADDED_NAME;
}

static bool has_counterpart(const struct dir_facts *facts, const struct anomaly_fact *example)
{
    const uint64_t *counts = facts->totals.anomalies[SCOPE_DATA];
    uint64_t candidates = is_removal(example->kind) ? counts[ANOMALY_FOREIGN_DIR] + counts[ANOMALY_BAD_FILE_NAME] +
                                                          counts[ANOMALY_UNPADDED_NAME]
                                                    : counts[ANOMALY_PARTITION_GONE] + counts[ANOMALY_END_GONE];
    for (size_t i = 0; candidates > 0 && i < facts->examples.count; i++) {
        const struct anomaly_fact *other = &facts->examples.items[i];
        if (is_removal(example->kind) && is_misnamed(other->kind) && is_named_after(other->path, example->path))
            return true;
        if (is_misnamed(example->kind) && is_removal(other->kind) && is_named_after(example->path, other->path))
            return true;
    }
    return false;
}

/* Records that are gone may only have been renamed. Then neither the loss nor the odd name is kwarden's to settle. */
static bool may_be_renamed(const struct dir_view *view, const struct anomaly_fact *example)
{
    FOR_EACH_DIR (any, view->judge)
        if (has_counterpart(any->facts, example))
            return true;
    return false;
}

static bool set_aside(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    out->kind = ACTION_SET_ASIDE;

    /* The executor reads a file that may be a segment. */
    return strchr(example->path, '/') || !may_be_renamed(view, example);
}

static bool holds_something_in_use(const struct dir_view *view, const char *name)
{
    const struct judge *judge = view->judge;
    const char *path = path_in(view, name), *real_path = path_join(judge->pool, view->facts->place.real_path, name);
    const char *own[] = {judge->input->state_dir, judge->input->config_path};
    for (size_t i = 0; i < ARRAY_SIZE(own); i++)
        if (own[i] && (path_is_within(own[i], path) || path_is_within(own[i], real_path)))
            return true;
    for (size_t i = 0; i < judge->node->dir_count + judge->snapshot->former_count; i++)
        if (path_is_within(judge->dirs[i].dir->path, path) ||
            path_is_within(judge->dirs[i].facts->place.real_path, real_path))
            return true;
    return false;
}

/* Whatever lies in a dir without partitions of its own may be the data. */
static bool set_dir_aside(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    bool is_mount_point = text_equal(view->facts->place.real_path, view->facts->place.mount);
    if (view->is_above_log_dir || (is_mount_point && belongs_to_filesystem(example->path)) ||
        holds_something_in_use(view, example->path))
        return false;
    return (holds_data(view) || view->meta) && set_aside(view, example, out);
}

static bool drop_metadata_log(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    (void)example;
    out->kind = ACTION_DROP_METADATA_LOG;
    out->path = METADATA_LOG_NAME;
    return !view->judge->node->controller;
}

/* A voter keeps its log. It can do without a snapshot whose records it still has. */
static bool drop_snapshot(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    if (!view->judge->node->controller)
        return drop_metadata_log(view, example, out);

    out->kind = ACTION_DROP_SNAPSHOT;
    return view->facts->totals.spare_snapshots > 0;
}

static bool drop_bootstrap(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    return (!view->judge->node->controller || view->facts->totals.metadata_bytes > 0) && set_aside(view, example, out);
}

static bool mend_segment(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    if (example->scope == SCOPE_METADATA)
        return drop_metadata_log(view, example, out);

    int64_t offset = file_name_parse(path_last_name(example->path)).offset;
    out->kind = ACTION_MEND_SEGMENT;
    out->path = path_join(view->judge->pool, path_first_name(view->judge->pool, example->path),
                          file_name_format(FILE_LOG, offset).text);
    out->cut.segment = offset;
    return true;
}

static bool cut_segment(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    out->loss = example->kind == ANOMALY_UNFLUSHED_CUT ? LOSS_UNFLUSHED : LOSS_UNSETTLED;
    out->stake = example->stake;
    out->cut = example->cut;

    /* If the offsets are out of order, nothing tells the damaged batch from the sound ones. */
    return (out->loss == LOSS_UNFLUSHED || example->cut.next_sound_byte != example->cut.byte) &&
           mend_segment(view, example, out);
}

/* A link in place of a segment may lead to a disk that is not mounted. */
static bool replace_odd_file(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    struct file_name name = file_name_parse(path_last_name(example->path));
    if (example->scope == SCOPE_METADATA || !strchr(example->path, '/') || name.kind == FILE_LOG)
        return false;
    return name.kind <= FILE_TXN_INDEX ? mend_segment(view, example, out) : set_aside(view, example, out);
}

/* A leader deletes each remote segment whose epochs all lie before the first that its file has. */
static bool rebuild_epochs(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    const struct setting *remote = &view->judge->snapshot->config.settings[SETTING_REMOTE_STORAGE];
    const struct partition_fact *partition =
        dir_facts_find_partition(view->facts, path_first_name(view->judge->pool, example->path));
    bool is_tiered = remote->unresolved || (remote->value && strcasecmp(remote->value, "true") == 0);
    out->kind = ACTION_REBUILD_EPOCHS;
    if (!is_tiered || example->scope == SCOPE_METADATA || (partition && partition->extent.start_offset == 0))
        return true;

    out->instead = "Tiered storage is on, so do not remove the file: without its older epochs, this node would delete "
                   "the partition's remote segments once it leads. Copy it from a replica that was in sync, or mend "
                   "its lines by hand. If the topic is not tiered, move it out of the log dir.";
    return false;
}

/* The id on which all partitions of the topic on this node agree, but for those with that number. Or NULL. */
static const struct uuid *topic_id_of_siblings(struct judge *judge, struct span topic, int32_t but)
{
    const struct uuid *id = NULL;
    FOR_EACH_DIR (view, judge) {
        for (size_t i = 0; i < view->facts->partitions.count; i++) {
            const struct partition_fact *sibling = view->facts->partitions.items[i];
            if (sibling->topic_size != topic.size || memcmp(sibling->name, topic.data, topic.size) != 0 ||
                sibling->number == but || uuid_is_zero(&sibling->topic_id))
                continue;
            if (id && !uuid_equal(id, &sibling->topic_id))
                return NULL;
            id = &sibling->topic_id;
        }
    }
    return id;
}

const struct uuid *known_topic_id(struct judge *judge, const char *path)
{
    struct partition_name partition;
    const struct standing_fact *known = snapshot_standing(judge->snapshot, path);
    if (known && !uuid_is_zero(&known->topic_id))
        return &known->topic_id;
    if (!partition_path_parse(path, &partition))
        return NULL;

    /* A copy of the partition itself is the weaker witness: it may be the one that is left over. */
    const struct uuid *id = topic_id_of_siblings(judge, partition.topic, partition.partition);
    return id ? id : topic_id_of_siblings(judge, partition.topic, -1);
}

static bool is_no_partition(const struct dir_view *view, const struct anomaly_fact *example)
{
    const struct standing_fact *known = snapshot_standing(view->judge->snapshot, example->path);
    return known && known->standing <= REPLICA_NONE && view->judge->snapshot->standings.log.is_whole;
}

/*
 * Kafka writes the file again for the metadata log and with ZooKeeper, and needs none for a log that it has given up.
 * Of two copies, the one without an id may be of an earlier topic of that name.
 */
static bool restore_topic_id(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    struct partition_name partition;
    const struct replica_place *copies;
    if (!partition_path_parse(example->path, &partition) || example->scope == SCOPE_METADATA ||
        partition.state == LOG_DELETE || partition.state == LOG_STRAY)
        return set_aside(view, example, out);

    const struct uuid *id = known_topic_id(view->judge, example->path);
    if (id) {
        out->kind = ACTION_WRITE_TOPIC_ID;
        out->topic_id = *id;
        const struct partition_fact *fact =
            dir_facts_find_partition(view->facts, path_first_name(view->judge->pool, example->path));
        bool is_unlisted_copy = fact && !fact->is_future && !fact->is_listed &&
                                replica_index_find(replicas_of(view->judge), example->path, &copies) > 1;
        if (!is_unlisted_copy)
            return true;
    }
    if (example->kind != ANOMALY_TOPIC_ID_MISSING)
        return (id || !view->judge->node->kraft) && set_aside(view, example, out);

    out->path = path_first_name(view->judge->pool, example->path);
    return (id || is_no_partition(view, example)) && set_aside(view, example, out);
}

/* The file that makes the phantom has its own example, under its real name. */
static bool remove_phantom(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    for (size_t i = 0; i < view->facts->examples.count; i++) {
        const struct anomaly_fact *file = &view->facts->examples.items[i];
        if (file->kind == ANOMALY_UNPADDED_NAME && is_named_after(file->path, example->path)) {
            out->path = words(view->judge, "%s", file->path);
            return set_aside(view, file, out);
        }
    }
    return false;
}

static bool rewrite_starts(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    (void)view, (void)example;
    out->kind = ACTION_REWRITE_CHECKPOINT;
    out->checkpoint = CHECKPOINT_LOG_START;
    out->path = checkpoint_file_name(CHECKPOINT_LOG_START);
    return true;
}

static bool accept_loss(struct dir_view *view, const struct anomaly_fact *example, struct action *out)
{
    out->kind = ACTION_ACCEPT_LOSS;
    out->loss = LOSS_UNSETTLED;
    out->stake = example->stake;

    /* Somebody may have moved it to a dir that cannot be seen now. */
    FOR_EACH_DIR (other, view->judge)
        if (other->loaded && (!reading_is_known(other->facts->dir.reading) ||
                              (snapshot_missing_mount(view->judge->snapshot, other->index) && !holds_data(other))))
            return false;
    return !may_be_renamed(view, example);
}

static const curer curers[ANOMALY_KIND_COUNT] = {
    [ANOMALY_NOT_A_FILE] = replace_odd_file,
    [ANOMALY_EPOCHS_MALFORMED] = rebuild_epochs,
    [ANOMALY_EPOCHS_BAD_VALUE] = rebuild_epochs,
    [ANOMALY_TOPIC_ID_MALFORMED] = restore_topic_id,
    [ANOMALY_TOPIC_ID_BAD_VALUE] = restore_topic_id,
    [ANOMALY_TOPIC_ID_ODD] = restore_topic_id,
    [ANOMALY_TOPIC_ID_MISSING] = restore_topic_id,
    [ANOMALY_BAD_FILE_NAME] = set_aside,
    [ANOMALY_UNPADDED_NAME] = set_aside,
    [ANOMALY_PHANTOM_SEGMENT] = remove_phantom,
    [ANOMALY_SEGMENT_TOO_LARGE] = mend_segment,
    [ANOMALY_TXN_INDEX_DAMAGED] = mend_segment,
    [ANOMALY_TXN_INDEX_ODD] = mend_segment,
    [ANOMALY_TAIL_CORRUPT] = mend_segment,
    [ANOMALY_TAIL_TORN] = mend_segment,
    [ANOMALY_INDEX_DAMAGED] = mend_segment,
    [ANOMALY_TIME_INDEX_PADDED] = mend_segment,
    [ANOMALY_FOREIGN_DIR] = set_dir_aside,
    [ANOMALY_STRAY_DIR] = set_dir_aside,
    [ANOMALY_REMOTE_CACHE] = set_dir_aside,
    [ANOMALY_BOOTSTRAP_DAMAGED] = drop_bootstrap,
    [ANOMALY_SNAPSHOT_MISSING] = drop_metadata_log,
    [ANOMALY_SNAPSHOT_CORRUPT] = drop_snapshot,
    [ANOMALY_SNAPSHOT_TORN] = drop_snapshot,
    [ANOMALY_SNAPSHOT_CUT] = drop_snapshot,
    [ANOMALY_START_BEYOND_END] = rewrite_starts,
    [ANOMALY_PARTITION_GONE] = accept_loss,
    [ANOMALY_END_GONE] = accept_loss,
    [ANOMALY_FLUSHED_CUT] = cut_segment,
    [ANOMALY_UNFLUSHED_CUT] = cut_segment,
};

void propose_cure(struct dir_view *view, struct finding *finding, const struct anomaly_fact *example)
{
    struct action action = {.dir = view->index, .path = words(view->judge, "%s", example->path)};
    if (curers[example->kind] && curers[example->kind](view, example, &action))
        propose(view->judge, finding, action);
    else
        finding->is_partly_cured = true;
    if (action.instead)
        finding->remedy = action.instead;
}

void propose_cures(struct dir_view *view, struct finding *finding, enum anomaly_kind kind)
{
    for (size_t i = 0; i < view->facts->examples.count; i++)
        if (view->facts->examples.items[i].kind == kind)
            propose_cure(view, finding, &view->facts->examples.items[i]);
}
