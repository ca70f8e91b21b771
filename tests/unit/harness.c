/* Usage: PROGRAM [PATTERN], where the pattern picks tests by name, with * and ?. */
#include "harness.h"

#include <ftw.h>
#include <stdio.h>

struct registration {
    const char *file;
    struct CMUnitTest test;
};

struct object {
    void *data;
    void (*done)(void *object);
};

static ARRAY(struct registration) registered;
static ARRAY(struct object) objects;
static struct pool pool;
static char *directory;

struct pool *const scratch = &pool;

void *scratch_object(size_t size, void (*done)(void *object))
{
    void *data = xcalloc(1, size);
    ARRAY_PUSH(objects, (struct object){data, done});
    return data;
}

const char *scratch_path(const char *name)
{
    if (!directory) {
        const char *parent = getenv("TMPDIR");
        directory = mkdtemp(pool_printf(scratch, "%s/kwarden-unit-XXXXXX", parent ? parent : "/tmp"));
    }
    if (!directory)
        FAIL("No temporary directory can be made.");
    return pool_printf(scratch, "%s/%s", directory, name);
}

const char *scratch_file(const char *name, struct span contents)
{
    const char *path = scratch_path(name);
    FILE *file = fopen(path, "w");
    if (!file)
        FAIL("%s cannot be made.", path);
    assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *text_of(struct span span)
{
    return pool_printf(scratch, "%.*s", (int)span.size, span.data);
}

const char *repeated(const char *text, size_t times)
{
    struct buffer out = {0};
    while (times-- > 0)
        buffer_append_text(&out, text);
    return pool_adopt(scratch, buffer_take(&out));
}

/* Marsaglia's xorshift. */
uint32_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (uint32_t)(*state >> 32);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    while (objects.count > 0) {
        struct object object = objects.items[--objects.count];
        if (object.done)
            object.done(object.data);
        free(object.data);
    }
    int result = directory ? nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;
    directory = NULL;
    pool_done(scratch);
    return result;
}

void register_test(const char *file, const char *name, CMUnitTestFunction function)
{
    struct CMUnitTest test = {.name = name, .test_func = function, .teardown_func = tear_down};
    ARRAY_PUSH(registered, (struct registration){file, test});
}

int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);

    int failures = 0;
    cleanup(free_pointer) struct CMUnitTest *group = xcalloc(registered.count, sizeof(*group));
    for (size_t next = 0; next < registered.count;) {
        const char *file = registered.items[next].file;
        size_t count = 0;
        while (next < registered.count && text_equal(registered.items[next].file, file))
            group[count++] = registered.items[next++].test;
        failures += _cmocka_run_group_tests(file, group, count, NULL, NULL);
    }
    return failures != 0;
}
