#include "format/java.h"
#include "format/properties.h"

#include <kwarden/meta.h>

#include <inttypes.h>
#include <stdio.h>

static void set_flaw(struct meta *meta, enum meta_flaw flaw, const char *value)
{
    if (meta->flaw != META_SOUND)
        return;

    meta->flaw = flaw;
    TEXT_COPY(meta->bad_value, value);
}

static enum meta_contents classify(struct span text, const struct properties *properties)
{
    static const char *const known[] = {"version", "cluster.id", "broker.id", "node.id", "directory.id"};
    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        if (properties_find(properties, known[i]))
            return META_HAS_KEYS;

    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '\0')
            return META_NO_KNOWN_KEYS;
    return text.size == 0 ? META_ZERO_LENGTH : META_ALL_NUL;
}

static void read_version(const struct properties *properties, struct meta *meta)
{
    const char *value = properties_get(properties, "version");
    if (!value)
        return;

    int32_t version;
    struct span trimmed = java_trim(span_of(value));
    meta->version_has_blanks = trimmed.size != strlen(value);
    if (java_parse_int(trimmed, &version) && (version == 0 || version == 1))
        meta->version = version;
    else
        set_flaw(meta, META_BAD_VERSION, value);
}

static void read_node_id(const struct properties *properties, struct meta *meta)
{
    const char *value = properties_get(properties, meta->version == 0 ? "broker.id" : "node.id");
    meta->has_node_id = value && java_parse_int(span_of(value), &meta->node_id);
    if (value && !meta->has_node_id)
        set_flaw(meta, META_BAD_NODE_ID, value);
    else if (!value && meta->version == 1)
        set_flaw(meta, META_V1_LACKS_NODE_ID, "");
}

static void read_cluster_id(const struct properties *properties, struct meta *meta)
{
    const char *value = properties_get(properties, "cluster.id");
    meta->has_cluster_id = value != NULL;
    if (value && strlen(value) < sizeof(meta->cluster_id))
        TEXT_COPY(meta->cluster_id, value);
    else if (value)
        snprintf(meta->cluster_id, sizeof(meta->cluster_id), "%.*s...%016" PRIx64, CLUSTER_ID_KEPT_BYTES, value,
                 text_digest(value));
    else if (meta->version == 1)
        set_flaw(meta, META_V1_LACKS_CLUSTER_ID, "");
}

static void read_directory_id(const struct properties *properties, struct meta *meta)
{
    const char *value = properties_get(properties, "directory.id");
    meta->has_directory_id = value && uuid_from_text(span_of(value), &meta->directory_id);
    meta->bad_directory_id = value && !meta->has_directory_id;
    if (meta->bad_directory_id && meta->flaw == META_SOUND)
        TEXT_COPY(meta->bad_value, value);
}

static uint64_t digest_of(struct properties *properties)
{
    uint64_t digest = 0;
    properties_sort(properties);
    for (size_t i = 0; i < properties->all.count; i++) {
        const struct property *property = &properties->all.items[i];
        if (!properties_is_replaced(properties, i))
            digest = (digest * 31 + text_digest(property->key)) * 31 + text_digest(property->value);
    }
    return digest;
}

void meta_parse(struct span text, struct meta *out)
{
    cleanup(properties_done) struct properties properties = {0};
    *out = (struct meta){0};
    if (properties_parse(text, PROPERTIES_LATIN1, &properties) < 0)
        set_flaw(out, META_BAD_ESCAPE, "");

    out->contents = classify(text, &properties);
    read_version(&properties, out);
    read_node_id(&properties, out);
    read_cluster_id(&properties, out);
    read_directory_id(&properties, out);
    out->digest = digest_of(&properties);
}
