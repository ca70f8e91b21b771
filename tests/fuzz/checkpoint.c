#include "format/checkpoint.h"
#include "fuzz.h"

#include <kwarden/log_files.h>

static struct span span_in(const struct buffer *buffer)
{
    return (struct span){buffer->data, buffer->size};
}

/* Whatever is read, and whatever a partition is called, Kafka can read what is written, and finds the same lines. */
static void rewrite(struct span input, const char *partition, bool is_sound)
{
    cleanup(checkpoint_lines_done) struct checkpoint_lines lines = {0}, read_back = {0};
    cleanup(buffer_done) struct buffer first = {0}, second = {0};
    REQUIRE(checkpoint_lines_parse(input, &lines) == is_sound);
    checkpoint_lines_set(&lines, partition, 5);
    checkpoint_lines_set(&lines, "t-1", 7);
    checkpoint_lines_set(&lines, "t-0", NO_LINE);
    checkpoint_lines_format(&lines, &first);

    REQUIRE(checkpoint_lines_parse(span_in(&first), &read_back));
    REQUIRE(checkpoint_lines_get(&read_back, "t-1") == 7 && checkpoint_lines_get(&read_back, "t-0") == NO_LINE);
    checkpoint_lines_format(&read_back, &second);
    REQUIRE(span_compare(span_in(&first), span_in(&second)) == 0);
}

static void forget_epoch(struct span input)
{
    cleanup(buffer_done) struct buffer once = {0}, twice = {0};
    if (marker_forget_epoch(input, &once))
        REQUIRE(strstr(once.data, "\"brokerEpoch\":-1") && !marker_forget_epoch(span_in(&once), &twice));
    else
        REQUIRE(once.size == 0);
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)pool;

    cleanup(offset_table_done) struct offset_table table = {0};
    struct text_verdict verdict = checkpoint_parse_offsets(input, &table),
                        epochs = checkpoint_parse_epochs(input, NULL);
    REQUIRE((verdict.damage == TEXT_SOUND) == (verdict.line == 0));
    REQUIRE((epochs.damage == TEXT_SOUND) == (epochs.line == 0));
    REQUIRE(verdict.damage == checkpoint_parse_offsets(input, NULL).damage);
    REQUIRE(table.entries.count == 0 || (verdict.damage == TEXT_SOUND && epochs.damage == TEXT_MALFORMED));
    rewrite(input, text, verdict.damage == TEXT_SOUND);
    forget_epoch(input);

    /* Numbered so that a look-up tells whether it found the entry. */
    for (size_t i = 0; i < table.entries.count; i++)
        table.entries.items[i].offset = (int64_t)i + 1;
    for (size_t i = 0; i < table.entries.count; i++) {
        const struct offset_entry *entry = &table.entries.items[i];
        REQUIRE(lies_in(entry->topic, input));
        REQUIRE(offset_table_find(&table, entry->topic, entry->partition) > 0);
    }
}
