#include "node/rules/remedies.h"
#include "format/names.h"

/* Returns the command for one file, or NULL. */
typedef const char *(*command_maker)(const struct dir_view *view, const char *name);

static void command_for_each(const struct dir_view *view, const struct anomalies *anomalies, command_maker make,
                             struct finding *finding)
{
    size_t covered = 0;
    for (size_t i = 0; i < anomalies->example_count; i++) {
        const char *command = make(view, anomalies->examples[i]->path);
        if (!command)
            continue;
        finding->command = covered++ ? words(view->judge, "%s && %s", finding->command, command) : command;
    }
    if (covered > 0 && covered < anomalies->count)
        finding->remedy = words(view->judge, "%s The command covers %zu of them: run kwarden check again for the rest.",
                                finding->remedy, covered);
}

static const char *rename_one(const struct dir_view *view, const char *name)
{
    return command_rename(view->judge, path_in(view, name));
}

void advise_renaming(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    command_for_each(view, anomalies, rename_one, finding);
}

void advise_moving_out(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    if (text_equal(view->facts->place.real_path, view->facts->place.mount))
        finding->remedy = words(
            view->judge, "%s The log dir is a mount point, so this copies to the disk beneath: see that it has room.",
            finding->remedy);
    command_for_each(view, anomalies, command_move_out, finding);
}

/* Kafka rebuilds all indexes of a segment that has no .index. */
static const char *reindex_one(const struct dir_view *view, const char *name)
{
    const char *index = words(view->judge, "%.*s.index", (int)(strrchr(name, '.') - name), name);
    return words(view->judge, "%s && %s", rename_one(view, index), rename_one(view, name));
}

void advise_reindexing(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    finding->remedy = "Set it aside together with the segment's .index file. Kafka then makes both again.";
    command_for_each(view, anomalies, reindex_one, finding);
}

void advise_recovery(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    (void)anomalies;
    finding->command = words(view->judge, "rm %s", shell(view->judge, path_in(view, ".kafka_cleanshutdown")));
}

/* The id on which all other partitions of the topic on this node agree, or NULL. */
static const struct uuid *topic_id_of_siblings(struct judge *judge, struct span topic)
{
    const struct uuid *id = NULL;
    FOR_EACH_DIR (view, judge) {
        for (size_t i = 0; i < view->facts->partitions.count; i++) {
            const struct partition_fact *sibling = view->facts->partitions.items[i];
            if (sibling->topic_size != topic.size || memcmp(sibling->name, topic.data, topic.size) != 0 ||
                uuid_is_zero(&sibling->topic_id))
                continue;
            if (id && !uuid_equal(id, &sibling->topic_id))
                return NULL;
            id = &sibling->topic_id;
        }
    }
    return id;
}

static const char *write_topic_id(const struct dir_view *view, const char *name)
{
    struct judge *judge = view->judge;
    struct partition_name partition;
    if (!partition_name_parse(path_parent(judge->pool, name), &partition))
        return NULL;

    /* Kafka writes the file again for the metadata log, and needs none for a partition that it has given up. */
    if (span_is(partition.topic, METADATA_TOPIC) || partition.state == LOG_DELETE || partition.state == LOG_STRAY)
        return rename_one(view, name);

    const struct uuid *id = topic_id_of_siblings(judge, partition.topic);
    const char *path = shell(judge, path_in(view, name));
    return id ? words(judge, "printf 'version: 0\\ntopic_id: %s' > %s && chown %s %s", uuid_to_text(id).text, path,
                      shell(judge, judge->snapshot->user.user.name), path)
              : NULL;
}

void advise_writing_topic_id(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    finding->remedy =
        words(view->judge,
              "Write the two lines \"version: 0\" and \"topic_id: ID\" into it, with the id "
              "that the topic's other partitions or kafka-topics --describe show.%s",
              anomalies->kind == ANOMALY_TOPIC_ID_MISSING ? " If it is no partition, move it out of the log dir." : "");
    command_for_each(view, anomalies, write_topic_id, finding);
}

static bool belongs_to_filesystem(const char *name)
{
    return text_equal(name, "lost+found") || text_equal(name, ".snapshot") || text_equal(name, ".snapshots") ||
           text_equal(name, ".zfs");
}

void advise_on_foreign_dir(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    const struct judge *judge = view->judge;
    const char *fixture = NULL;
    for (size_t i = 0; i < anomalies->example_count; i++)
        if (belongs_to_filesystem(anomalies->examples[i]->path))
            fixture = anomalies->examples[i]->path;

    if (!fixture || !text_equal(view->facts->place.real_path, view->facts->place.mount)) {
        finding->remedy = "Move it out of the log dir.";
        advise_moving_out(view, anomalies, finding);
        return;
    }

    const char *dir = shell(judge, view->facts->place.real_path), *below = shell(judge, path_in(view, "kafka"));
    bool named_twice = view->dir->is_metadata && judge->snapshot->config.settings[SETTING_METADATA_LOG_DIR].value;
    finding->remedy =
        words(judge, "Leave %s where it is. Move Kafka's files one level down, and put %s in the place of %s in %s%s.",
              fixture, path_in(view, "kafka"), view->dir->text, setting_place(judge, view->dir->source),
              named_twice ? " and in metadata.log.dir" : "");
    finding->command = words(judge,
                             "mkdir %s && chown --reference=%s %s && find %s -mindepth 1 -maxdepth 1 ! -name %s "
                             "! -name kafka -exec mv -t %s {} +",
                             below, dir, below, dir, shell(judge, fixture), below);
}

void advise_on_bootstrap(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    if (view->judge->node->controller && view->facts->totals.metadata_bytes == 0) {
        finding->remedy =
            "This controller has never run, and needs the file: copy it from another controller of the cluster.";
        return;
    }
    finding->remedy = "Set the file aside. Only a controller with an empty log needs it.";
    advise_renaming(view, anomalies, finding);
}

void advise_on_metadata_log(const struct dir_view *view, const struct anomalies *anomalies, struct finding *finding)
{
    if (anomalies->kind != ANOMALY_SNAPSHOT_MISSING && view->facts->totals.spare_snapshots > 0) {
        finding->remedy = "Set it aside. Kafka then replays the log, from its start or from an older snapshot.";
        advise_renaming(view, anomalies, finding);
    } else if (view->judge->node->controller) {
        /* The log may be the cluster's only copy, so no command is offered. */
        finding->remedy =
            "Copy the newest snapshot from another controller into " METADATA_LOG_NAME ". Delete nothing.";
    } else {
        finding->remedy = "Move the metadata log out of the dir. A broker fetches it again from the controllers.";
        finding->command = command_move_out(view, METADATA_LOG_NAME);
    }
}
