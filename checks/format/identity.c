/* A log dir's ids: taking them from a meta.properties, sound or not, and writing one. */
#include "format/java.h"

#include <kwarden/buffer.h>
#include <kwarden/meta.h>

#include <stdio.h>

struct identity identity_of_meta(const struct meta *meta)
{
    struct identity identity = {
        .version = meta->version,
        .has_cluster_id = meta->has_cluster_id,
        .has_node_id = meta->has_node_id,
        .has_directory_id = meta->has_directory_id,
        .node_id = meta->node_id,
        .directory_id = meta->directory_id,
    };
    TEXT_COPY(identity.cluster_id, meta->cluster_id);
    return identity;
}

bool cluster_id_is_plain(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] <= ' ' || text.data[i] > '~' || text.data[i] == '\\')
            return false;

    /* A longer one is known only by its start and a digest. */
    return text.size > 0 && text.size <= CLUSTER_ID_KEPT_BYTES;
}

static void salvage_line(struct span line, struct identity *out)
{
    const char *equals = memchr(line.data, '=', line.size);
    if (!equals)
        return;

    size_t key_size = (size_t)(equals - line.data);
    struct span key = java_trim((struct span){line.data, key_size});
    struct span value = java_trim((struct span){equals + 1, line.size - key_size - 1});
    struct uuid id;
    int32_t number;

    if (span_is(key, "cluster.id") && cluster_id_is_plain(value)) {
        out->has_cluster_id = true;
        snprintf(out->cluster_id, sizeof(out->cluster_id), "%.*s", (int)value.size, value.data);
    } else if ((span_is(key, "node.id") || span_is(key, "broker.id")) && java_parse_int(value, &number) &&
               number >= 0) {
        out->has_node_id = true;
        out->node_id = number;
    } else if (span_is(key, "directory.id") && uuid_from_text(value, &id) && !uuid_is_reserved(&id)) {
        out->has_directory_id = true;
        out->directory_id = id;
    }
}

struct identity identity_salvage(struct span text)
{
    struct identity identity = {0};
    for (size_t start = 0, end = 0; end < text.size; end++) {
        char c = text.data[end];
        struct span line = {text.data + start, end - start};

        /* A line that the end of the file or a run of NULs has cut may have lost the end of its value. */
        if (c == '\n' || c == '\r')
            salvage_line(line, &identity);
        if (c == '\n' || c == '\r' || c == '\0')
            start = end + 1;
    }

    /* A directory id shows by its length that it is whole. */
    const char *last = memrchr(text.data, '\n', text.size);
    struct span rest = last ? (struct span){last + 1, text.size - (size_t)(last + 1 - text.data)} : text;
    if (rest.size > 0 && rest.data[0] == 'd')
        salvage_line(rest, &identity);
    return identity;
}

char *identity_to_meta_text(const struct identity *identity)
{
    struct buffer text = {0};
    buffer_printf(&text, "#\n#Written by kwarden\ncluster.id=%s\n", identity->cluster_id);
    if (identity->has_directory_id)
        buffer_printf(&text, "directory.id=%s\n", uuid_to_text(&identity->directory_id).text);
    buffer_printf(&text, "%s=%d\nversion=%d\n", identity->version == 0 ? "broker.id" : "node.id", identity->node_id,
                  identity->version);
    return buffer_take(&text);
}
