/* Changing the lines of an offset checkpoint, and the epoch in the shutdown marker. */
#include "format/checkpoint.h"

#include <kwarden/log_files.h>
#include <kwarden/names.h>

#include <inttypes.h>
#include <jansson.h>

static void put(struct checkpoint_lines *lines, struct span topic, int32_t number, int64_t offset)
{
    cleanup(free_pointer) char *key = xasprintf("%.*s %" PRId32, (int)topic.size, topic.data, number);
    if (!lines->offsets)
        lines->offsets = json_object();
    if (offset == NO_LINE)
        json_object_del(lines->offsets, key);
    else
        json_object_set_new_nocheck(lines->offsets, key, json_integer(offset));
}

bool checkpoint_lines_parse(struct span text, struct checkpoint_lines *out)
{
    bool is_sound = checkpoint_parse_offsets(text, NULL).damage == TEXT_SOUND, is_whole = true;
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        int c = end < text.size ? (unsigned char)text.data[end] : '\0';
        if (c != '\n' && c != '\r' && c != '\0')
            continue;

        /* A line that borders on a run of NULs, or on the end of a damaged file, may have lost a part. */
        struct offset_entry entry;
        bool is_ended = c != '\0' || is_sound;
        if (is_whole && is_ended && checkpoint_parse_line((struct span){text.data + start, end - start}, &entry) &&
            (is_sound || entry.offset >= 0))
            put(out, entry.topic, entry.partition, entry.offset);
        is_whole = is_ended;
        start = end + 1;
    }
    return is_sound;
}

int64_t checkpoint_lines_get(const struct checkpoint_lines *lines, const char *partition)
{
    struct partition_name name;
    if (!partition_name_parse(partition, &name))
        return NO_LINE;

    cleanup(free_pointer) char *key = xasprintf("%.*s %" PRId32, (int)name.topic.size, name.topic.data, name.partition);
    const json_t *offset = json_object_get(lines->offsets, key);
    return offset ? json_integer_value(offset) : NO_LINE;
}

void checkpoint_lines_set(struct checkpoint_lines *lines, const char *partition, int64_t offset)
{
    /* Kafka takes any directory that ends in a number for a partition, and a blank in its name would break the line. */
    struct partition_name name;
    if (partition_name_parse(partition, &name) && !strpbrk(partition, " \t\n\v\f\r") && utf8_is_valid(name.topic))
        put(lines, name.topic, name.partition, offset);
}

void checkpoint_lines_raise(struct checkpoint_lines *lines, const struct checkpoint_lines *floor, bool adds)
{
    const char *key;
    json_t *least;
    if (!lines->offsets)
        lines->offsets = json_object();
    json_object_foreach(floor->offsets, key, least)
    {
        const json_t *offset = json_object_get(lines->offsets, key);
        if (offset ? json_integer_value(offset) < json_integer_value(least) : adds)
            json_object_set_nocheck(lines->offsets, key, least);
    }
}

void checkpoint_lines_format(const struct checkpoint_lines *lines, struct buffer *out)
{
    const char *key;
    json_t *offset;
    buffer_printf(out, "0\n%zu\n", json_object_size(lines->offsets));
    json_object_foreach(lines->offsets, key, offset)
        buffer_printf(out, "%s %" PRId64 "\n", key, (int64_t)json_integer_value(offset));
}

void checkpoint_lines_done(struct checkpoint_lines *lines)
{
    json_decref(lines->offsets);
}

/* Kafka takes a marker that it cannot parse, such as the empty one before 3.7, to have no epoch either. */
bool marker_forget_epoch(struct span text, struct buffer *out)
{
    cleanup(json_decrefp) json_t *marker = json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, NULL);
    json_t *epoch = json_object_get(marker, "brokerEpoch");
    if (!json_is_integer(epoch) || json_integer_value(epoch) == -1)
        return false;

    json_integer_set(epoch, -1);
    cleanup(free_pointer) char *changed = json_dumps(marker, JSON_COMPACT);
    buffer_append_text(out, changed);
    return true;
}
