/* What each kind of damage costs, and how to get the records back. */
#include <kwarden/names.h>
#include <kwarden/verify.h>

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <inttypes.h>
#include <sys/param.h>

static const char *const flaws[FLAW_COUNT] = {
    [FLAW_NONE] = "nothing is wrong",
    [FLAW_TORN] = "a batch runs past the end of the file",
    [FLAW_ZEROS] = "the rest of the file is zeros",
    [FLAW_LENGTH] = "a batch has an impossible length",
    [FLAW_CHECKSUM] = "a batch fails its checksum",
    [FLAW_MAGIC] = "a batch has an unknown format version",
    [FLAW_ORDER] = "a batch's offset is out of order",
    [FLAW_OVERFLOW] = "a batch has an offset that cannot be in this segment",
    [FLAW_SHORT] = "the file ends, but both its indexes point further",
    [FLAW_INDEX_ENTRY] = "an entry does not match the segment",
    [FLAW_INDEX_ZEROS] = "the entries become zeros",
    [FLAW_NO_HEADER] = "the snapshot's header is missing",
    [FLAW_NO_FOOTER] = "the snapshot ends without its footer",
};

static const enum finding_id ids[FATE_COUNT] = {
    [FATE_TAIL_CUT] = FINDING_VERIFY_TORN_TAIL,
    [FATE_DROPPED] = FINDING_VERIFY_RECORDS_DROPPED,
    [FATE_CUT_ALONE] = FINDING_VERIFY_RECORDS_DROPPED,
    [FATE_SERVED] = FINDING_VERIFY_CORRUPT_SERVED,
    [FATE_BAD_END] = FINDING_VERIFY_CORRUPT_SERVED,
    [FATE_UNCERTAIN] = FINDING_VERIFY_BAD_OFFSET,
    [FATE_INDEX] = FINDING_VERIFY_INDEX_DAMAGED,
    [FATE_SNAPSHOT] = FINDING_VERIFY_SNAPSHOT_DAMAGED,
    [FATE_OLD_SNAPSHOT] = FINDING_VERIFY_SNAPSHOT_DAMAGED,
    [FATE_UNREADABLE] = FINDING_VERIFY_READ_ERROR,
};

struct subject {
    const struct damage_fact *damage;
    const struct node_config *node;
    const char *dir, *partition;
    bool is_live;
    struct pool *pool;
};

static const char *describe_loss(struct pool *pool, const struct damage_fact *damage)
{
    int64_t first = damage->last_good_offset + 1;
    const char *offsets = damage->last_lost_offset >= first
                              ? pool_printf(pool, "offsets %" PRId64 " to %" PRId64, first, damage->last_lost_offset)
                              : pool_printf(pool, "everything from offset %" PRId64 " on", first);
    if (damage->fate == FATE_CUT_ALONE)
        return pool_printf(pool,
                           "The segment has no index, so Kafka recovers it: it drops %s, and keeps the later segments.",
                           offsets);

    const char *how = damage->empties_segment ? "empties the whole segment" : "truncates the log there";
    if (damage->later_segments == 0)
        return pool_printf(pool, "Kafka %s: it drops %s.", how, offsets);
    return pool_printf(pool, "Kafka %s: it drops %s, and deletes %s.", how, offsets,
                       text_count(pool, damage->later_segments, "later segment"));
}

/* After a clean stop Kafka finds the log's end through the last segment's index. */
static bool hides_the_end(const struct damage_fact *index)
{
    return index->log_end_offset != NOT_KNOWN && index->log_end_offset <= index->last_lost_offset;
}

static const char *describe_fate(const struct subject *subject)
{
    const struct damage_fact *damage = subject->damage;
    struct pool *pool = subject->pool;
    switch (damage->fate) {
    case FATE_TAIL_CUT:
        return pool_printf(
            pool, "Kafka truncates this partial write of %s, which is normal after a crash.%s",
            text_bytes(pool, damage->file_size - damage->byte),
            damage->high_watermark > damage->last_good_offset + 1
                ? pool_printf(pool, " Records up to offset %" PRId64 " had been committed.", damage->high_watermark - 1)
                : "");
    case FATE_DROPPED:
    case FATE_CUT_ALONE:
        return describe_loss(pool, damage);
    case FATE_SERVED:
        return pool_printf(
            pool, "%s, and %s.", subject->is_live ? "The running broker does not notice" : "Kafka never notices",
            damage->flaw == FLAW_SHORT     ? "consumers skip the records that are gone"
            : damage->flaw < FLAW_CHECKSUM ? "a fetch that reaches it fails, or skips the rest of the segment"
                                           : "serves the corrupt batch");
    case FATE_BAD_END:
        if (damage->log_end_offset == NOT_KNOWN)
            return "The log was closed cleanly, so Kafka does not truncate it, and may fail on it. Run kwarden check.";
        return pool_printf(
            pool,
            "The log was closed cleanly, so Kafka never notices. It appends after the damage, from offset %" PRId64
            " on.",
            damage->log_end_offset);
    case FATE_UNCERTAIN:
        return "Kafka fails to start. The exception is a jump in offsets at a segment's last batch, where it splits "
               "the segment instead.";
    case FATE_INDEX:
        if (hides_the_end(damage))
            return pool_printf(
                pool,
                "The segment itself is intact. Kafka trusts the index, assumes that the log ends at offset %" PRId64
                ", and reuses the later offsets.",
                damage->log_end_offset);
        if (damage->flaw == FLAW_INDEX_ZEROS)
            return "The segment itself is intact. Kafka does not check the index, so time-based retention treats the "
                   "records as written in 1970, and deletes them.";
        return "The segment itself is intact. Kafka does not check the index, and may fail a fetch or answer it from "
               "the wrong place.";
    case FATE_SNAPSHOT:
        return "It is the newest snapshot, and Kafka does not fall back to an older one.";
    default:
        return "Kafka starts from a newer snapshot.";
    }
}

static void advise_on_metadata(const struct subject *subject, struct finding *finding)
{
    if (subject->node->controller)
        finding->remedy = "Copy " METADATA_LOG_NAME
                          " to a safe place. Start this controller only while the others have a leader: it then "
                          "fetches the missing records. If it is the only controller, keep it stopped: the lost "
                          "records are topics and assignments, and brokers would discard those partitions.";
    else
        finding->remedy = "A broker fetches the metadata log again from the controllers. If it does not start, "
                          "move " METADATA_LOG_NAME " out of the log dir.";
}

/*
 * Kafka cuts a segment that has no index at its first bad batch. FATE_INDEX is only for one that was read to its end
 * and found sound, so the remedy names that one.
 */
static const char *remedy_for_index(const struct subject *subject)
{
    const struct damage_fact *damage = subject->damage;
    int stem = (int)strcspn(damage->file, ".");
    return pool_printf(subject->pool,
                       "With the broker stopped, and as its user, rename %.*s.index in that directory to "
                       "%.*s.index.damaged. Kafka then rebuilds both indexes. Rename only indexes that kwarden verify "
                       "has named: if a segment has no index, Kafka truncates it at its first bad batch.%s",
                       stem, damage->file, stem, damage->file,
                       damage->others > 0 ? " Run kwarden verify again to find the next one." : "");
}

/* There is no command: as root, one would follow any link that the broker's user has put into the log dir. */
static void advise(const struct subject *subject, struct finding *finding)
{
    const struct damage_fact *damage = subject->damage;
    bool is_metadata = text_equal(damage->partition, METADATA_LOG_NAME);
    if (damage->fate == FATE_INDEX) {
        if (damage->flaw == FLAW_INDEX_ZEROS || hides_the_end(damage))
            finding->severity = SEVERITY_CRITICAL;
        finding->remedy = remedy_for_index(subject);
    } else if (damage->fate == FATE_OLD_SNAPSHOT) {
        finding->severity = SEVERITY_WARNING;
        finding->remedy =
            "Nothing needs it now, and Kafka will delete it eventually. Check the disk, starting with journalctl -k.";
    } else if (is_metadata && damage->fate != FATE_SNAPSHOT && damage->fate != FATE_TAIL_CUT) {
        advise_on_metadata(subject, finding);
    } else if (damage->fate == FATE_CUT_ALONE) {
        finding->remedy = catalogue_entry(FINDING_VERIFY_CORRUPT_SERVED)->action;
    }
}

static const char *describe_others(struct pool *pool, uint32_t others)
{
    if (others == 0)
        return "";
    return pool_printf(pool, " The same applies to %s of the partition.", text_count(pool, others, "more file"));
}

static void rule_damage(const struct subject *subject, struct report *out)
{
    const struct damage_fact *damage = subject->damage;
    struct pool *pool = subject->pool;
    bool is_of_records = damage->fate < FATE_INDEX;
    const char *good = !is_of_records ? ""
                       : damage->last_good_offset < 0
                           ? " No record before it is good."
                           : pool_printf(pool, " The last good offset is %" PRId64 ".", damage->last_good_offset);
    const char *message = pool_printf(
        pool, "At byte %" PRIu64 " %s.%s %s%s%s", damage->byte, flaws[damage->flaw], good, describe_fate(subject),
        damage->empties_log ? " The log then ends before its recorded start, so Kafka empties it." : "",
        describe_others(pool, damage->others));

    struct finding *finding = report_add(out, ids[damage->fate], OUTCOME_NONE,
                                         path_join(pool, subject->partition, damage->file), "%s", message);
    finding->place = (struct log_place){true, (int64_t)damage->byte, is_of_records, damage->last_good_offset,
                                        damage->log_end_offset};
    advise(subject, finding);
}

static const char *describe_error(struct pool *pool, int error)
{
    switch (error) {
    case ENOENT:
        return "It is missing, or is a broken symlink";
    case ESTALE:
        return "It changed while it was read, or its file handle is stale";
    case EILSEQ:
        return "It is malformed, and kwarden check says where";
    case E2BIG:
        return pool_printf(pool, "It has more than kwarden's limit of %d segments and indexes", VERIFY_MAX_FILES);
    default:
        return read_error_text(pool, error, CHECKPOINT_MAX_BYTES);
    }
}

/* Returns whether the disk is at fault, and not kwarden's rights or limits, or a change to the file. */
static bool rule_unreadable(const char *path, const struct damage_fact *failure, struct report *out)
{
    struct pool *pool = &out->pool;
    int error = failure->error;
    bool is_disk = error_blames_storage(error) && error != ESTALE;
    const char *message = "A broker started using it during the run, so what was read is inconsistent.";
    if (error != EBUSY)
        message =
            pool_printf(pool, "%s cannot be read: %s.%s",
                        failure->byte > 0 ? pool_printf(pool, "From byte %" PRIu64 " on, it", failure->byte) : "It",
                        describe_error(pool, error), describe_others(pool, failure->others));

    struct finding *finding = report_add(out, is_disk ? FINDING_VERIFY_READ_ERROR : FINDING_VERIFY_INCOMPLETE,
                                         OUTCOME_NONE, path, "%s", message);
    if (!is_disk && !error_is_denial(error))
        finding->remedy = "Run kwarden check, which says what that means for the start. Then verify again.";
    return is_disk;
}

static bool judge_dir(const struct verify_facts *facts, const struct node_config *node, const char *path,
                      struct report *out)
{
    const struct verify_progress_fact *progress = &facts->progress;
    bool saw_all = progress->is_complete;
    uint64_t named = 0;
    for (size_t i = 0; i < facts->damages.count && progress->reading.error != EBUSY; i++) {
        const struct damage_fact *damage = &facts->damages.items[i];
        const char *partition = damage->partition[0] ? path_join(&out->pool, path, damage->partition) : path;
        struct subject subject = {damage, node, path, partition, progress->is_live, &out->pool};

        /* An index that cannot be read comes with a flaw, and is not in the worker's count. */
        named += damage->fate == FATE_UNREADABLE && !damage->flaw;
        if (damage->fate != FATE_UNREADABLE)
            rule_damage(&subject, out);
        else
            saw_all &= rule_unreadable(damage->file[0] ? path_join(&out->pool, partition, damage->file) : partition,
                                       damage, out);
    }

    if (progress->reading.error)
        return rule_unreadable(path, &(struct damage_fact){.error = progress->reading.error}, out) && saw_all;
    if (progress->unreadable > named) {
        report_add(out, FINDING_VERIFY_INCOMPLETE, OUTCOME_NONE, path,
                   "%s cannot be read either. Only the first %" PRIu64 " are named.",
                   text_count(&out->pool, progress->unreadable - named, "more file"), named);
        saw_all = false;
    }
    return saw_all;
}

bool verify_judge(const struct verify_facts *facts, const struct node_config *node, const char *path,
                  struct report *out)
{
    size_t first = out->findings.count;
    bool saw_all = judge_dir(facts, node, path, out);
    if (job_has_failed(&facts->job))
        report_add_failure(
            out, &facts->job,
            (struct job_failure){facts->job.state == JOB_HUNG ? FINDING_DISK_HUNG : FINDING_VERIFY_INCOMPLETE,
                                 OUTCOME_NONE, path});
    for (size_t i = first; i < out->findings.count; i++)
        ARRAY_PUSH(out->findings.items[i]->paths, pool_printf(&out->pool, "%s", path));
    return saw_all;
}
