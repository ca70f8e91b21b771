#include "format/batch.h"

#include <sys/param.h>

#define CONTROL_FLAG 0x20
#define CODEC_MASK 0x07

static size_t skip_varint(struct span data, size_t at)
{
    while (at < data.size && data.data[at] & 0x80)
        at++;
    return at + 1;
}

/* A control record's key is a version and a type, behind the length, attributes, two deltas and the key's length. */
static int first_control_type(struct span batch)
{
    size_t at = skip_varint(batch, BATCH_HEADER_BYTES) + 1;
    for (int field = 0; field < 3; field++)
        at = skip_varint(batch, at);
    return at + 4 <= batch.size ? big_endian16(batch.data + at + 2) : CONTROL_NONE;
}

enum batch_status batch_parse(struct span start, uint64_t remaining, struct batch *out)
{
    if (remaining == 0)
        return BATCH_END;
    if (remaining <= BATCH_MAGIC_AT + 1 || start.size <= BATCH_MAGIC_AT)
        return BATCH_TORN;

    int32_t length = (int32_t)big_endian32(start.data + BATCH_LENGTH_AT);
    if (length < BATCH_SMALLEST_LENGTH)
        return BATCH_CORRUPT;

    struct batch batch = {
        .size = BATCH_PREFIX_BYTES + (uint64_t)length,
        .base_offset = (int64_t)big_endian64(start.data),
        .last_offset = (int64_t)big_endian64(start.data),
        .max_timestamp = -1,
        .leader_epoch = -1,
        .magic = (signed char)start.data[BATCH_MAGIC_AT],
        .control_type = CONTROL_NONE,
    };
    if (batch.size > remaining)
        return BATCH_TORN;

    start.size = MIN(start.size, batch.size);
    if (batch.magic >= 2 && start.size >= BATCH_HEADER_BYTES) {
        batch.leader_epoch = (int32_t)big_endian32(start.data + BATCH_EPOCH_AT);
        batch.max_timestamp = (int64_t)big_endian64(start.data + BATCH_MAX_TIMESTAMP_AT);
        batch.crc = big_endian32(start.data + BATCH_CRC_AT);
        batch.last_offset = (int64_t)(big_endian64(start.data) + big_endian32(start.data + BATCH_LAST_OFFSET_DELTA_AT));
        batch.is_control = big_endian16(start.data + BATCH_ATTRIBUTES_AT) & CONTROL_FLAG;
        batch.is_compressed = big_endian16(start.data + BATCH_ATTRIBUTES_AT) & CODEC_MASK;
        if (batch.is_control)
            batch.control_type = first_control_type(start);
    } else if (batch.magic >= 2) {
        return BATCH_CORRUPT;
    }
    *out = batch;
    return BATCH_COMPLETE;
}
