#include "format/batch.h"

#include <sys/param.h>

/* Positions within a batch. */
#define LENGTH_AT 8
#define MAGIC_AT 16
#define CRC_AT 17
#define ATTRIBUTES_AT 21
#define LAST_OFFSET_DELTA_AT 23

#define PREFIX_BYTES 12    /* The offset and the length, which the length does not count. */
#define SMALLEST_LENGTH 14 /* An empty message of format 0. */
#define CONTROL_FLAG 0x20
#define CODEC_MASK 0x07

uint16_t big_endian16(const void *bytes)
{
    const unsigned char *b = bytes;
    return (uint16_t)(b[0] << 8 | b[1]);
}

uint32_t big_endian32(const void *bytes)
{
    return (uint32_t)big_endian16(bytes) << 16 | big_endian16((const char *)bytes + 2);
}

uint64_t big_endian64(const void *bytes)
{
    return (uint64_t)big_endian32(bytes) << 32 | big_endian32((const char *)bytes + 4);
}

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
    if (remaining <= MAGIC_AT + 1 || start.size <= MAGIC_AT)
        return BATCH_TORN;

    int32_t length = (int32_t)big_endian32(start.data + LENGTH_AT);
    if (length < SMALLEST_LENGTH)
        return BATCH_CORRUPT;

    struct batch batch = {
        .size = PREFIX_BYTES + (uint64_t)length,
        .last_offset = (int64_t)big_endian64(start.data),
        .magic = (signed char)start.data[MAGIC_AT],
        .control_type = CONTROL_NONE,
    };
    if (batch.size > remaining)
        return BATCH_TORN;

    start.size = MIN(start.size, batch.size);
    if (batch.magic >= 2 && start.size >= BATCH_HEADER_BYTES) {
        batch.crc = big_endian32(start.data + CRC_AT);
        batch.last_offset = (int64_t)(big_endian64(start.data) + big_endian32(start.data + LAST_OFFSET_DELTA_AT));
        batch.is_control = big_endian16(start.data + ATTRIBUTES_AT) & CONTROL_FLAG;
        batch.is_compressed = big_endian16(start.data + ATTRIBUTES_AT) & CODEC_MASK;
        if (batch.is_control)
            batch.control_type = first_control_type(start);
    } else if (batch.magic >= 2) {
        return BATCH_CORRUPT;
    }
    *out = batch;
    return BATCH_COMPLETE;
}
