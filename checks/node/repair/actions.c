/* Each kind of action: its name, its phase, and what it does in words. */
#include <kwarden/fix_plan.h>
#include <kwarden/names.h>
#include <kwarden/path.h>

#include <inttypes.h>

enum phase {
    PHASE_FINISH,
    PHASE_ACCESS,
    PHASE_ROOM,
    PHASE_ENTRIES,
    PHASE_SMALL_FILES,
    PHASE_CHECKPOINTS, /* They need the ends of the logs, which a partition that does not load keeps hidden. */
    PHASE_COPIES,
    PHASE_SEGMENTS,
    PHASE_LOSSES,
    PHASE_METADATA, /* The others may need to ask the metadata log. */
    PHASE_BALLAST,
};

static const struct {
    const char *name;
    enum phase phase;
} kinds[ACTION_KIND_COUNT] = {
    [ACTION_FINISH] = {"finish", PHASE_FINISH},
    [ACTION_GIVE_BACK] = {"give_back", PHASE_ACCESS},
    [ACTION_SPEND_BALLAST] = {"spend_ballast", PHASE_ROOM},
    [ACTION_DELETE_MARKED] = {"delete_marked", PHASE_ROOM},
    [ACTION_MOVE] = {"move", PHASE_ROOM},
    [ACTION_SET_ASIDE] = {"set_aside", PHASE_ENTRIES},
    [ACTION_RESTORE_META] = {"restore_meta", PHASE_SMALL_FILES},
    [ACTION_WRITE_TOPIC_ID] = {"write_topic_id", PHASE_SMALL_FILES},
    [ACTION_REBUILD_EPOCHS] = {"rebuild_epochs", PHASE_SMALL_FILES},
    [ACTION_REWRITE_CHECKPOINT] = {"rewrite_checkpoint", PHASE_CHECKPOINTS},
    [ACTION_DROP_COPY] = {"drop_copy", PHASE_COPIES},
    [ACTION_MEND_SEGMENT] = {"mend_segment", PHASE_SEGMENTS},
    [ACTION_ACCEPT_LOSS] = {"accept_loss", PHASE_LOSSES},
    [ACTION_FORGET_EPOCH] = {"forget_epoch", PHASE_LOSSES},
    [ACTION_DROP_SNAPSHOT] = {"drop_snapshot", PHASE_METADATA},
    [ACTION_DROP_METADATA_LOG] = {"drop_metadata_log", PHASE_METADATA},
    [ACTION_MAKE_BALLAST] = {"make_ballast", PHASE_BALLAST},
};

unsigned action_phase(enum action_kind kind)
{
    return kinds[kind].phase;
}

const char *action_name(enum action_kind kind)
{
    return kinds[kind].name;
}

const char *action_path(struct pool *pool, const struct snapshot *snapshot, const struct action *action)
{
    const char *dir = snapshot->node.dirs[action->dir].path;
    return action->path[0] ? path_join(pool, dir, action->path) : dir;
}

static const char *describe_meta(struct pool *pool, const char *path, const struct meta_write *write)
{
    if (!write)
        return pool_printf(pool, "Restore %s.", path);

    const struct identity *identity = &write->identity;
    const char *directory_id = write->needs_new_directory_id ? "a fresh directory.id" : "no directory.id";
    if (identity->has_directory_id)
        directory_id = pool_printf(pool, "directory.id %s", uuid_to_text(&identity->directory_id).text);
    return pool_printf(pool, "Restore %s, with cluster.id %s, node id %" PRId32 " and %s.", path, identity->cluster_id,
                       identity->node_id, directory_id);
}

static const char *describe_mending(struct pool *pool, const char *path, const struct action *action)
{
    uint64_t byte = action->cut.byte;
    switch (action->loss) {
    case LOSS_NONE:
        return pool_printf(pool,
                           "Verify %s. Save and cut off any tail that holds no sound record, and set the segment's "
                           "indexes aside, so that Kafka rebuilds them.",
                           path);
    case LOSS_UNFLUSHED:
        return pool_printf(pool,
                           "Save the sound records behind byte %" PRIu64 " of %s for kafka-dump-log, and cut the log "
                           "there, as Kafka's recovery would.",
                           byte, path);
    case LOSS_REFETCHED:
        return pool_printf(pool,
                           "Save the sound records behind byte %" PRIu64
                           " of %s, set the later segments aside, and cut "
                           "the log there, so that the broker fetches the rest again.",
                           byte, path);
    default:
        return pool_printf(pool,
                           "Take the damaged bytes out of %s, from byte %" PRIu64 " on, and keep every sound record in "
                           "it. A copy of that part is set aside.",
                           path, byte);
    }
}

const char *action_describe(struct pool *pool, const struct snapshot *snapshot, const struct action *action)
{
    const char *path = action_path(pool, snapshot, action), *bytes = text_bytes(pool, action->bytes);
    const char *other_dir = snapshot->node.dirs[action->other_dir].path;
    switch (action->kind) {
    case ACTION_FINISH:
        return pool_printf(pool, "Finish the step that is half done according to %s, or take it back.", path);
    case ACTION_GIVE_BACK:
        return pool_printf(pool, "Give Kafka's files in %s back to user %s, with the modes that it needs.", path,
                           snapshot->user.user.name);
    case ACTION_SPEND_BALLAST:
        return pool_printf(pool, "Empty the ballast %s, which frees %s.", path, bytes);
    case ACTION_DELETE_MARKED:
        return pool_printf(pool, "Delete what Kafka had marked for deletion in %s, which frees %s.", path, bytes);
    case ACTION_MOVE:
        return pool_printf(pool, "Move %s (%s) to %s, with its lines in the checkpoints.", path, bytes, other_dir);
    case ACTION_RESTORE_META:
        return describe_meta(pool, path, action->meta);
    case ACTION_WRITE_TOPIC_ID:
        return pool_printf(pool, "Write %s with the topic id %s.", path, uuid_to_text(&action->topic_id).text);
    case ACTION_REBUILD_EPOCHS:
        return pool_printf(pool, "Write %s anew, from the epochs in the segments.", path);
    case ACTION_REWRITE_CHECKPOINT:
        return pool_printf(pool, "Write %s anew, from its sound lines and from what the partitions show.", path);
    case ACTION_DROP_COPY:
        if (!uuid_is_zero(&action->topic_id))
            return pool_printf(pool, "Set %s aside, since its topic id, %s, is not the topic's current one.", path,
                               uuid_to_text(&action->topic_id).text);
        return pool_printf(pool, "Compare %s with %s, and set the first aside if the second has every record of it.",
                           path, path_join(pool, other_dir, action->other_path));
    case ACTION_MEND_SEGMENT:
        return describe_mending(pool, path, action);
    case ACTION_ACCEPT_LOSS:
        return pool_printf(pool,
                           "Let the broker start without the records that %s has lost: lower its offsets in the "
                           "checkpoints, and set brokerEpoch to -1 in any shutdown marker.",
                           path);
    case ACTION_FORGET_EPOCH:
        return pool_printf(pool, "Set brokerEpoch to -1 in the shutdown marker of %s.", action->other_path);
    case ACTION_DROP_SNAPSHOT:
        return pool_printf(pool, "Set %s aside, if the metadata log still has all its records.", path);
    case ACTION_DROP_METADATA_LOG:
        return pool_printf(pool, "Set %s aside. The broker fetches it again from the controllers.", path);
    case ACTION_MAKE_BALLAST:
        return pool_printf(pool, "Make the ballast %s, of %s.", path, bytes);
    default:
        return pool_printf(pool, "Set %s aside.", path);
    }
}

bool action_may_hold_records(const struct action *action)
{
    if (action->kind != ACTION_SET_ASIDE)
        return action->kind == ACTION_DROP_COPY || action->kind == ACTION_DROP_SNAPSHOT;

    struct file_name name = file_name_parse(path_last_name(action->path));
    return strchr(action->path, '/') && name.kind != FILE_OTHER && (name.kind == FILE_LOG || !name.has_offset);
}
