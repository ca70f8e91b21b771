#include "output/log.h"

#include <kwarden/text.h>

#include <stdio.h>

void log_error(const char *format, ...)
{
    cleanup(pool_done) struct pool pool = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *message = pool_vprintf(&pool, format, arguments);
    va_end(arguments);
    fprintf(stderr, "kwarden: %s\n", text_printable(&pool, message));
}
