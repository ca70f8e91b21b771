/* Kafka's Uuid: 16 bytes, written as 22 characters of URL-safe base64. */
#pragma once

#include <kwarden/text.h>

struct uuid {
    uint8_t bytes[16];
};

struct uuid_text {
    char text[23];
};

/* Accepts what Kafka's Uuid.fromString accepts. */
bool uuid_from_text(struct span text, struct uuid *out);
struct uuid_text uuid_to_text(const struct uuid *uuid);

bool uuid_equal(const struct uuid *a, const struct uuid *b);
bool uuid_is_zero(const struct uuid *uuid);

/* Whether Kafka keeps this value for itself and refuses it as a directory id. */
bool uuid_is_reserved(const struct uuid *uuid);
