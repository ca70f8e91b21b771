#include "format/placeholder.h"
#include "fuzz.h"

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)input;
    (void)pool;

    for (struct placeholder found; placeholder_find(text, &found); text = found.whole.data + found.whole.size) {
        struct span whole = found.whole;
        REQUIRE(lies_in(whole, span_of(text)) && text_starts_with(whole.data, "${"));
        REQUIRE(strchr(whole.data, '}') == whole.data + whole.size - 1);
        REQUIRE(lies_in(found.provider, whole) && lies_in(found.path, whole) && lies_in(found.key, whole));
    }
}
