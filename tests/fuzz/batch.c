#include "format/batch.h"
#include "fuzz.h"

#include <sys/param.h>

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)text;
    (void)pool;

    struct batch batch;
    enum batch_status status;
    while ((status = batch_parse((struct span){input.data, MIN(input.size, BATCH_PEEK_BYTES)}, input.size, &batch)) ==
           BATCH_COMPLETE) {
        REQUIRE(batch.size <= input.size && batch.size >= (batch.magic >= 2 ? BATCH_HEADER_BYTES : 26));
        REQUIRE(batch.is_control || batch.control_type == CONTROL_NONE);
        input = (struct span){input.data + batch.size, input.size - batch.size};
    }
    REQUIRE((status == BATCH_END) == (input.size == 0));
}
