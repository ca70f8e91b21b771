#include "fuzz.h"

#include <kwarden/names.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)input;

    struct partition_name name, again;
    if (partition_name_parse(text, &name)) {
        REQUIRE(name.topic.size > 0 && name.partition >= 0 && lies_in(name.topic, span_of(text)));
        const char *plain = pool_printf(pool, "%.*s-%d", (int)name.topic.size, name.topic.data, name.partition);
        REQUIRE(partition_name_parse(plain, &again));
        REQUIRE(again.topic.size == name.topic.size && again.partition == name.partition);
    }

    struct file_name file = file_name_parse(text);
    if (file.has_offset && file.offset >= 0 && file.kind <= FILE_PRODUCER_SNAPSHOT)
        REQUIRE(file.canonical == text_equal(file_name_format(file.kind, file.offset).text, text));

    struct snapshot_id id;
    if (snapshot_name_parse(text, &id) == SNAPSHOT_NAME_VALID)
        REQUIRE(text_ends_with(text, ".checkpoint"));
}
