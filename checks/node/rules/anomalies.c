/* What the scan found among a log dir's partitions. Each kind becomes one finding, however many files it has. */
#include "node/rules/cures.h"
#include "node/rules/remedies.h"

#include <kwarden/buffer.h>

#include <inttypes.h>

/* What Kafka does on meeting it in a partition. In the metadata log, every error stops it. */
enum reaction {
    CARRIES_ON,
    IO_ERROR,
    STORAGE_ERROR, /* An I/O error that the oldest releases do not catch. */
    BAD_NUMBER,    /* Unchecked, except in the oldest releases. */
    UNCHECKED,
    UNCHECKED_AT_LISTING, /* Before any partition is opened. */
    MISTAKES_THE_STORAGE,
    CANNOT_TELL,
};

static const struct anomaly_rule {
    enum finding_id id;
    enum reaction reaction;
    const char *before, *after; /* The message, around the example's detail. */
    advisor advise;
    const char *kafka_says;
} rules[ANOMALY_KIND_COUNT] = {
    [ANOMALY_READ_ERROR] = {FINDING_FILE_READ_ERROR, IO_ERROR, "It cannot be read: ", ".", NULL, NULL},
    [ANOMALY_NOT_A_FILE] = {FINDING_FILE_NOT_REGULAR, CANNOT_TELL, "", ".", advise_moving_out, NULL},
    [ANOMALY_NOT_EXAMINED] = {FINDING_PROBE_FAILED, CANNOT_TELL, "kwarden could not check it: ", ".", NULL, NULL},
    [ANOMALY_EPOCHS_MALFORMED] = {FINDING_PARTITION_EPOCHS_DAMAGED, STORAGE_ERROR, "The file is damaged: ", ".",
                                  advise_moving_out, NULL},
    [ANOMALY_EPOCHS_BAD_VALUE] = {FINDING_PARTITION_EPOCHS_DAMAGED, BAD_NUMBER, "The file is damaged: ", ".",
                                  advise_moving_out, NULL},
    [ANOMALY_TOPIC_ID_MISSING] = {FINDING_PARTITION_TOPIC_ID_MISSING, UNCHECKED, "The file is missing.", "",
                                  advise_writing_topic_id, "does not have a topic ID"},
    [ANOMALY_TOPIC_ID_MALFORMED] = {FINDING_PARTITION_TOPIC_ID_DAMAGED, STORAGE_ERROR, "The file is damaged: ", ".",
                                    advise_writing_topic_id, NULL},
    [ANOMALY_TOPIC_ID_BAD_VALUE] = {FINDING_PARTITION_TOPIC_ID_DAMAGED, UNCHECKED, "The file is damaged: ", ".",
                                    advise_writing_topic_id, NULL},
    [ANOMALY_TOPIC_ID_ODD] = {FINDING_PARTITION_TOPIC_ID_DAMAGED, STORAGE_ERROR, "The file has version ",
                              ", and before 3.7 Kafka reads only version 0.", advise_writing_topic_id,
                              "Unrecognized version of partition metadata file"},
    [ANOMALY_BAD_FILE_NAME] = {FINDING_PARTITION_BAD_FILE_NAME, UNCHECKED, "Its name ends in ",
                               ", but does not start with an offset.", advise_moving_out, NULL},
    [ANOMALY_UNPADDED_NAME] = {FINDING_PARTITION_BAD_FILE_NAME, CARRIES_ON,
                               "Kafka does not read this file. It creates or opens ", " instead.", advise_moving_out,
                               NULL},
    [ANOMALY_SEGMENT_TOO_LARGE] = {FINDING_SEGMENT_TOO_LARGE, UNCHECKED,
                                   "It is larger than 2 GiB, the maximum for a segment.", "", NULL, NULL},
    [ANOMALY_INDEX_MISSING] = {FINDING_SEGMENT_INDEX_MISSING, CARRIES_ON,
                               "It is missing, so Kafka reads the segment to rebuild it.", "", NULL, NULL},
    [ANOMALY_TXN_INDEX_DAMAGED] = {FINDING_SEGMENT_TXN_INDEX_DAMAGED, UNCHECKED, "The file is damaged: ", ".",
                                   advise_reindexing, NULL},
    [ANOMALY_TXN_INDEX_ODD] = {FINDING_SEGMENT_TXN_INDEX_DAMAGED, CARRIES_ON, "The file is damaged: ", ".",
                               advise_reindexing, NULL},
    [ANOMALY_TAIL_CORRUPT] = {FINDING_SEGMENT_TAIL_CORRUPT, CARRIES_ON,
                              "The shutdown was clean, but no valid batch starts ",
                              ". Kafka fails there until it is forced to recover the log.", advise_reindexing,
                              "smaller than minimum record overhead"},
    [ANOMALY_NESTED_LOG_DIR] =
        {FINDING_DIR_FOREIGN, MISTAKES_THE_STORAGE,
         "This is a log dir, but Kafka treats it as a partition. Kafka would start without the partitions inside it.",
         "", advise_on_foreign_dir, NULL},
    [ANOMALY_SAVED_RECORDS] = {FINDING_RECOVERY_RECORDS_SAVED, CARRIES_ON,
                               "It holds records that kwarden saved before log recovery truncated them.", "", NULL,
                               NULL},
    [ANOMALY_FOREIGN_DIR] = {FINDING_DIR_FOREIGN, UNCHECKED_AT_LISTING, "This directory is not a partition.", "",
                             advise_on_foreign_dir, "not in the form of topic-partition"},
    [ANOMALY_STRAY_DIR] = {FINDING_PARTITION_STRAY, CARRIES_ON,
                           "Kafka has marked this partition as stray, and will never delete it.", "", NULL, NULL},
    [ANOMALY_BOOTSTRAP_DAMAGED] = {FINDING_METADATA_BOOTSTRAP_DAMAGED, UNCHECKED, "The file ", ".", advise_on_bootstrap,
                                   NULL},
    [ANOMALY_SNAPSHOT_MISSING] = {FINDING_METADATA_SNAPSHOT_MISSING, UNCHECKED, "The log starts at offset ",
                                  ", and no snapshot reaches that far.", advise_on_metadata_log,
                                  "Inconsistent snapshot state"},
    [ANOMALY_SNAPSHOT_CORRUPT] = {FINDING_METADATA_SNAPSHOT_DAMAGED, UNCHECKED, "The snapshot is damaged: ", ".",
                                  advise_on_metadata_log, NULL},
    [ANOMALY_SNAPSHOT_CUT] = {FINDING_METADATA_SNAPSHOT_DAMAGED, CARRIES_ON, "The snapshot is truncated: ",
                              ". Kafka loads the incomplete file without noticing.", advise_on_metadata_log, NULL},
    [ANOMALY_SNAPSHOT_TORN] = {FINDING_METADATA_SNAPSHOT_DAMAGED, CANNOT_TELL, "The snapshot is truncated: ", ".",
                               advise_on_metadata_log, NULL},
};

/* Returns false if there is none of that kind. */
static bool gather(const struct dir_view *view, enum anomaly_kind kind, struct anomalies *out)
{
    *out = (struct anomalies){.kind = kind};
    for (enum anomaly_scope scope = SCOPE_COUNT; scope-- > 0;) {
        out->count += view->facts->totals.anomalies[scope][kind];
        size_t first = out->example_count;
        for (size_t i = 0; i < view->facts->examples.count && out->example_count < MAX_EXAMPLES; i++)
            if (view->facts->examples.items[i].kind == kind && view->facts->examples.items[i].scope == scope)
                out->examples[out->example_count++] = &view->facts->examples.items[i];

        /* Threads find them in any order, and a report should not change for that. */
        for (size_t i = first + 1; i < out->example_count; i++) {
            for (size_t j = i; j > first && strverscmp(out->examples[j]->path, out->examples[j - 1]->path) < 0; j--) {
                const struct anomaly_fact *swap = out->examples[j];
                out->examples[j] = out->examples[j - 1];
                out->examples[j - 1] = swap;
            }
        }
    }
    if (out->count < out->example_count)
        out->count = out->example_count;
    return out->example_count > 0;
}

static const char *others(const struct dir_view *view, const struct anomalies *anomalies)
{
    struct buffer text = {0};
    if (anomalies->count > 1)
        buffer_printf(&text, " %" PRIu64 " more in this log dir %s the same problem", anomalies->count - 1,
                      anomalies->count == 2 ? "has" : "have");
    for (size_t i = 1; i < anomalies->example_count; i++)
        buffer_printf(&text, "%s%s",
                      i > 1                                         ? ", "
                      : anomalies->count > anomalies->example_count ? ", including "
                                                                    : ": ",
                      anomalies->examples[i]->path);
    if (anomalies->count > 1)
        buffer_append_char(&text, '.');
    return pool_adopt(view->judge->pool, buffer_take(&text));
}

static enum reaction reaction_to(const struct judge *judge, enum anomaly_kind kind, enum reaction usual)
{
    if (kind == ANOMALY_TXN_INDEX_ODD && kafka_has(judge, KAFKA_READS_WHOLE_TXN_VERSION))
        return UNCHECKED;
    if (kind == ANOMALY_TAIL_CORRUPT && !judge->node->kraft)
        return UNCHECKED;
    if (kind == ANOMALY_SNAPSHOT_CORRUPT && !kafka_has(judge, KAFKA_READS_SNAPSHOT_AT_START))
        return CANNOT_TELL;

    if (usual == BAD_NUMBER)
        usual = kafka_has(judge, KAFKA_BAD_NUMBER_IS_UNCHECKED) ? UNCHECKED : STORAGE_ERROR;
    if (usual == STORAGE_ERROR)
        usual = kafka_has(judge, KAFKA_LOADER_CATCHES_STORAGE_ERRORS) ? IO_ERROR : UNCHECKED;
    return usual;
}

static enum outcome effect_of(const struct dir_view *view, enum reaction reaction, enum anomaly_scope scope)
{
    if (reaction == CARRIES_ON)
        return OUTCOME_STARTS;
    if (scope == SCOPE_METADATA)
        return reaction == CANNOT_TELL ? OUTCOME_UNKNOWN : OUTCOME_FAILS;
    if (scope == SCOPE_UNREACHED || (reaction == UNCHECKED_AT_LISTING ? view->not_listed : view->not_opened))
        return OUTCOME_STARTS;
    if (reaction == MISTAKES_THE_STORAGE)
        return OUTCOME_UNSAFE;
    return reaction == CANNOT_TELL ? OUTCOME_UNKNOWN : reaction == IO_ERROR ? OUTCOME_DEGRADED : OUTCOME_FAILS;
}

static void rule_anomaly(struct dir_view *view, const struct anomaly_rule *rule, const struct anomalies *anomalies)
{
    const struct anomaly_fact *first = anomalies->examples[0];
    const char *subject = path_in(view, first->path);
    if (anomalies->kind == ANOMALY_SNAPSHOT_MISSING && !seen_twice(view->judge, rule->id, subject))
        return;

    enum reaction reaction = reaction_to(view->judge, anomalies->kind, rule->reaction);
    enum outcome effect = effect_of(view, reaction, first->scope);
    bool postponed = effect == OUTCOME_STARTS && reaction != CARRIES_ON;
    struct finding *finding =
        found_in(view, rule->id, effect, subject, "%s%s%s%s%s", rule->before, first->detail, rule->after,
                 others(view, anomalies), postponed ? " Kafka will hit this once the dir is back online." : "");
    finding->kafka_says = rule->kafka_says;
    if (rule->advise)
        finding->remedy = rule->advise(view, anomalies);
    if (finding->id != FINDING_PARTITION_STRAY)
        propose_cures(view, finding, anomalies->kind);

    /* The catalogue's own fix for these two moves a partition. */
    finding->needs_stop =
        rule->advise || finding->id == FINDING_PARTITION_STRAY || finding->id == FINDING_SEGMENT_TOO_LARGE;
}

static bool are_leftover_checkpoints(const struct anomalies *anomalies)
{
    for (size_t i = 0; i < anomalies->example_count; i++)
        if (strchr(anomalies->examples[i]->path, '/') || !text_ends_with(anomalies->examples[i]->path, ".tmp"))
            return false;
    return anomalies->count == anomalies->example_count;
}

static void report_denied(struct dir_view *view, const struct anomalies *anomalies)
{
    const struct anomaly_fact *first = anomalies->examples[0];
    const char *subject = path_in(view, first->path);
    enum reaction reaction = IO_ERROR;
    const char *what = words(view->judge, "access it as Kafka needs to (%s)", first->detail);
    if (anomalies->kind == ANOMALY_DENIED_LATER) {
        reaction = CARRIES_ON;
        what = "write it, so the dir goes offline when that segment is next read";
    }

    /* Kafka needs a new file in a partition only when its leader changes or a segment rolls. */
    bool may_pass = anomalies->kind == ANOMALY_DENIED_DIR;
    if (may_pass && first->scope == SCOPE_METADATA && !view->judge->node->controller)
        reaction = CANNOT_TELL;

    enum outcome effect = effect_of(view, reaction, first->scope);
    view->late_offline_causes += effect == OUTCOME_DEGRADED && are_leftover_checkpoints(anomalies);
    struct finding *finding = found_denied(view, effect, subject, what);
    if (finding && text_equal(finding->subject, subject)) {
        finding->message = words(view->judge, "%s%s", finding->message, others(view, anomalies));
        finding->may_pass = may_pass;
    }
    if (finding && may_pass && effect == OUTCOME_DEGRADED)
        foresee_emptied_segment(view, first->path, finding);
}

/* Returns NULL where this release takes no notice. */
static const struct anomaly_rule *rule_for(const struct dir_view *view, enum anomaly_kind kind)
{
    const struct judge *judge = view->judge;
    if (kind == ANOMALY_REMOTE_CACHE)
        return kafka_has(judge, KAFKA_SKIPS_REMOTE_CACHE) ? NULL : &rules[ANOMALY_FOREIGN_DIR];
    if (kind == ANOMALY_STRAY_DIR && !kafka_has(judge, KAFKA_KNOWS_STRAY_SUFFIX))
        return &rules[ANOMALY_FOREIGN_DIR];
    if (kind == ANOMALY_TOPIC_ID_MISSING && judge->node->kraft && kafka_has(judge, KAFKA_NO_TOPIC_ID_IS_FATAL))
        return &rules[kind];
    if (kind == ANOMALY_TOPIC_ID_ODD && kafka_has(judge, KAFKA_READS_ANY_TOPIC_ID_VERSION))
        return NULL;
    if (kind >= FIRST_LOSS_KIND || (kind == ANOMALY_NESTED_LOG_DIR && !view->is_above_log_dir))
        return NULL;
    if (kind == ANOMALY_READ_ERROR && view->disk_failed)
        return NULL;
    return &rules[kind];
}

static bool is_half_done_move(const struct dir_view *view, const struct anomalies *anomalies)
{
    return anomalies->count == 1 && text_equal(anomalies->examples[0]->path, STAGING_DIR) &&
           has_unfinished_step(view->judge);
}

void rule_anomalies(struct dir_view *view)
{
    for (enum anomaly_kind kind = 0; kind < ANOMALY_KIND_COUNT; kind++) {
        struct anomalies anomalies;
        if (!gather(view, kind, &anomalies) || is_half_done_move(view, &anomalies))
            continue;

        if (kind == ANOMALY_DENIED || kind == ANOMALY_DENIED_DIR || kind == ANOMALY_DENIED_LATER)
            report_denied(view, &anomalies);
        else if (rule_for(view, kind))
            rule_anomaly(view, rule_for(view, kind), &anomalies);
    }
}
