/* One meta.properties by itself: whether Kafka can read it, and whether it fits the node's mode. */
#include "node/rules/judge.h"

#include <kwarden/io.h>
#include <kwarden/repair.h>

#include <errno.h>

static const char *what_is_beside(const struct dir_view *view)
{
    size_t count = view->facts->partitions.count;
    if (count > 0)
        return words(view->judge, " The %s in this dir %s still there.",
                     text_count(view->judge->pool, count, "partition"), count == 1 ? "is" : "are");
    return holds_data(view) ? " The metadata log in this dir is still there." : "";
}

void advise_restoring_meta(const struct dir_view *view, struct finding *finding)
{
    const struct judge *judge = view->judge;
    if (view->facts->totals.complete && !holds_data(view)) {
        finding->remedy =
            "The dir holds no data, so make sure that the right volume is mounted. If it is, write the file "
            "with kwarden meta write --force.";
        return;
    }
    finding->remedy = "Restore it with its old ids. Without --apply, kwarden meta repair only shows the plan.";
    finding->command = words(judge, "%s --apply", command_for_node(judge, "meta repair"));
    propose(judge, finding, (struct action){ACTION_RESTORE_META, view->index, META_FILE, .loss = LOSS_NONE});
}

/* Kafka would draw a new id, which neither the quorum nor the assignments of the partitions know. */
static void rule_lost_id(struct dir_view *view)
{
    const struct snapshot *snapshot = view->judge->snapshot;
    const char *path = path_in(view, META_FILE);
    struct finding *finding;
    if (view->meta->has_directory_id)
        return;

    if (snapshot_is_dynamic_voter(snapshot, view->index)) {
        finding = found_in(view, FINDING_META_DIRECTORY_ID_INVALID, OUTCOME_UNSAFE, path,
                           "It has no directory.id, so this controller would start with a new one, and no longer be "
                           "a voter.");
    } else if (snapshot->node.kraft && kafka_has(view->judge, KAFKA_HAS_DIRECTORY_IDS) &&
               repair_damage(snapshot, view->index)) {
        finding = found_in(view, FINDING_META_DIRECTORY_ID_INVALID, OUTCOME_STARTS, path,
                           "It has no directory.id, although another log dir has. Kafka would draw a new one, and a "
                           "partition here that has no other replica may then be left without a leader.");
        finding->severity = SEVERITY_WARNING;
    } else {
        return;
    }
    advise_restoring_meta(view, finding);
}

/* Formatting would give that dir a new id too. */
static bool any_data_lacks_its_file(struct judge *judge)
{
    FOR_EACH_DIR (view, judge)
        if (view->facts->meta.reading.error == ENOENT && holds_data(view))
            return true;
    return false;
}

static void rule_missing(struct dir_view *view)
{
    const char *path = path_in(view, META_FILE);
    bool has_data = holds_data(view) || !view->facts->totals.complete;
    if (!view->judge->node->kraft) {
        if (holds_data(view) && !view->is_above_log_dir)
            found_in(view, FINDING_META_MISSING, OUTCOME_STARTS, path,
                     "The file is missing, and Kafka writes a new one.%s", what_is_beside(view))
                ->remedy = "Make sure that this disk belongs to this broker.";
        return;
    }

    struct finding *finding = found_in(view, FINDING_META_MISSING, OUTCOME_FAILS, path, "The file is missing%s%s",
                                       has_data ? "." : ", and the dir holds no data.", what_is_beside(view));
    finding->kafka_says = "No `meta.properties` found";
    if (view->is_above_log_dir || (!has_data && view->facts->totals.anomalies[SCOPE_DATA][ANOMALY_FOREIGN_DIR] > 0))
        finding->remedy =
            "Make sure that the right volume is mounted, and that the config names the log dir itself and "
            "not a directory above it. Format only a disk that is new.";
    else if (has_data)
        advise_restoring_meta(view, finding);
    else if (any_data_lacks_its_file(view->judge))
        finding->remedy =
            "Make sure that the right volume is mounted. Only if the disk is new, create the file with kwarden meta "
            "write. Do not format: another dir that holds data is missing its meta.properties too.";
    else
        finding->remedy = "Make sure that the right volume is mounted. Only if the disk is new, format it with "
                          "kafka-storage.sh format --ignore-formatted and this cluster's id.";
}

static void rule_unreadable(struct dir_view *view, int error)
{
    const struct meta_fact *fact = &view->facts->meta;
    const char *path = path_in(view, META_FILE);
    bool disk_failed = error == EIO && view->facts->write.reading.error == EIO;
    struct action set_aside = {ACTION_SET_ASIDE, view->index, META_FILE, .loss = LOSS_NONE};

    if (error_is_denial(error)) {
        found_denied(view, leave_out(view), path,
                     words(view->judge, "read it (owner uid %u, mode %04o)", fact->uid, fact->mode & 07777));
    } else if (disk_failed) {
        leave_out(view);
    } else if (error_blames_storage(error)) {
        enum outcome effect = leave_out(view);
        struct finding *finding =
            found_in(view, FINDING_META_UNREADABLE, effect, path, "It cannot be read: %s.", error_text(error));
        if (error == EISDIR)
            propose(view->judge, finding, set_aside);
    } else if (error == ERROR_IS_FIFO) {
        propose(view->judge,
                found_in(view, FINDING_META_UNREADABLE, OUTCOME_FAILS, path,
                         "It is a FIFO, so reading it would block forever."),
                set_aside);
    } else if (error == ERROR_IS_DEVICE || error == EFBIG) {
        found_in(view, FINDING_META_UNREADABLE, OUTCOME_UNKNOWN, path, "%s.",
                 read_error_text(view->judge->pool, error, META_MAX_BYTES));
    } else {
        found_trouble(view, path, error);
    }
}

static const char *describe_flaw(const struct judge *judge, const struct meta *meta)
{
    switch (meta->flaw) {
    case META_BAD_ESCAPE:
        return "A \\u in it is not followed by four hex digits.";
    case META_BAD_VERSION:
        return words(judge, "Its version is \"%s\", not 0 or 1.", meta->bad_value);
    case META_BAD_NODE_ID:
        return words(judge, "Its %s is \"%s\", which is not a number.", meta->version ? "node.id" : "broker.id",
                     meta->bad_value);
    case META_V1_LACKS_NODE_ID:
        return "It has no node.id.";
    case META_V1_LACKS_CLUSTER_ID:
        return "It has no cluster.id.";
    default:
        return meta->version_has_blanks && !kafka_has(judge, KAFKA_BAD_META_IS_OFFLINE)
                   ? "Its version has trailing whitespace."
                   : NULL;
    }
}

/* Returns whether Kafka can parse the file. */
static bool rule_parsable(struct dir_view *view, const struct meta *meta)
{
    const struct judge *judge = view->judge;
    enum finding_id id = FINDING_META_MALFORMED;
    const char *problem = describe_flaw(judge, meta);
    if (!problem && meta->bad_directory_id && kafka_has(judge, KAFKA_HAS_DIRECTORY_IDS)) {
        id = FINDING_META_DIRECTORY_ID_INVALID;
        problem = words(judge, "Its directory.id, \"%s\", is not 22 characters of URL-safe base64.", meta->bad_value);
    }
    if (!problem)
        return true;

    enum outcome effect = kafka_has(judge, KAFKA_BAD_META_IS_OFFLINE) ? leave_out(view) : OUTCOME_FAILS;
    advise_restoring_meta(view,
                          found_in(view, id, effect, path_in(view, META_FILE), "%s%s", problem, what_is_beside(view)));
    return false;
}

static void rule_empty(struct dir_view *view, const struct meta *meta)
{
    bool kraft = view->judge->node->kraft;
    const char *state = meta->contents == META_ZERO_LENGTH ? "is empty"
                        : meta->contents == META_ALL_NUL   ? "holds only NUL bytes"
                                                           : "holds none of Kafka's keys";
    struct finding *finding = found_in(view, FINDING_META_EMPTY, kraft ? OUTCOME_FAILS : OUTCOME_STARTS,
                                       path_in(view, META_FILE), "The file %s.%s", state, what_is_beside(view));
    if (kraft && kafka_has(view->judge, KAFKA_BAD_META_IS_OFFLINE))
        finding->kafka_says = "node ID not found";
    advise_restoring_meta(view, finding);
}

/* Returns whether Kafka takes the file in this mode. */
static bool rule_fits_mode(struct dir_view *view, const struct meta *meta)
{
    const struct judge *judge = view->judge;
    const char *path = path_in(view, META_FILE);
    if (meta->contents != META_HAS_KEYS) {
        rule_empty(view, meta);
        return !judge->node->kraft;
    }

    if (!judge->node->kraft) {
        if (meta->version == 0 || (judge->node->migrating && kafka_has(judge, KAFKA_BAD_META_IS_OFFLINE)))
            return true;
        found_in(view, FINDING_META_WRONG_VERSION, OUTCOME_FAILS, path,
                 "It is version 1, written in KRaft mode, but the config is for ZooKeeper mode.");
    } else if (!meta->has_node_id || !meta->has_cluster_id) {
        advise_restoring_meta(view, found_in(view, FINDING_META_MALFORMED, OUTCOME_FAILS, path,
                                             "It does not say version=1, and lacks the %s that version 0 needs.%s",
                                             meta->has_node_id ? "cluster.id" : "broker.id", what_is_beside(view)));
    } else if (meta->version == 0 && !kafka_has(judge, KAFKA_KRAFT_READS_V0_META)) {
        found_in(view, FINDING_META_WRONG_VERSION, OUTCOME_FAILS, path,
                 "It is version 0, written in ZooKeeper mode, but the config is for KRaft mode.");
    } else {
        return true;
    }
    return false;
}

void rule_meta_file(struct dir_view *view)
{
    const struct meta_fact *fact = &view->facts->meta;
    if (!fact->reading.reached || !view->judge->mode_is_valid)
        return;

    if (fact->reading.error == ENOENT)
        rule_missing(view);
    else if (fact->reading.error)
        rule_unreadable(view, fact->reading.error);
    else if (rule_parsable(view, &fact->meta) && rule_fits_mode(view, &fact->meta))
        view->meta = &fact->meta;
    if (view->meta)
        rule_lost_id(view);
}
