#include "harness.h"

#include <kwarden/uuid.h>

static struct uuid parsed(const char *text)
{
    struct uuid uuid = {0};
    assert_true(uuid_from_text(span_of(text), &uuid));
    return uuid;
}

TEST(test_uuid_text_is_url_safe_base64)
{
    struct uuid uuid = parsed("-_8AAQIDBAUGBwgJCgsMDQ");
    assert_memory_equal(uuid.bytes, "\xfb\xff\0\1\2\3\4\5\6\7\10\11\12\13\14\15", 16);
    assert_string_equal(uuid_to_text(&uuid).text, "-_8AAQIDBAUGBwgJCgsMDQ");
}

TEST(test_padding_and_spare_bits_do_not_make_another_uuid)
{
    struct uuid plain = parsed("AAAAAAAAAAAAAAAAAAAAAQ"), odd = parsed("AAAAAAAAAAAAAAAAAAAAAf==");
    assert_true(uuid_equal(&plain, &odd));
}

TEST(test_a_uuid_of_another_length_or_alphabet_is_refused)
{
    static const char *const endings[] = {"", "A=", "A ", "AA", "AAA", "+", "/", "="};
    struct uuid uuid;
    for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
        assert_false(uuid_from_text(span_of(pool_printf(scratch, "%s%s", repeated("A", 21), endings[i])), &uuid));
    assert_false(uuid_from_text(BYTES("AAAAAAAAAAAAAAAAAAAAA\0"), &uuid));
}

TEST(test_uuids_below_one_hundred_as_a_signed_number_are_reserved)
{
    assert_true(uuid_is_reserved(&(struct uuid){.bytes[15] = 99}));
    assert_true(uuid_is_reserved(&(struct uuid){.bytes[8] = 0x80}));
    assert_false(uuid_is_reserved(&(struct uuid){.bytes[15] = 100}));
    assert_false(uuid_is_reserved(&(struct uuid){.bytes[7] = 1}));
}
