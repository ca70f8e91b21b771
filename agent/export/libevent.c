#include "export/libevent.h"

struct libevent libevent;

#define SYMBOL(name) {#name, &libevent.name},

const char *libevent_load(struct pool *pool)
{
    static const char *const files[] = {"libevent-2.1.so.7", "libevent-2.1.so.6", NULL};
    static const struct library_symbol symbols[] = {LIBEVENT_FUNCTIONS(SYMBOL)};
    return library_load(pool, files, symbols, ARRAY_SIZE(symbols));
}
