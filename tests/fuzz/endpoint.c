#include "fuzz.h"

#include <kwarden/endpoint.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;

    struct endpoint first, again;
    if (!endpoint_parse(input, &first))
        return;

    REQUIRE(endpoint_parse(span_of(pool_printf(pool, "%s://[%s]:%d", first.name, first.host, first.port)), &again));
    REQUIRE(text_equal(first.name, again.name) && text_equal(first.host, again.host) && first.port == again.port);
}
