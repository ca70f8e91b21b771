#include <kwarden/uuid.h>

#include <endian.h>

#define UUID_CHARS 22
#define RESERVED_IDS 100

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

bool uuid_from_text(struct span text, struct uuid *out)
{
    bool padded = text.size == UUID_CHARS + 2 && memcmp(text.data + UUID_CHARS, "==", 2) == 0;
    if (text.size != UUID_CHARS && !padded)
        return false;

    struct uuid uuid = {0};
    uint32_t bits = 0;
    size_t bit_count = 0, size = 0;
    for (size_t i = 0; i < UUID_CHARS; i++) {
        const char *digit = text.data[i] ? strchr(alphabet, text.data[i]) : NULL;
        if (!digit)
            return false;
        bits = bits << 6 | (uint32_t)(digit - alphabet);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            uuid.bytes[size++] = (uint8_t)(bits >> bit_count);
        }
    }
    *out = uuid;
    return true;
}

struct uuid_text uuid_to_text(const struct uuid *uuid)
{
    struct uuid_text out = {0};
    for (size_t i = 0; i < UUID_CHARS; i++) {
        size_t byte = i * 6 / 8, shift = 10 - i * 6 % 8;
        unsigned pair = (unsigned)uuid->bytes[byte] << 8 | (byte + 1 < sizeof(uuid->bytes) ? uuid->bytes[byte + 1] : 0);
        out.text[i] = alphabet[pair >> shift & 0x3f];
    }
    return out;
}

bool uuid_equal(const struct uuid *a, const struct uuid *b)
{
    return memcmp(a->bytes, b->bytes, sizeof(a->bytes)) == 0;
}

bool uuid_is_zero(const struct uuid *uuid)
{
    return uuid_equal(uuid, &(struct uuid){0});
}

bool uuid_is_reserved(const struct uuid *uuid)
{
    uint64_t halves[2];
    memcpy(halves, uuid->bytes, sizeof(halves));

    /* Kafka compares the low half as a signed number, so the negative ones are reserved too. */
    return halves[0] == 0 && (int64_t)be64toh(halves[1]) < RESERVED_IDS;
}
