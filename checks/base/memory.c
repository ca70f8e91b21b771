#include <kwarden/memory.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void)
{
    fputs("kwarden: out of memory\n", stderr);
    abort();
}

static void *or_die(void *allocated)
{
    if (!allocated)
        out_of_memory();
    return allocated;
}

void *xcalloc(size_t count, size_t size)
{
    return or_die(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return or_die(reallocarray(old, count ? count : 1, size));
}

char *xstrndup(const char *text, size_t size)
{
    return or_die(strndup(text, size));
}

char *xstrdup(const char *text)
{
    return or_die(strdup(text));
}

__attribute__((format(printf, 1, 0))) static char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return or_die(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void free_pointer(void *variable)
{
    free(*(void **)variable);
}

void *array_reserve(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;

    *capacity = count ? 2 * count : 8;
    return xreallocarray(items, *capacity, item_size);
}

void array_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

char *pool_adopt(struct pool *pool, char *allocated)
{
    ARRAY_PUSH(pool->strings, allocated);
    return allocated;
}

char *pool_vprintf(struct pool *pool, const char *format, va_list arguments)
{
    return pool_adopt(pool, xvasprintf(format, arguments));
}

char *pool_printf(struct pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = pool_vprintf(pool, format, arguments);
    va_end(arguments);
    return text;
}

void pool_done(struct pool *pool)
{
    for (size_t i = 0; i < pool->strings.count; i++)
        free(pool->strings.items[i]);
    free(pool->strings.items);
    *pool = (struct pool){0};
}
