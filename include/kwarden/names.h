/* What Kafka makes of the names in a log dir and in a partition's directory. */
#pragma once

#include <kwarden/text.h>

#define METADATA_TOPIC "__cluster_metadata"
#define METADATA_LOG_NAME METADATA_TOPIC "-0"
#define BOOTSTRAP_FILE "bootstrap.checkpoint"
#define MARKER_FILE ".kafka_cleanshutdown"
#define REMOTE_CACHE_DIR "remote-log-index-cache"
#define LOCK_FILE ".lock"
#define TOPIC_ID_FILE "partition.metadata"
#define EPOCHS_FILE "leader-epoch-checkpoint"

enum log_state {
    LOG_CURRENT,
    LOG_FUTURE,
    LOG_DELETE,
    LOG_STRAY,
};

struct partition_name {
    struct span topic; /* Points into the name. */
    int32_t partition;
    enum log_state state;
};

/* Returns false for a directory name that makes Kafka stop. */
bool partition_name_parse(const char *name, struct partition_name *out);

/* The same for the first part of a path. The name points into `path`. */
bool partition_path_parse(const char *path, struct partition_name *out);

/* A digest that is the same for all copies of one partition. */
uint64_t partition_key(struct span topic, int32_t partition);

/* The kinds that have an offset in their name come first, in the order in which a segment's files are sorted. */
enum file_kind {
    FILE_LOG,
    FILE_INDEX,
    FILE_TIME_INDEX,
    FILE_TXN_INDEX,
    FILE_PRODUCER_SNAPSHOT,
    FILE_SWAP,
    FILE_CLEANED,
    FILE_DELETED,
    FILE_OTHER,
};

struct file_name {
    enum file_kind kind;
    bool has_offset; /* If not, and the kind needs one, Kafka stops. */
    bool canonical;  /* Twenty digits and the suffix, which is the name that Kafka opens. */
    int64_t offset;
};

struct file_name file_name_parse(const char *name);
bool file_kind_needs_offset(enum file_kind kind);

struct file_name_text {
    char text[40];
};

/* For the kinds up to FILE_PRODUCER_SNAPSHOT. */
struct file_name_text file_name_format(enum file_kind kind, int64_t offset);

enum snapshot_name {
    SNAPSHOT_NAME_NONE, /* Not a snapshot, or a partial or deleted one. */
    SNAPSHOT_NAME_BAD,
    SNAPSHOT_NAME_VALID,
};

struct snapshot_id {
    int64_t end_offset;
    int32_t epoch;
};

enum snapshot_name snapshot_name_parse(const char *name, struct snapshot_id *out);

static inline bool snapshot_id_is_newer(struct snapshot_id a, struct snapshot_id b)
{
    return a.end_offset != b.end_offset ? a.end_offset > b.end_offset : a.epoch > b.epoch;
}
