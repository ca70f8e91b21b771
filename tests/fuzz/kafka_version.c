#include "fuzz.h"

#include <kwarden/kafka_version.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)input;
    (void)pool;

    struct kafka_version version, again;
    if (!kafka_version_parse(text, &version) && !kafka_version_from_jar(text, &version))
        return;

    REQUIRE(kafka_version_parse(version.text, &again));
    REQUIRE(again.oldest == version.oldest && again.newest == version.newest && version.oldest <= version.newest);
    for (int kraft = 0; kraft <= 1; kraft++) {
        struct behaviours rows[MAX_BEHAVIOUR_ROWS];
        size_t count = kafka_version_rows(&version, kraft, rows);
        REQUIRE(count > 0 && count < MAX_BEHAVIOUR_ROWS);
    }
}
