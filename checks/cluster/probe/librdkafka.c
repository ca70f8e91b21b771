#include "cluster/probe/librdkafka.h"

struct librdkafka rdkafka;

#define SYMBOL(name) {#name, &rdkafka.name},

const char *librdkafka_load(struct pool *pool)
{
    static const char *const files[] = {"librdkafka.so.1", NULL};
    static const struct library_symbol symbols[] = {LIBRDKAFKA_FUNCTIONS(SYMBOL)};
    return library_load(pool, files, symbols, ARRAY_SIZE(symbols));
}
