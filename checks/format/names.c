#include "format/java.h"

#include <kwarden/names.h>

#define OFFSET_DIGITS 20
#define EPOCH_DIGITS 10

static const char *const state_suffixes[] = {
    [LOG_FUTURE] = "-future", [LOG_DELETE] = "-delete", [LOG_STRAY] = "-stray"};

static const char *const file_suffixes[] = {
    [FILE_LOG] = ".log",
    [FILE_INDEX] = ".index",
    [FILE_TIME_INDEX] = ".timeindex",
    [FILE_TXN_INDEX] = ".txnindex",
    [FILE_PRODUCER_SNAPSHOT] = ".snapshot",
    [FILE_SWAP] = ".swap",
    [FILE_CLEANED] = ".cleaned",
    [FILE_DELETED] = ".deleted",
};

/* Cuts "topic-1.id-delete" down to "topic-1". Kafka demands some id, and no blanks anywhere. */
static bool cut_unique_suffix(struct span *name, size_t suffix_size)
{
    for (size_t i = 0; i < name->size; i++)
        if (java_is_space(name->data[i]))
            return false;

    const char *dot = memrchr(name->data, '.', name->size);
    if (!dot || dot + 1 == name->data + name->size - suffix_size)
        return false;

    name->size = (size_t)(dot - name->data);
    return true;
}

bool partition_name_parse(const char *name, struct partition_name *out)
{
    struct partition_name parsed = {.state = LOG_CURRENT};
    struct span stem = span_of(name);
    for (enum log_state state = LOG_FUTURE; state <= LOG_STRAY; state++)
        if (text_ends_with(name, state_suffixes[state]))
            parsed.state = state;
    if (parsed.state != LOG_CURRENT && !cut_unique_suffix(&stem, strlen(state_suffixes[parsed.state])))
        return false;

    const char *dash = memrchr(stem.data, '-', stem.size);
    if (!dash || dash == stem.data)
        return false;

    parsed.topic = (struct span){stem.data, (size_t)(dash - stem.data)};
    if (!java_parse_int((struct span){dash + 1, stem.size - parsed.topic.size - 1}, &parsed.partition))
        return false;

    *out = parsed;
    return true;
}

bool partition_path_parse(const char *path, struct partition_name *out)
{
    cleanup(free_pointer) char *name = xstrndup(path, strcspn(path, "/"));
    if (!partition_name_parse(name, out))
        return false;

    out->topic.data = path;
    return true;
}

uint64_t partition_key(struct span topic, int32_t partition)
{
    /* Topics whose names differ in the last letter have digests that differ little, so the number is spread out. */
    return span_digest(topic) + UINT64_C(0x9e3779b97f4a7c15) * (uint32_t)partition;
}

struct file_name file_name_parse(const char *name)
{
    struct file_name parsed = {.kind = FILE_OTHER};
    const char *suffix = strrchr(name, '.');
    if (!suffix)
        return parsed;

    for (parsed.kind = FILE_LOG; parsed.kind < FILE_OTHER; parsed.kind++)
        if (text_equal(suffix, file_suffixes[parsed.kind]))
            break;

    struct span stem = {name, strcspn(name, ".")};
    parsed.has_offset = java_parse_long(stem, &parsed.offset);
    parsed.canonical = parsed.has_offset && suffix == name + OFFSET_DIGITS && stem.size == OFFSET_DIGITS &&
                       name[0] != '+' && name[0] != '-';
    return parsed;
}

bool file_kind_needs_offset(enum file_kind kind)
{
    return kind <= FILE_CLEANED;
}

struct file_name_text file_name_format(enum file_kind kind, int64_t offset)
{
    struct file_name_text name;

    /* Not snprintf(), which takes a fortieth of the gate's time. */
    uint64_t rest = offset < 0 ? -(uint64_t)offset : (uint64_t)offset;
    for (size_t i = OFFSET_DIGITS; i-- > 0; rest /= 10)
        name.text[i] = (char)('0' + rest % 10);
    if (offset < 0)
        name.text[0] = '-';
    memcpy(name.text + OFFSET_DIGITS, file_suffixes[kind], strlen(file_suffixes[kind]) + 1);
    return name;
}

enum snapshot_name snapshot_name_parse(const char *name, struct snapshot_id *out)
{
    bool complete = text_ends_with(name, ".checkpoint");
    if (!complete && !text_ends_with(name, ".checkpoint.part") && !text_ends_with(name, ".checkpoint.deleted"))
        return SNAPSHOT_NAME_NONE;

    /* Kafka takes the digits by their position. */
    struct snapshot_id id;
    if (strlen(name) < OFFSET_DIGITS + 1 + EPOCH_DIGITS ||
        !java_parse_long((struct span){name, OFFSET_DIGITS}, &id.end_offset) ||
        !java_parse_int((struct span){name + OFFSET_DIGITS + 1, EPOCH_DIGITS}, &id.epoch))
        return SNAPSHOT_NAME_BAD;

    *out = id;
    return complete ? SNAPSHOT_NAME_VALID : SNAPSHOT_NAME_NONE;
}
