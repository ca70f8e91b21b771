/* What the libFuzzer targets share. Each has a dictionary of its own name in dictionaries/. */
#pragma once

#include <kwarden/text.h>

#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: %s does not hold.\n", __FILE__, __LINE__, #condition);                             \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* Each target defines this. `input` has no NUL after it, and `text` is a copy that ends at the first NUL. */
static void fuzz(struct span input, const char *text, struct pool *pool);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cleanup(pool_done) struct pool pool = {0};
    struct span input = {(const char *)data, size};
    fuzz(input, pool_adopt(&pool, xstrndup(input.data, size)), &pool);
    return 0;
}

static inline bool lies_in(struct span part, struct span whole)
{
    return part.data >= whole.data && part.data + part.size <= whole.data + whole.size;
}
