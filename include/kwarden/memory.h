/* Allocation that cannot fail, scope-bound cleanup, growing arrays, and a pool for strings that die together. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define cleanup(function) __attribute__((cleanup(function)))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* These abort when memory runs out. Every outside input has a bound, so that means the host has none left. */
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xasprintf(const char *format, ...);

/* Ends the program as those do, for a library that could not allocate. */
__attribute__((noreturn)) void out_of_memory(void);

/* For cleanup(): frees the pointer that `variable` points to. */
void free_pointer(void *variable);

/* An array that grows. All zeros is an empty one; free `items` when done. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be parenthesised. */                         \
        size_t count, capacity;                                                                                        \
    }

#define ARRAY_PUSH(array, ...)                                                                                         \
    do {                                                                                                               \
        (array).items =                                                                                                \
            array_reserve((array).items, (array).count, &(array).capacity, sizeof(__typeof__(*(array).items)));        \
        (array).items[(array).count] = (__VA_ARGS__);                                                                  \
        (array).count++;                                                                                               \
    } while (0)

/* Returns `items` with room for one more than `count`. */
__attribute__((returns_nonnull)) void *array_reserve(void *items, size_t count, size_t *capacity, size_t item_size);

/* qsort() that accepts the NULL of an empty array. */
void array_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Owns strings until pool_done(). All zeros is an empty pool. */
struct pool {
    ARRAY(char *) strings;
};

__attribute__((returns_nonnull)) char *pool_adopt(struct pool *pool, char *allocated);
__attribute__((returns_nonnull)) PRINTF_LIKE(2) char *pool_printf(struct pool *pool, const char *format, ...);
__attribute__((returns_nonnull, format(printf, 2, 0))) char *pool_vprintf(struct pool *pool, const char *format,
                                                                          va_list arguments);
void pool_done(struct pool *pool);
