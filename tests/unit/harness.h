/* What all unit tests share. A test registers itself, and each file runs as one cmocka group. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

#include <setjmp.h>
#include <stdlib.h>

#include <cmocka.h>

void register_test(const char *file, const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                                     \
    static void name(void **state);                                                                                    \
    __attribute__((constructor)) static void register_##name(void)                                                     \
    {                                                                                                                  \
        register_test(__FILE__, #name, (name));                                                                        \
    }                                                                                                                  \
    static void name(__attribute__((unused)) void **state)

/* fail_msg(), in a form of which analysers know that it does not return. */
#define FAIL(...)                                                                                                      \
    do {                                                                                                               \
        fail_msg(__VA_ARGS__);                                                                                         \
        abort();                                                                                                       \
    } while (0)

/* A string literal with any NULs in it. */
#define BYTES(literal) ((struct span){(literal), sizeof(literal) - 1})

#define assert_span_equal(span, expected) assert_string_equal(text_of(span), (expected))
#define assert_contains(text, part)                                                                                    \
    do {                                                                                                               \
        const char *whole = (text);                                                                                    \
        if (!whole || !strstr(whole, (part)))                                                                          \
            FAIL("\"%s\" is not in \"%s\"", (part), whole ? whole : "(null)");                                         \
    } while (0)

/* These last until the test ends, whether it passes or not. */
extern struct pool *const scratch;
__attribute__((returns_nonnull)) void *scratch_object(size_t size, void (*done)(void *object));
const char *scratch_path(const char *name); /* In a directory of the test's own. */
const char *scratch_file(const char *name, struct span contents);
const char *text_of(struct span span);
const char *repeated(const char *text, size_t times);

/* The same numbers on every platform. `state` starts as any seed but 0. */
uint32_t next_random(uint64_t *state);
