#include "node/probe/libmount.h"

#include <kwarden/probe.h>

#include <errno.h>
#include <pthread.h>

struct libmount libmount;

#define SYMBOL(name) {#name, &libmount.name},

/* The quick checks of several dirs may come here in threads of one worker. */
int mount_library_load(void)
{
    static const char *const files[] = {"libmount.so.1", NULL};
    static const struct library_symbol symbols[] = {LIBMOUNT_FUNCTIONS(SYMBOL)};
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_loaded;
    cleanup(pool_done) struct pool pool = {0};
    pthread_mutex_lock(&mutex);
    is_loaded = is_loaded || !library_load(&pool, files, symbols, ARRAY_SIZE(symbols));
    int r = is_loaded ? 0 : -ELIBACC;
    pthread_mutex_unlock(&mutex);
    return r;
}
