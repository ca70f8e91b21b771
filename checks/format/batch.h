/* The framing of Kafka's record batches, as found in segments, snapshots and bootstrap.checkpoint. */
#pragma once

#include <kwarden/text.h>

#include <endian.h>

/* Positions within a batch. */
#define BATCH_LENGTH_AT 8
#define BATCH_EPOCH_AT 12
#define BATCH_MAGIC_AT 16
#define BATCH_CRC_AT 17
#define BATCH_ATTRIBUTES_AT 21
#define BATCH_LAST_OFFSET_DELTA_AT 23
#define BATCH_MAX_TIMESTAMP_AT 35
#define LEGACY_TIMESTAMP_AT 18 /* In a message of format 1. */

#define BATCH_PREFIX_BYTES 12    /* The offset and the length, which the length does not count. */
#define BATCH_SMALLEST_LENGTH 14 /* An empty message of format 0. */
#define BATCH_HEADER_BYTES 61
#define BATCH_CRC_START 21 /* The checksum of a v2 batch covers it from here to its end. */

/* Enough of a batch for everything that batch_parse() reads. */
#define BATCH_PEEK_BYTES 96

enum batch_status {
    BATCH_COMPLETE,
    BATCH_END,     /* No byte is left. */
    BATCH_TORN,    /* The file ends inside the batch. Kafka stops reading without complaint. */
    BATCH_CORRUPT, /* An impossible length or format. Kafka throws. */
};

enum control_type {
    CONTROL_NONE = -1,
    CONTROL_SNAPSHOT_HEADER = 3,
    CONTROL_SNAPSHOT_FOOTER = 4,
};

struct batch {
    uint64_t size; /* With the offset and length fields. */
    int64_t base_offset, last_offset;
    int64_t max_timestamp;
    int32_t leader_epoch; /* It and the time are -1 in the old formats. */
    int magic;
    uint32_t crc;
    bool is_control, is_compressed;
    int control_type; /* Of the first record of a control batch; else CONTROL_NONE. */
};

/* `start` holds the next BATCH_PEEK_BYTES of a file, or all `remaining` bytes if there are fewer. */
enum batch_status batch_parse(struct span start, uint64_t remaining, struct batch *out);

static inline uint16_t big_endian16(const void *bytes)
{
    uint16_t value;
    memcpy(&value, bytes, sizeof(value));
    return be16toh(value);
}

static inline uint32_t big_endian32(const void *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof(value));
    return be32toh(value);
}

static inline uint64_t big_endian64(const void *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof(value));
    return be64toh(value);
}
