#include "format/checkpoint.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    cleanup(offset_table_done) struct offset_table table = {0};
    struct text_verdict verdict = checkpoint_parse_offsets(input, &table),
                        epochs = checkpoint_parse_epochs(input, NULL);
    REQUIRE((verdict.damage == TEXT_SOUND) == (verdict.line == 0));
    REQUIRE((epochs.damage == TEXT_SOUND) == (epochs.line == 0));
    REQUIRE(verdict.damage == checkpoint_parse_offsets(input, NULL).damage);
    REQUIRE(table.entries.count == 0 || (verdict.damage == TEXT_SOUND && epochs.damage == TEXT_MALFORMED));

    /* Numbered so that a look-up tells whether it found the entry. */
    for (size_t i = 0; i < table.entries.count; i++)
        table.entries.items[i].offset = (int64_t)i + 1;
    for (size_t i = 0; i < table.entries.count; i++) {
        const struct offset_entry *entry = &table.entries.items[i];
        REQUIRE(lies_in(entry->topic, input));
        REQUIRE(offset_table_find(&table, entry->topic, entry->partition) > 0);
    }
}
