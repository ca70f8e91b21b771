#include "format/properties.h"
#include "fuzz.h"

#include <kwarden/buffer.h>

static void append_escaped(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("\\ \t\f\r\n=:#!", *text))
            buffer_printf(out, "\\u%04x", *text);
        else
            buffer_append_char(out, *text);
    }
}

/* What was read, written out again, reads the same. */
static void check(struct span input, enum properties_encoding encoding)
{
    cleanup(properties_done) struct properties first = {0}, second = {0};
    cleanup(buffer_done) struct buffer written = {0};
    int result = properties_parse(input, encoding, &first);
    REQUIRE((result < 0) == (first.error_line > 0));

    for (size_t i = 0; i < first.all.count; i++) {
        REQUIRE(first.all.items[i].line > (i ? first.all.items[i - 1].line : 0));
        append_escaped(&written, first.all.items[i].key);
        buffer_append_char(&written, '=');
        append_escaped(&written, first.all.items[i].value);
        buffer_append_char(&written, '\n');
    }
    REQUIRE(properties_parse((struct span){written.data, written.size}, PROPERTIES_UTF8, &second) == 0);
    REQUIRE(second.all.count == first.all.count);
    for (size_t i = 0; i < first.all.count; i++) {
        REQUIRE(text_equal(first.all.items[i].key, second.all.items[i].key));
        REQUIRE(text_equal(first.all.items[i].value, second.all.items[i].value));
    }
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    check(input, PROPERTIES_LATIN1);
    check(input, PROPERTIES_UTF8);
}
