/* What the local metadata log remembers of this node's directory ids: the newest snapshot, then the records after it.
 */
#include "format/metadata_record.h"
#include "format/names.h"
#include "node/probe/batch_file.h"

#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>
#include <kwarden/repair.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#define BATCH_MAX_BYTES ((size_t)64 << 20) /* Kafka writes up to 8 MiB. */
#define BATCHES_TO_A_STEP 256
#define MAX_SEGMENTS 100000
#define NOT_A_REPLICA (-1)
#define NOT_IN_THE_LOG (-2)

/* A partition that lies in one of the node's dirs, and what the log says of it. */
struct replica {
    struct uuid topic_id;
    int32_t number;
    uint32_t dir;
    int32_t position; /* Of this node among its replicas. */
    struct uuid directory_id;
};

struct replay {
    struct fact_sink *sink;
    int32_t node_id;
    int64_t next_offset;
    ARRAY(struct replica) replicas;
    struct history_fact history;

    struct buffer bytes;
    atomic_ulong reads;
    struct batch_file file;
};

static int compare_replicas(const void *left, const void *right)
{
    const struct replica *a = left, *b = right;
    int order = memcmp(&a->topic_id, &b->topic_id, sizeof(a->topic_id));
    return order ? order : COMPARE(a->number, b->number);
}

static void list_replicas(const struct snapshot *snapshot, struct replay *replay)
{
    for (uint32_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        for (size_t i = 0; repair_damage(snapshot, dir) && i < snapshot->dirs[dir].partitions.count; i++) {
            const struct partition_fact *partition = snapshot->dirs[dir].partitions.items[i];
            if (!partition->is_future && !uuid_is_zero(&partition->topic_id))
                ARRAY_PUSH(replay->replicas,
                           (struct replica){partition->topic_id, partition->number, dir, NOT_IN_THE_LOG, {{0}}});
        }
    }
    array_sort(replay->replicas.items, replay->replicas.count, sizeof(struct replica), compare_replicas);
}

static void apply_partition(struct replay *replay, const struct metadata_record *record)
{
    struct replica key = {.topic_id = record->topic_id, .number = record->id}, *replica = NULL;
    if (replay->replicas.count > 0)
        replica = bsearch(&key, replay->replicas.items, replay->replicas.count, sizeof(key), compare_replicas);
    if (!replica)
        return;

    if (record->replicas.data) {
        replica->position = NOT_A_REPLICA;
        for (size_t at = 0; at < record->replicas.size; at += sizeof(int32_t))
            if ((int32_t)big_endian32(record->replicas.data + at) == replay->node_id)
                replica->position = (int32_t)(at / sizeof(int32_t));
    }
    if (record->directories.data) {
        size_t at = (size_t)replica->position * sizeof(struct uuid);
        replica->directory_id = (struct uuid){0};
        if (replica->position >= 0 && at < record->directories.size)
            memcpy(&replica->directory_id, record->directories.data + at, sizeof(struct uuid));
    }
}

static int apply_record(struct replay *replay, struct span value)
{
    struct history_fact *history = &replay->history;
    struct metadata_record record = metadata_record_parse(value);
    if (record.kind == METADATA_UNREADABLE)
        return -EPROTO;

    if (record.kind == METADATA_PARTITION)
        apply_partition(replay, &record);
    if (record.kind == METADATA_BROKER && record.id == replay->node_id && record.directories.data) {
        if (record.directories.size > sizeof(history->registered))
            return -EPROTO;
        history->registered_count = (uint32_t)(record.directories.size / sizeof(struct uuid));
        memcpy(history->registered, record.directories.data, record.directories.size);
    }
    return 0;
}

static int apply_batch(struct replay *replay, const struct batch *batch)
{
    size_t size = batch->size - BATCH_HEADER_BYTES;
    if (batch->is_compressed || size > BATCH_MAX_BYTES)
        return -EPROTO;

    buffer_clear(&replay->bytes);
    ssize_t n =
        read_at(replay->file.fd, buffer_reserve(&replay->bytes, size), size, (off_t)(replay->file.position - size));
    int r = n < 0 ? (int)n : 0;
    for (struct span rest = {replay->bytes.data, n < 0 ? 0 : (size_t)n}, key, value; r == 0 && rest.size > 0;) {
        struct uuid id;
        if (!record_next(&rest, &key, &value))
            return -EPROTO;

        enum voter_lookup voters =
            batch->is_control ? voters_record_find(key, value, replay->node_id, &id) : VOTERS_NOT_LISTED;
        if (voters == VOTERS_UNREADABLE)
            return -EPROTO;
        if (voters != VOTERS_NOT_LISTED) {
            replay->history.is_voter = voters == VOTERS_HAVE_NODE;
            replay->history.voter_id = id;
            replay->history.voter_count = voters_record_count(value);
            voters_record_list(value, replay->history.voters, sizeof(replay->history.voters));
        } else if (!batch->is_control) {
            r = apply_record(replay, value);
        }
    }
    return r;
}

/* Returns 1 if the file is sound to its end, and 0 if it stops at a damaged batch, as Kafka's recovery would. */
static int replay_file(struct replay *replay, int dir_fd, const char *name, bool is_snapshot)
{
    cleanup(close_fd) int fd = batch_file_open(&replay->file, dir_fd, name, &replay->reads);
    struct batch batch;
    int status = fd;
    for (size_t count = 0; fd >= 0 && (status = batch_file_next(&replay->file, &batch)) == BATCH_COMPLETE; count++) {
        if (count % BATCHES_TO_A_STEP == 0)
            probe_step(replay->sink, "reading the metadata log");
        if (!is_snapshot && batch.last_offset < replay->next_offset)
            continue;

        int r = batch_file_checksum_matches(&replay->file, &batch);
        if (r <= 0)
            return r;
        r = apply_batch(replay, &batch);
        if (r < 0)
            return r;
    }
    return status < 0 ? status : status == BATCH_END;
}

struct log_files {
    char snapshot[NAME_MAX + 1];
    struct snapshot_id snapshot_id;
    ARRAY(int64_t) segments;
};

static int compare_offsets(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static void list_files(DIR *dir, struct log_files *files)
{
    for (const struct dirent *entry; (entry = next_entry(dir)) && files->segments.count < MAX_SEGMENTS;) {
        struct snapshot_id id;
        struct file_name name = file_name_parse(entry->d_name);
        if (name.kind == FILE_LOG && name.canonical)
            ARRAY_PUSH(files->segments, name.offset);
        if (snapshot_name_parse(entry->d_name, &id) == SNAPSHOT_NAME_VALID &&
            (!files->snapshot[0] || snapshot_id_is_newer(id, files->snapshot_id))) {
            TEXT_COPY(files->snapshot, entry->d_name);
            files->snapshot_id = id;
        }
    }
    array_sort(files->segments.items, files->segments.count, sizeof(int64_t), compare_offsets);
}

static int replay_log(struct replay *replay, const char *path)
{
    cleanup(close_dir) DIR *dir = open_dir(AT_FDCWD, path);
    struct log_files files = {0};
    if (!dir)
        return -errno;

    list_files(dir, &files);
    int r = files.snapshot[0] ? replay_file(replay, dirfd(dir), files.snapshot, true) : 1;

    /* After a damaged snapshot, whatever the log still has is applied on top of what could be read. */
    replay->next_offset = r == 1 ? files.snapshot_id.end_offset : 0;
    r = r < 0 ? r : 1;
    for (size_t i = 0; r == 1 && i < files.segments.count; i++)
        if (i + 1 == files.segments.count || files.segments.items[i + 1] > replay->next_offset)
            r = replay_file(replay, dirfd(dir), file_name_format(FILE_LOG, files.segments.items[i]).text, false);
    free(files.segments.items);
    return r < 0 ? r : 0;
}

/* An id that a sound sibling has is that of a partition that was moved by hand, and says nothing of this dir. */
static bool is_taken(const struct snapshot *snapshot, const struct uuid *id)
{
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        const struct meta *meta = &snapshot->dirs[dir].meta.meta;
        if (!repair_damage(snapshot, dir) && meta->has_directory_id && uuid_equal(&meta->directory_id, id))
            return true;
    }
    return false;
}

static void count_votes(const struct snapshot *snapshot, struct replay *replay)
{
    for (size_t i = 0; i < replay->replicas.count; i++) {
        const struct replica *replica = &replay->replicas.items[i];
        struct assignment *assignment = &replay->history.assignments[replica->dir];
        assignment->own += replica->position >= 0;
        assignment->unknown += replica->position == NOT_IN_THE_LOG;
        assignment->foreign += replica->position == NOT_A_REPLICA;
        if (replica->position < 0 || uuid_is_reserved(&replica->directory_id) ||
            is_taken(snapshot, &replica->directory_id))
            continue;

        if (assignment->votes == 0 || uuid_equal(&assignment->id, &replica->directory_id)) {
            assignment->id = replica->directory_id;
            assignment->votes++;
        } else {
            assignment->other_id = replica->directory_id;
            assignment->other_votes++;
        }
    }
}

void probe_history(const struct snapshot *snapshot, int32_t node_id, struct fact_sink *sink)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) struct replay *replay = xcalloc(1, sizeof(*replay));
    replay->sink = sink;
    replay->node_id = node_id;
    list_replicas(snapshot, replay);

    int r = -ENOENT;
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        if (snapshot->node.dirs[dir].is_metadata)
            r = replay_log(replay, path_join(&pool, snapshot->node.dirs[dir].path, METADATA_LOG_NAME));

    /* What came before a record that cannot be read may have been changed by it. */
    if (r < 0)
        memset(&replay->history, 0, sizeof(replay->history));
    else
        count_votes(snapshot, replay);
    replay->history.reading = reading_of(r);
    FACT_SEND(sink, FACT_HISTORY, &replay->history);
    free(replay->replicas.items);
    buffer_done(&replay->bytes);
}
