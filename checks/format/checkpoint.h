/* Kafka's small text files: the offset checkpoints of a log dir, leader-epoch-checkpoint and partition.metadata. */
#pragma once

#include <kwarden/uuid.h>

/* Kafka's reaction depends on the type of the exception that its reader throws, so damage comes in two kinds. */
enum text_damage {
    TEXT_SOUND,
    TEXT_MALFORMED, /* An IOException. */
    TEXT_BAD_VALUE, /* An unchecked exception: a bad number or id, or a line that is not there. */
};

struct text_verdict {
    enum text_damage damage;
    unsigned line;
    const char *reason; /* A constant phrase that follows "line N". */
};

struct offset_entry {
    struct span topic; /* Points into the parsed text. */
    int32_t partition;
    int64_t offset;
};

struct offset_table {
    ARRAY(struct offset_entry) entries;
};

/* `out` may be NULL. It is left empty unless the file is sound. */
struct text_verdict checkpoint_parse_offsets(struct span text, struct offset_table *out);

/* One entry by itself. */
bool checkpoint_parse_line(struct span line, struct offset_entry *out);

/* A partition's entry, or NULL. */
const struct offset_entry *offset_table_entry(const struct offset_table *table, struct span topic, int32_t partition);

/* The offset recorded for a partition, or 0. */
int64_t offset_table_find(const struct offset_table *table, struct span topic, int32_t partition);
void offset_table_done(struct offset_table *table);

#define EPOCHS_MAX_BYTES ((size_t)8 << 20)

/* The epochs are -1 for a file without entries. */
struct epoch_range {
    int32_t first, last;
    int64_t first_offset, last_offset; /* At which those two began. */
};

/* `out` may be NULL. It is set only if the file is sound. */
struct text_verdict checkpoint_parse_epochs(struct span text, struct epoch_range *out);

struct partition_metadata {
    int32_t version;
    struct uuid topic_id;
};

/* `out` is set only if the file is sound. */
struct text_verdict partition_metadata_parse(struct span text, struct partition_metadata *out);
