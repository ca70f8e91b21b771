#include "format/checkpoint.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;

    struct partition_metadata file = {0}, again = {0};
    bool sound = partition_metadata_parse(input, &file).damage == TEXT_SOUND;
    REQUIRE(sound == !uuid_is_zero(&file.topic_id));
    const char *written = pool_printf(pool, "version: 0\ntopic_id: %s", uuid_to_text(&file.topic_id).text);
    partition_metadata_parse(span_of(written), &again);
    REQUIRE(uuid_equal(&file.topic_id, &again.topic_id));
}
