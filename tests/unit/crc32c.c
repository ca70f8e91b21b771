#include "base/crc32c.h"
#include "harness.h"

/* The customary check value, and the 32 zeros and 32 ones of iSCSI. */
TEST(test_crc32c_matches_the_known_values)
{
    static const char zeros[32];
    assert_int_equal(crc32c(0, "", 0), 0);
    assert_int_equal(crc32c(0, "123456789", 9), 0xe3069283);
    assert_int_equal(crc32c_portable(0, "123456789", 9), 0xe3069283);
    assert_int_equal(crc32c(0, zeros, 32), 0x8a9136aa);
    assert_int_equal(crc32c(0, repeated("\xff", 32), 32), 0x62a8ab43);
}

TEST(test_the_ieee_crc_matches_the_known_value_and_the_portable_code)
{
    const char *text = repeated("The quick brown fox", 100);
    assert_int_equal(crc32_ieee_piece(0, "", 0), 0);
    assert_int_equal(crc32_ieee_piece(0, "123456789", 9), 0xcbf43926);
    assert_int_equal(crc32_ieee_portable(0, "123456789", 9), 0xcbf43926);
    for (size_t cut = 0; cut <= 1900; cut += 19)
        assert_int_equal(crc32_ieee_piece(crc32_ieee_piece(0, text, cut), text + cut, 1900 - cut),
                         crc32_ieee_portable(0, text, 1900));
}

TEST(test_crc32c_in_pieces_of_any_size_and_alignment_matches_the_portable_code)
{
    unsigned char data[5000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof(data); i++)
        data[i] = (unsigned char)next_random(&seed);

    for (size_t size = 0; size < sizeof(data) - 16; size += 1 + size / 50) {
        const unsigned char *start = data + next_random(&seed) % 16;
        size_t cut = next_random(&seed) % (size + 1);
        assert_int_equal(crc32c(crc32c(0, start, cut), start + cut, size - cut), crc32c_portable(0, start, size));
    }
}
