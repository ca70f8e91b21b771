#include "format/checkpoint.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;

    struct uuid id = {0}, again = {0};
    bool sound = partition_metadata_parse(input, &id).damage == TEXT_SOUND;
    REQUIRE(sound == !uuid_is_zero(&id));
    partition_metadata_parse(span_of(pool_printf(pool, "version: 0\ntopic_id: %s", uuid_to_text(&id).text)), &again);
    REQUIRE(uuid_equal(&id, &again));
}
