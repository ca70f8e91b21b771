#include "fuzz.h"

#include <kwarden/meta.h>

static void require_same(const struct identity *a, struct identity b)
{
    REQUIRE(b.has_cluster_id && text_equal(a->cluster_id, b.cluster_id));
    REQUIRE(b.has_node_id && a->node_id == b.node_id);
    REQUIRE(a->has_directory_id == b.has_directory_id && uuid_equal(&a->directory_id, &b.directory_id));
}

/* Whatever is salvaged can be written, and Kafka's parser reads the same from the new file. */
static void fuzz(struct span input, const char *text, struct pool *pool)
{
    struct identity identity = identity_salvage(input);
    REQUIRE(identity.node_id >= 0);
    REQUIRE(!identity.has_directory_id || !uuid_is_reserved(&identity.directory_id));
    REQUIRE(identity.has_cluster_id == cluster_id_is_plain(span_of(identity.cluster_id)));
    if (!identity.has_cluster_id)
        TEXT_COPY(identity.cluster_id, cluster_id_is_plain(span_of(text)) ? text : "one");

    for (identity.version = 0; identity.version <= 1; identity.version++) {
        struct meta meta;
        struct span written = span_of(pool_adopt(pool, identity_to_meta_text(&identity)));
        meta_parse(written, &meta);
        REQUIRE(meta.flaw == META_SOUND && meta.version == identity.version);
        require_same(&identity, identity_of_meta(&meta));
        require_same(&identity, identity_salvage(written));
    }
}
