#include "base/libcurl.h"

struct libcurl libcurl;

#define SYMBOL(name) {#name, &libcurl.name},

const char *libcurl_load(struct pool *pool)
{
    static const char *const files[] = {"libcurl.so.4", "libcurl-gnutls.so.4", NULL};
    static const struct library_symbol symbols[] = {LIBCURL_FUNCTIONS(SYMBOL)};
    return library_load(pool, files, symbols, ARRAY_SIZE(symbols));
}
