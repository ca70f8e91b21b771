#include "fuzz.h"

#include <kwarden/uuid.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    struct uuid uuid, again;

    /* The last character has four spare bits. */
    if (uuid_from_text(input, &uuid))
        REQUIRE(memcmp(uuid_to_text(&uuid).text, input.data, 21) == 0);
    if (input.size >= sizeof(uuid.bytes)) {
        memcpy(uuid.bytes, input.data, sizeof(uuid.bytes));
        REQUIRE(uuid_from_text(span_of(uuid_to_text(&uuid).text), &again) && uuid_equal(&uuid, &again));
    }
}
