/* Whether the filesystem under a log dir takes writes. */
#include "node/rules/judge.h"

#include <kwarden/io.h>

#include <errno.h>
#include <inttypes.h>

static bool is_absent(struct reading reading)
{
    return reading.error == ENOENT;
}

/* The effect of a dir in which no file can be made. `whole_filesystem` if none can be written either. */
static enum outcome unwritable_effect(struct dir_view *view, bool whole_filesystem)
{
    const struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    const struct meta *meta = view->meta;
    if (view->left_out)
        return leave_out(view);

    /* Kafka first completes meta.properties, if it has to. */
    bool adds_directory_id = meta && !meta->has_directory_id && kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS);
    if (judge->node->kraft && adds_directory_id)
        return OUTCOME_FAILS;
    if (!judge->node->kraft && kafka_has(judge, KAFKA_BAD_META_IS_OFFLINE) &&
        (is_absent(facts->meta.reading) || (meta && !(meta->has_node_id && meta->has_cluster_id))))
        return leave_out(view);

    bool needs_lock = !view->loaded && is_absent(facts->lock.reading) && kafka_has(judge, KAFKA_LOCKS_METADATA_DIR);
    if (view->dir->is_metadata && (whole_filesystem || !facts->dir.has_metadata_log || needs_lock))
        return OUTCOME_FAILS;

    /* It makes these two outside any handler. */
    if (view->loaded && (is_absent(facts->checkpoints[CHECKPOINT_RECOVERY_POINT].reading) ||
                         is_absent(facts->checkpoints[CHECKPOINT_LOG_START].reading)))
        return OUTCOME_FAILS;

    /* Loading starts with removing the marker, and goes on to open each segment for writing. */
    view->not_listed |= facts->dir.has_marker;
    view->not_opened |= facts->dir.has_marker || whole_filesystem;
    view->late_offline_causes += view->loaded && !view->not_opened && !is_absent(facts->lock.reading);
    return offline_effect(view);
}

static void rule_read_only(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct place_fact *place = &view->facts->place;
    bool after_error = has_recorded_errors(view) || !place->read_only;
    enum outcome effect = unwritable_effect(view, true);
    struct finding *finding =
        found_in(view, FINDING_FS_READ_ONLY, effect, mount_of(view), "%s is on a filesystem that %s.", view->dir->path,
                 after_error ? "the kernel has made read-only after an error" : "is mounted read-only");
    if (after_error) {
        advise_fsck(view, finding);
    } else {
        finding->remedy = "If journalctl -k shows no error for the disk, mount it read-write. Under systemd, also "
                          "check ReadWritePaths= in the broker's unit.";
        finding->command = words(judge, "mount -o remount,rw %s", shell(judge, mount_of(view)));
    }
}

void found_xfs_shutdown(struct dir_view *view, enum outcome effect)
{
    const struct judge *judge = view->judge;
    const char *mount = shell(judge, mount_of(view));
    struct finding *finding = found_in(view, FINDING_FS_SHUTDOWN, effect, mount_of(view),
                                       "XFS on %s has shut down, and returns an I/O error for %s.",
                                       view->facts->place.source, view->dir->path);
    finding->remedy =
        words(judge,
              "Read the kernel log with journalctl -k. Unmount the filesystem and mount it again, which replays its "
              "log. If that fails or it shuts down again, run `xfs_repair %s` while it is unmounted.",
              shell(judge, view->facts->place.source));
    finding->command = words(judge, "umount %s && mount %s", mount, mount);
    view->disk_failed = true;
}

static void rule_write_failed(struct dir_view *view, int error)
{
    enum outcome effect = unwritable_effect(view, true);
    struct finding *finding = found_in(view, FINDING_FS_WRITE_FAILED, effect, mount_of(view),
                                       "A test write in %s failed: %s.", view->dir->path, error_text(error));
    advise_fsck(view, finding);
    view->disk_failed = true;
}

static bool is_out_of_inodes(const struct dir_facts *facts)
{
    return facts->write.failed_to_create && reading_is_known(facts->space.reading) && facts->space.total_inodes > 0 &&
           facts->space.free_inodes == 0;
}

static void rule_no_room(struct dir_view *view, int error)
{
    const struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    bool no_inodes = error == ENOSPC && is_out_of_inodes(facts);

    /* Kafka makes its lock before it deletes anything. Later on, files that await deletion may free enough. */
    bool cannot_lock = no_inodes && is_absent(facts->lock.reading) && !view->left_out;
    bool is_hopeless = !no_inodes && facts->totals.complete && facts->totals.reclaimable_files == 0;
    enum outcome effect = offline_effect(view);
    if (no_inodes && !cannot_lock && facts->dir.has_marker && !remakes_logs_of_failing_dir(view))
        effect = OUTCOME_STARTS;
    else if (view->dir->is_metadata && !(cannot_lock && view->loaded))
        effect = is_hopeless ? OUTCOME_FAILS : OUTCOME_UNKNOWN;
    view->is_out_of_room = true;

    const char *reclaim = facts->totals.reclaimable_files == 0
                              ? ""
                              : words(judge, " Kafka itself would free %s of files that are marked for deletion.",
                                      text_bytes(judge->pool, facts->totals.reclaimable_bytes));
    struct finding *finding;
    if (no_inodes)
        finding = found_in(view, FINDING_INODES_FULL, effect, mount_of(view),
                           "All %" PRIu64 " inodes are in use, so no file can be created in %s.",
                           facts->space.total_inodes, view->dir->path);
    else if (error == EDQUOT)
        finding = found_in(view, FINDING_SPACE_QUOTA, effect, mount_of(view),
                           "A quota prevents user %s from writing in %s.%s", judge->snapshot->user.user.name,
                           view->dir->path, reclaim);
    else
        finding = found_in(view, FINDING_SPACE_FULL, effect, mount_of(view),
                           "A test write in %s failed because the filesystem is full (size %s).%s", view->dir->path,
                           text_bytes(judge->pool, facts->space.total_bytes), reclaim);
    finding->may_pass |= !cannot_lock && !is_hopeless;
    if (lacks_room_to_recover(view))
        foresee_recovery_without_room(view, finding);
}

void rule_writable(struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    int error = facts->write.reading.error;
    bool denied = error_is_denial(error);

    if (error == EROFS || (facts->place.read_only && !reading_is_known(facts->write.reading)))
        rule_read_only(view);
    else if (denied)
        found_denied(
            view, unwritable_effect(view, false), view->dir->path,
            words(view->judge, "write in it (owner uid %u, mode %04o)", facts->dir.uid, facts->dir.mode & 07777));
    else if (error == ENOSPC || error == EDQUOT)
        rule_no_room(view, error);
    else if (error_blames_storage(error))
        rule_write_failed(view, error);
    else if (error)
        found_trouble(view, view->dir->path, error);
}
