#include "node/rules/remedies.h"
#include "node/rules/config_lines.h"
#include "node/rules/cures.h"

#include <kwarden/names.h>

const char *advise_moving_out(const struct dir_view *view, const struct anomalies *anomalies)
{
    (void)anomalies;
    if (text_equal(view->facts->place.real_path, view->facts->place.mount))
        return "Move it out of the log dir. The log dir is a mount point, so check that the destination disk has "
               "enough space.";
    return "Move it out of the log dir.";
}

/* Kafka recovers a segment that has no .index, and no other. That cuts it at its first bad batch, wherever it is. */
const char *advice_on_reindexing(const struct dir_view *view, const char *path)
{
    const char *name = path_last_name(path);
    const char *too = text_ends_with(name, ".txnindex") ? words(view->judge, " and %s", name) : "";
    return words(view->judge,
                 "Move %.*s.index%s out of the log dir, so that Kafka recovers this one segment. Then run kwarden "
                 "check before the start: it reads the segment, and says if that would truncate an intact record.",
                 (int)strcspn(name, "."), name, too);
}

const char *advise_reindexing(const struct dir_view *view, const struct anomalies *anomalies)
{
    return advice_on_reindexing(view, anomalies->examples[0]->path);
}

const char *advice_on_topic_id(const struct dir_view *view, const char *path)
{
    struct judge *judge = view->judge;
    struct partition_name partition;

    /* Kafka writes the file again for the metadata log, and needs none for a partition that it has given up. */
    if (!partition_path_parse(path, &partition) || span_is(partition.topic, METADATA_TOPIC) ||
        partition.state == LOG_DELETE || partition.state == LOG_STRAY)
        return "Move the file out of the log dir. Kafka does not need it here.";

    const struct uuid *id = known_topic_id(judge, path);
    return words(judge,
                 "As the broker's user, write the two lines \"version: 0\" and \"topic_id: %s\" into the file%s.",
                 id ? words(judge, "%s", uuid_to_text(id).text) : "ID",
                 id ? "" : ", with the id that kafka-topics.sh --describe shows");
}

const char *advise_writing_topic_id(const struct dir_view *view, const struct anomalies *anomalies)
{
    return advice_on_topic_id(view, anomalies->examples[0]->path);
}

/* Whether all that is at fault is one directory, and that is known to be a log dir. */
static bool is_the_log_dir(const struct dir_view *view, const struct anomalies *anomalies, const char *name)
{
    const struct snapshot *snapshot = view->judge->snapshot;
    const char *path = path_in(view, name);
    if (anomalies->count > anomalies->example_count)
        return false;
    for (size_t i = 0; i < anomalies->example_count; i++)
        if (!belongs_to_filesystem(anomalies->examples[i]->path) && !text_equal(anomalies->examples[i]->path, name))
            return false;

    for (size_t i = 0; i < snapshot->pins.all.count; i++)
        if (snapshot_pin_counts(snapshot, &snapshot->pins.all.items[i]) &&
            text_equal(snapshot->pins.all.items[i].path, path))
            return true;
    return anomalies->kind == ANOMALY_NESTED_LOG_DIR;
}

/* A dir that is in log.dirs and in metadata.log.dir needs two lines, and one alone would do harm. */
static void correct_to_subdir(const struct dir_view *view, const struct anomalies *anomalies, const char *name)
{
    struct judge *judge = view->judge;
    const char *subject = path_in(view, anomalies->examples[0]->path);
    struct finding *finding = report_find(judge->report, FINDING_DIR_FOREIGN, subject);
    if (!finding || snapshot_missing_mount(judge->snapshot, view->index))
        return;

    if (!view->dir->is_listed)
        correct_setting(judge, finding, SETTING_METADATA_LOG_DIR, path_in(view, name));
    else if (!view->dir->is_metadata || !judge->snapshot->config.settings[SETTING_METADATA_LOG_DIR].value)
        correct_by_replacing_dir(judge, finding, view->dir->text, path_in(view, name));
}

const char *advise_on_foreign_dir(const struct dir_view *view, const struct anomalies *anomalies)
{
    const struct judge *judge = view->judge;
    const char *fixture = NULL, *other = NULL, *place = setting_place(judge, view->dir->source);
    for (size_t i = anomalies->example_count; i-- > 0;) {
        if (belongs_to_filesystem(anomalies->examples[i]->path))
            fixture = anomalies->examples[i]->path;
        else
            other = anomalies->examples[i]->path;
    }

    /* Whatever lies in a dir without partitions of its own may be the data. */
    if (other && (view->is_above_log_dir || !holds_data(view))) {
        if (is_the_log_dir(view, anomalies, other))
            correct_to_subdir(view, anomalies, other);
        return words(judge,
                     "The config is probably wrong: there is no partition directly in %s. List the directory that "
                     "holds the partitions, such as %s, in %s. Move nothing.",
                     view->dir->path, path_in(view, other), place);
    }
    if (!fixture || !text_equal(view->facts->place.real_path, view->facts->place.mount))
        return advise_moving_out(view, anomalies);

    correct_to_subdir(view, anomalies, "kafka");
    bool named_twice = view->dir->is_metadata && judge->snapshot->config.settings[SETTING_METADATA_LOG_DIR].value;
    return words(judge,
                 "Leave %s where it is. As the broker's user, move Kafka's files one level down, including the hidden "
                 "ones, and use %s instead of %s in %s%s.",
                 fixture, path_in(view, "kafka"), view->dir->text, place,
                 named_twice ? " and in metadata.log.dir" : "");
}

const char *advise_on_bootstrap(const struct dir_view *view, const struct anomalies *anomalies)
{
    (void)anomalies;
    if (view->judge->node->controller && view->facts->totals.metadata_bytes == 0)
        return "This controller has never run, and needs the file: copy it from another controller of the cluster.";
    return "Move the file out of the log dir. Only a controller with an empty log needs it.";
}

const char *advise_on_metadata_log(const struct dir_view *view, const struct anomalies *anomalies)
{
    if (anomalies->kind != ANOMALY_SNAPSHOT_MISSING && view->facts->totals.spare_snapshots > 0)
        return "Move the file out of the log dir. Kafka then replays the log, from its start or from an older "
               "snapshot.";
    if (view->judge->node->controller)
        return "Copy the newest snapshot from another controller into " METADATA_LOG_NAME ". Delete nothing.";
    return "Move " METADATA_LOG_NAME " out of the log dir. A broker fetches it again from the controllers.";
}
