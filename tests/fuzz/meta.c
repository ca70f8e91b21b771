#include "fuzz.h"

#include <kwarden/meta.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    struct meta meta;
    meta_parse(input, &meta);
    REQUIRE(meta.version == 0 || meta.version == 1);
    REQUIRE(meta.flaw != META_SOUND || meta.version == 0 || (meta.has_node_id && meta.has_cluster_id));
    REQUIRE(!(meta.has_directory_id && meta.bad_directory_id));
    REQUIRE((meta.contents == META_ZERO_LENGTH) == (input.size == 0));
    REQUIRE(memchr(meta.cluster_id, 0, sizeof(meta.cluster_id)) && memchr(meta.bad_value, 0, sizeof(meta.bad_value)));
}
