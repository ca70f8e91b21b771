/* What a log dir says of its broker: who holds it, how it was left, and its offset checkpoints. */
#include "node/rules/judge.h"

#include <kwarden/io.h>

#include <errno.h>

static void rule_lock_held(struct dir_view *view, const struct lock_fact *lock)
{
    struct judge *judge = view->judge;
    if (judge->running && judge->running->pid == lock->pid)
        return;
    if (!lock->holder_is_not_kafka && !seen_twice(judge, FINDING_LOCK_HELD, view->dir->path))
        return;

    /* One process that holds every dir is one cause. */
    for (struct dir_view *other = judge->dirs; other < view; other++)
        if (other->facts->lock.held && other->facts->lock.pid == lock->pid &&
            report_find(judge->report, FINDING_LOCK_HELD, path_in(other, ".lock")))
            return;

    const char *holder = lock->pid == 0         ? "A process in another container"
                         : lock->holder_name[0] ? words(judge, "Process %d (%s)", lock->pid, lock->holder_name)
                                                : words(judge, "Process %d", lock->pid);
    struct finding *finding =
        found_in(view, FINDING_LOCK_HELD, OUTCOME_FAILS, path_in(view, ".lock"), "%s holds the lock%s.", holder,
                 lock->holder_is_not_kafka ? "" : ", probably a broker that is still running");
    finding->kafka_says = "Failed to acquire lock";
    if (lock->pid > 0)
        finding->remedy = words(judge, "Stop process %d, or wait until it exits. Do not delete the file.", lock->pid);
}

void rule_lock(struct dir_view *view)
{
    const struct lock_fact *lock = &view->facts->lock;
    int error = lock->reading.error;

    /* Kafka does not lock a dir that it leaves out, but the cure for that must. */
    bool bars_cure = view->judge->input->plans_cures && lock->denied;
    if ((view->left_out && !bars_cure) ||
        !(view->loaded || (view->dir->is_metadata && kafka_has(view->judge, KAFKA_LOCKS_METADATA_DIR))))
        return;

    const char *path = path_in(view, ".lock");
    enum outcome unusable = view->loaded ? OUTCOME_DEGRADED : OUTCOME_FAILS;
    if (lock->held)
        rule_lock_held(view, lock);
    if (lock->denied)
        found_denied(view, unusable, path, "open it for writing");
    else if (error == ERROR_IS_FIFO || error == ERROR_IS_DEVICE)
        found_in(view, FINDING_FILE_NOT_REGULAR, OUTCOME_UNKNOWN, path, "%s.", error_text(error))->needs_stop = true;
    else if (error_blames_storage(error) && !view->disk_failed)
        found_in(view, FINDING_FILE_READ_ERROR, unusable, path, "It cannot be opened: %s.", error_text(error));
}

/* Kafka locks all its data dirs at one moment, and lets go of one only as it takes it offline or stops. */
void rule_offline(struct dir_view *view)
{
    struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    bool others_in_use = false;
    FOR_EACH_DIR (other, judge)
        others_in_use |= other->loaded && other->facts->lock.held && !other->facts->lock.holder_is_not_kafka;

    bool is_unlocked =
        facts->lock.reading.error == ENOENT || (reading_is_known(facts->lock.reading) && !facts->lock.held);
    view->is_unused = judge->running && others_in_use && view->loaded && is_unlocked;
    if (!view->is_unused || facts->job.state != JOB_DONE || !seen_twice(judge, FINDING_DIR_OFFLINE, view->dir->path))
        return;

    /* A disk that was replaced is as empty as one that is new in the config, but it had a pin. */
    bool was_used = facts->totals.partitions_listed > 0 || facts->history.was_locked ||
                    snapshot_pin_of(judge->snapshot, view->index) ||
                    pin_facts_accepted(&judge->snapshot->pins, view->dir->path) > 0;
    struct finding *finding =
        found_in(view, FINDING_DIR_OFFLINE, OUTCOME_NONE, view->dir->path,
                 "The broker is running without it: Kafka has taken it offline%s. It cannot serve %s.",
                 facts->history.was_locked ? "" : ", or it was added to the config after the broker started",
                 facts->totals.partitions == 0
                     ? "the partitions assigned to this dir until it is restarted"
                     : words(judge, "the %s here", text_count(judge->pool, facts->totals.partitions, "partition")));
    if (!was_used)
        finding->severity = SEVERITY_WARNING;
}

const char *shutdown_state(const struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    if (!reading_is_known(facts->dir.reading))
        return NULL;
    if (facts->lock.held && !facts->lock.holder_is_not_kafka)
        return "running";
    if (!view->loaded)
        return "none";
    if (facts->dir.has_marker)
        return "clean";
    if (facts->partitions.count > 0 || facts->totals.partitions_listed > 0)
        return "unclean";
    return facts->totals.complete && !view->disk_failed ? "fresh" : NULL;
}

static const char *const cost_of_removal[CHECKPOINT_KIND_COUNT] = {
    [CHECKPOINT_RECOVERY_POINT] = "After a clean shutdown that is harmless, and Kafka writes a new one.",
    [CHECKPOINT_LOG_START] = "Records that were removed with DeleteRecords may then reappear.",
    [CHECKPOINT_REPLICATION] = "Kafka recomputes the high watermarks.",
    [CHECKPOINT_CLEANER] = "Compaction then starts over.",
};

/* What a bad number does where it does not take the dir offline. */
static const char *const cost_of_bad_number[CHECKPOINT_KIND_COUNT] = {
    [CHECKPOINT_RECOVERY_POINT] = " Kafka ignores the file.",
    [CHECKPOINT_LOG_START] = " Kafka ignores the file.",
    [CHECKPOINT_REPLICATION] = " Kafka starts, but does not serve this dir's partitions.",
    [CHECKPOINT_CLEANER] = " Kafka starts, but its log cleaner dies.",
};

static void rule_checkpoint(struct dir_view *view, const struct checkpoint_fact *checkpoint, const char *name)
{
    const struct judge *judge = view->judge;
    const char *path = path_in(view, name);
    int error = checkpoint->reading.error;
    bool offline = checkpoint->malformed || !kafka_has(judge, KAFKA_BAD_NUMBER_IS_UNCHECKED);
    struct finding *finding;

    /* Kafka reads this one as it takes up each partition. */
    view->late_offline_causes += checkpoint->kind == CHECKPOINT_REPLICATION && (offline || error);
    if (error_is_denial(error)) {
        found_denied(view, OUTCOME_DEGRADED, path, "read it");
        return;
    }
    if (error == ERROR_IS_FIFO || error == ERROR_IS_DEVICE || error == EFBIG) {
        finding = found_in(view, FINDING_FILE_NOT_REGULAR, OUTCOME_UNKNOWN, path, "%s.",
                           read_error_text(view->judge->pool, error, CHECKPOINT_MAX_BYTES));
    } else if (error_blames_storage(error)) {
        finding = found_in(view, FINDING_CHECKPOINT_DAMAGED, OUTCOME_DEGRADED, path, "It cannot be read: %s.",
                           error_text(error));
    } else if (error) {
        found_trouble(view, path, error);
        return;
    } else {
        finding = found_in(view, FINDING_CHECKPOINT_DAMAGED, offline ? OUTCOME_DEGRADED : OUTCOME_STARTS, path,
                           "The file is damaged: %s.%s", checkpoint->reason,
                           offline ? "" : cost_of_bad_number[checkpoint->kind]);
        if (checkpoint->kind == CHECKPOINT_REPLICATION)
            finding->severity = SEVERITY_CRITICAL;
    }
    finding->remedy = words(judge, "Move the file out of the log dir. %s", cost_of_removal[checkpoint->kind]);
    finding->needs_stop = true;

    /* Writing does not mend a disk, and a file that is only large may be sound. */
    if (error == 0 || error == EISDIR || error == ERROR_IS_FIFO || error == ERROR_IS_DEVICE)
        propose(judge, finding,
                (struct action){ACTION_REWRITE_CHECKPOINT, view->index, name, .checkpoint = checkpoint->kind});
    if (checkpoint->kind == CHECKPOINT_RECOVERY_POINT && !view->facts->dir.has_marker && !judge->running)
        finding->remedy =
            "First run kwarden verify --all, and fix what it finds in this dir: without the file, Kafka recovers every "
            "segment, and truncates each log at its first bad batch. Then move the file out of the log dir.";
}

void rule_checkpoints(struct dir_view *view)
{
    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_KIND_COUNT && !view->disk_failed; kind++) {
        const struct checkpoint_fact *checkpoint = &view->facts->checkpoints[kind];
        int error = checkpoint->reading.error;
        if (checkpoint->malformed || checkpoint->bad_value || (error && error != ENOENT))
            rule_checkpoint(view, checkpoint, checkpoint_file_name(kind));
    }
}
