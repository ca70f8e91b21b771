/* The framing of Kafka's record batches, as found in segments, snapshots and bootstrap.checkpoint. */
#pragma once

#include <kwarden/text.h>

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
    int64_t last_offset;
    int magic;
    uint32_t crc;
    bool is_control, is_compressed;
    int control_type; /* Of the first record of a control batch; else CONTROL_NONE. */
};

/* `start` holds the next BATCH_PEEK_BYTES of a file, or all `remaining` bytes if there are fewer. */
enum batch_status batch_parse(struct span start, uint64_t remaining, struct batch *out);

uint16_t big_endian16(const void *bytes);
uint32_t big_endian32(const void *bytes);
uint64_t big_endian64(const void *bytes);
