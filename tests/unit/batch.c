#include "format/batch.h"
#include "harness.h"

#include <sys/param.h>

struct sample {
    uint32_t length;
    uint8_t magic, attributes;
};

/* A batch at offset 256 with three records. The key of the first is that of a snapshot's footer. */
static enum batch_status parse(struct sample sample, uint64_t remaining, struct batch *out)
{
    unsigned char bytes[BATCH_PEEK_BYTES] = {[6] = 1, [17] = 0xde, 0xad, 0xbe, 0xef, [26] = 2, [61] = 0x80, 1,
                                             0,       0,           0,    8,    0,    0,        0,           4};
    for (int i = 0; i < 4; i++)
        bytes[8 + i] = (unsigned char)(sample.length >> (24 - 8 * i));
    bytes[16] = sample.magic;
    bytes[22] = sample.attributes;
    return batch_parse((struct span){(const char *)bytes, MIN(remaining, sizeof(bytes))}, remaining, out);
}

TEST(test_a_batch_gives_its_size_checksum_and_last_offset)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){.length = 1000, .magic = 2}, 1012, &batch), BATCH_COMPLETE);
    assert_int_equal(batch.size, 1012);
    assert_int_equal(batch.crc, 0xdeadbeef);
    assert_int_equal(batch.last_offset, 258);
    assert_int_equal(batch.control_type, CONTROL_NONE);
}

TEST(test_a_control_batch_gives_the_type_of_its_first_record)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){.length = 80, .magic = 2, .attributes = 0x20}, 92, &batch), BATCH_COMPLETE);
    assert_int_equal(batch.control_type, CONTROL_SNAPSHOT_FOOTER);
}

TEST(test_an_empty_control_batch_takes_no_type_from_the_next_batch)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){.length = 49, .magic = 2, .attributes = 0x20}, 500, &batch), BATCH_COMPLETE);
    assert_true(batch.is_control);
    assert_int_equal(batch.control_type, CONTROL_NONE);
}

TEST(test_a_message_of_an_old_format_has_its_own_offset_as_the_last)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){.length = 14}, 26, &batch), BATCH_COMPLETE);
    assert_int_equal(batch.last_offset, 256);
}

TEST(test_a_file_that_ends_inside_a_batch_is_torn)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){0}, 0, &batch), BATCH_END);
    assert_int_equal(parse((struct sample){0}, 17, &batch), BATCH_TORN);
    assert_int_equal(parse((struct sample){.length = 1000, .magic = 2}, 1011, &batch), BATCH_TORN);
}

TEST(test_a_batch_of_an_impossible_length_is_corrupt)
{
    struct batch batch;
    assert_int_equal(parse((struct sample){0}, 18, &batch), BATCH_CORRUPT);
    assert_int_equal(parse((struct sample){.length = 13}, 500, &batch), BATCH_CORRUPT);
    assert_int_equal(parse((struct sample){.length = 48, .magic = 2}, 500, &batch), BATCH_CORRUPT);
    assert_int_equal(parse((struct sample){.length = UINT32_MAX, .magic = 2}, 500, &batch), BATCH_CORRUPT);
}
