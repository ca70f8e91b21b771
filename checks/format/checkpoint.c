#include "format/checkpoint.h"
#include "format/java.h"

#include <stdlib.h>
#include <sys/param.h>

#define MAX_FIELDS 3

typedef bool (*entry_reader)(const struct span *fields, void *context);

static const struct text_verdict sound = {TEXT_SOUND, 0, ""};

static struct text_verdict malformed(unsigned line, struct span text, const char *reason)
{
    return (struct text_verdict){TEXT_MALFORMED, line, memchr(text.data, '\0', text.size) ? "holds NUL bytes" : reason};
}

/* split("\\s+"): a leading blank makes an empty first field, and trailing blanks make none. */
static size_t split_fields(struct span line, struct span fields[static MAX_FIELDS])
{
    size_t count = 0;
    for (size_t i = 0; i < line.size; count++) {
        size_t start = i;
        while (i < line.size && !java_is_space(line.data[i]))
            i++;
        if (count < MAX_FIELDS)
            fields[count] = (struct span){line.data + start, i - start};
        while (i < line.size && java_is_space(line.data[i]))
            i++;
    }
    return count;
}

static struct text_verdict parse_checkpoint(struct span text, size_t field_count, entry_reader read, void *context)
{
    struct span line, fields[MAX_FIELDS];
    int32_t version, expected;

    if (!java_next_line(&text, &line))
        return sound;
    if (!java_parse_int(line, &version) || version != 0)
        return malformed(1, line, "is not the version, 0");
    if (!java_next_line(&text, &line))
        return sound;
    if (!java_parse_int(line, &expected))
        return malformed(2, line, "is not a count");
    if (expected < 0)
        return (struct text_verdict){TEXT_BAD_VALUE, 2, "is a negative count"};

    unsigned number = 2;
    while (java_next_line(&text, &line)) {
        number++;
        if (!utf8_is_valid(line))
            return malformed(number, line, "is not text");
        if (split_fields(line, fields) != field_count)
            return malformed(number, line, "has the wrong number of fields");
        if (!read(fields, context))
            return (struct text_verdict){TEXT_BAD_VALUE, number, "holds a bad number"};
    }
    if (number - 2 != (unsigned)expected)
        return (struct text_verdict){TEXT_MALFORMED, 2, "gives a count that the entries do not match"};
    return sound;
}

static bool parse_fields(const struct span *fields, struct offset_entry *out)
{
    out->topic = fields[0];
    return java_parse_int(fields[1], &out->partition) && java_parse_long(fields[2], &out->offset);
}

bool checkpoint_parse_line(struct span line, struct offset_entry *out)
{
    struct span fields[MAX_FIELDS];
    return utf8_is_valid(line) && split_fields(line, fields) == MAX_FIELDS && parse_fields(fields, out);
}

static bool read_offset_entry(const struct span *fields, void *context)
{
    struct offset_table *table = context;
    struct offset_entry entry;
    if (!parse_fields(fields, &entry))
        return false;

    if (table)
        ARRAY_PUSH(table->entries, entry);
    return true;
}

static int compare_entries(const void *left, const void *right)
{
    const struct offset_entry *a = left, *b = right;
    if (a->partition != b->partition)
        return COMPARE(a->partition, b->partition);
    return span_compare(a->topic, b->topic);
}

struct text_verdict checkpoint_parse_offsets(struct span text, struct offset_table *out)
{
    struct text_verdict verdict = parse_checkpoint(text, 3, read_offset_entry, out);
    if (out && verdict.damage != TEXT_SOUND)
        offset_table_done(out);
    else if (out)
        array_sort(out->entries.items, out->entries.count, sizeof(struct offset_entry), compare_entries);
    return verdict;
}

const struct offset_entry *offset_table_entry(const struct offset_table *table, struct span topic, int32_t partition)
{
    struct offset_entry key = {topic, partition, 0};
    if (table->entries.count == 0)
        return NULL;
    return bsearch(&key, table->entries.items, table->entries.count, sizeof(key), compare_entries);
}

int64_t offset_table_find(const struct offset_table *table, struct span topic, int32_t partition)
{
    const struct offset_entry *entry = offset_table_entry(table, topic, partition);
    return entry ? entry->offset : 0;
}

void offset_table_done(struct offset_table *table)
{
    free(table->entries.items);
    *table = (struct offset_table){0};
}

struct epochs {
    struct epoch_range range;
    bool has_negative;
};

static bool read_epoch_entry(const struct span *fields, void *context)
{
    struct epochs *epochs = context;
    int32_t epoch;
    int64_t offset;
    if (!java_parse_int(fields[0], &epoch) || !java_parse_long(fields[1], &offset))
        return false;

    epochs->has_negative |= epoch < 0 || offset < 0;
    if (epochs->range.first < 0)
        epochs->range = (struct epoch_range){.first = epoch, .first_offset = offset};
    epochs->range.last = epoch;
    epochs->range.last_offset = offset;
    return true;
}

struct text_verdict checkpoint_parse_epochs(struct span text, struct epoch_range *out)
{
    /* Kafka objects to a negative entry only after it has read the whole file. */
    struct epochs epochs = {{-1, -1, 0, 0}, false};
    struct text_verdict verdict = parse_checkpoint(text, 2, read_epoch_entry, &epochs);
    if (verdict.damage == TEXT_SOUND && epochs.has_negative)
        return (struct text_verdict){TEXT_BAD_VALUE, 3, "or a later one holds a negative number"};
    if (verdict.damage == TEXT_SOUND && out)
        *out = epochs.range;
    return verdict;
}

/* The offset of the first colon that blanks follow, or the size of the text. */
static size_t find_separator(struct span text, size_t *after)
{
    size_t at = 0;
    while (at < text.size && !(text.data[at] == ':' && at + 1 < text.size && java_is_space(text.data[at + 1])))
        at++;
    for (*after = MIN(at + 1, text.size); *after < text.size && java_is_space(text.data[*after]);)
        ++*after;
    return at;
}

/* split(":\\s+") into exactly two parts. Empty parts at the end do not count. */
static bool value_of_line(struct span line, struct span *value)
{
    for (size_t part = 0, after; line.size > 0; part++) {
        size_t size = find_separator(line, &after);
        if (part == 1)
            *value = (struct span){line.data, size};
        if (part > 1 && size > 0)
            return false;
        line = (struct span){line.data + after, line.size - after};
        if (line.size == 0)
            return part >= 1 && value->size > 0;
    }
    return false;
}

struct text_verdict partition_metadata_parse(struct span text, struct partition_metadata *out)
{
    struct span line, value = {0};
    struct uuid id;
    int32_t version;

    if (!utf8_is_valid(text))
        return malformed(1, text, "or a later one is not text");
    if (!java_next_line(&text, &line))
        return (struct text_verdict){TEXT_BAD_VALUE, 1, "is missing: the file is empty"};
    if (!value_of_line(line, &value) || !java_parse_int(value, &version) || version < 0)
        return malformed(1, line, "is not \"version: 0\"");
    if (!java_next_line(&text, &line))
        return (struct text_verdict){TEXT_BAD_VALUE, 2, "is missing"};
    if (!value_of_line(line, &value))
        return malformed(2, line, "is not \"topic_id: ID\"");
    if (!uuid_from_text(value, &id))
        return (struct text_verdict){TEXT_BAD_VALUE, 2, "holds no valid topic id"};
    if (uuid_is_zero(&id))
        return malformed(2, line, "holds a topic id of all zeros");

    *out = (struct partition_metadata){version, id};
    return sound;
}
