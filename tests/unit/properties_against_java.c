/* Holds the properties parser against java.util.Properties. $srcdir is the top of the source tree. */
#include "format/java.h"
#include "format/properties.h"
#include "harness.h"

#include <kwarden/io.h>

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#define RANDOM_INPUTS 20000
#define SHORT_INPUT_SIZE 5
#define JAVA_BUFFER_SIZE 8192

/* A piece that is listed more than once is picked more often. The empty one stands for a NUL. */
static const char *const sound_pieces[] = {
    "\\",
    "\\",
    "\\\\",
    "\\\n",
    "\\\r",
    "\\\r\n",
    "\\ \n",
    "\n",
    "\n",
    "\n",
    "\r",
    "\r\n",
    " ",
    " ",
    "\t",
    "\f",
    "\v",
    "#",
    "!",
    "=",
    "=",
    ":",
    "a",
    "a",
    "b",
    "key",
    "t",
    "n",
    "r",
    "f",
    "0",
    "",
    "\\u0041",
    "\\u000a",
    "\\u003D",
    "\\u005c",
    "\\u0000",
    "\\u00e9",
    "\\uFFFF",
    "\\ud83d",
    "\\udbff",
    "\\ude00",
    "\\uDC00",
    "\\u00\\\n 41",
    "\xc3\xa9",
    "\xc2\x85",
    "\xe2\x80\xa8",
    "\xef\xbb\xbf",
    "\xf0\x9f\x98\x80",
};
static const char *const broken_pieces[] = {"\\u", "\\u1", "\\u123", "\\u12g4",  "\\u+123",      "\\uu0041",
                                            "u",   "\xff", "\x85",   "\xc0\x80", "\xed\xa0\xbd", "\xe2\x82"};

struct inputs {
    ARRAY(struct buffer) all;
};

static void inputs_done(void *object)
{
    struct inputs *inputs = object;
    for (size_t i = 0; i < inputs->all.count; i++)
        buffer_done(&inputs->all.items[i]);
    free(inputs->all.items);
}

static struct buffer *add_input(struct inputs *inputs)
{
    ARRAY_PUSH(inputs->all, (struct buffer){0});
    struct buffer *input = &inputs->all.items[inputs->all.count - 1];
    buffer_clear(input);
    return input;
}

/* Every text of a few characters, which covers each way in which a file can end. */
static void add_short_inputs(struct inputs *inputs)
{
    static const char alphabet[] = "\\\n\r #=a";
    const size_t base = strlen(alphabet);
    for (size_t size = 0, count = 1; size <= SHORT_INPUT_SIZE; size++, count *= base) {
        for (size_t number = 0; number < count; number++) {
            struct buffer *input = add_input(inputs);
            for (size_t rest = number; input->size < size; rest /= base)
                buffer_append_char(input, alphabet[rest % base]);
        }
    }
}

/* Some start with a comment that puts the end of Java's read buffer among the pieces. */
static void add_random_inputs(struct inputs *inputs)
{
    uint64_t seed = 0x6b77617264656e;
    for (size_t i = 0; i < RANDOM_INPUTS; i++) {
        struct buffer *input = add_input(inputs);
        if (i % 100 == 0)
            buffer_printf(input, "#%*s\n", (int)(JAVA_BUFFER_SIZE - 2 - next_random(&seed) % 16), "");
        for (size_t left = 1 + next_random(&seed) % 30; left > 0; left--) {
            const char *piece = next_random(&seed) % 40 == 0
                                    ? broken_pieces[next_random(&seed) % ARRAY_SIZE(broken_pieces)]
                                    : sound_pieces[next_random(&seed) % ARRAY_SIZE(sound_pieces)];
            buffer_append(input, piece, *piece ? strlen(piece) : 1);
        }
    }
}

static void append_hex(struct buffer *out, struct span bytes, char end)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        buffer_append(out, (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
    }
    buffer_append_char(out, end);
}

static const char *write_inputs(const struct inputs *inputs)
{
    cleanup(buffer_done) struct buffer text = {0};
    for (size_t i = 0; i < inputs->all.count; i++)
        append_hex(&text, (struct span){inputs->all.items[i].data, inputs->all.items[i].size}, '\n');
    return scratch_file("inputs", (struct span){text.data, text.size});
}

static struct span ask_java(const struct inputs *inputs)
{
    const char *srcdir = getenv("srcdir"), *ci = getenv("CI"), *answers = scratch_path("answers");
    const char *judge = pool_printf(scratch, "%s/tests/unit/PropertiesJudge.java", srcdir ? srcdir : ".");
    const char *command[] = {
        "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", judge, write_inputs(inputs), answers, NULL};
    pid_t pid;
    int status = 0, error = posix_spawnp(&pid, command[0], NULL, NULL, (char **)command, environ);
    if (error == ENOENT && !(ci && text_equal(ci, "true"))) {
        print_message("Skipped: java is not installed. This test needs a JDK, 17 or later.\n");
        skip();
    }
    if (error)
        FAIL("java cannot be run: %s.", strerror(error));
    assert_int_equal(waitpid(pid, &status, 0), pid);
    assert_int_equal(status, 0);

    struct buffer text = {0};
    assert_int_equal(read_bounded(AT_FDCWD, answers, (size_t)64 << 20, &text), 0);
    return span_of(pool_adopt(scratch, buffer_take(&text)));
}

/* In the words of PropertiesJudge.java. */
static const char *our_answer(struct span input, enum properties_encoding encoding)
{
    cleanup(properties_done) struct properties parsed = {0};
    if (encoding == PROPERTIES_UTF8 && !utf8_is_valid(input))
        return "not UTF-8";
    if (properties_parse(input, encoding, &parsed) < 0)
        return "bad escape";

    struct buffer answer = {0};
    properties_sort(&parsed);
    for (size_t i = 0; i < parsed.all.count; i++) {
        if (!properties_is_replaced(&parsed, i)) {
            append_hex(&answer, span_of(parsed.all.items[i].key), '=');
            append_hex(&answer, span_of(parsed.all.items[i].value), ';');
        }
    }
    return pool_adopt(scratch, buffer_take(&answer));
}

TEST(test_properties_are_read_as_java_reads_them)
{
    struct inputs *inputs = scratch_object(sizeof(*inputs), inputs_done);
    add_short_inputs(inputs);
    add_random_inputs(inputs);

    struct span answers = ask_java(inputs), theirs;
    size_t maps = 0, errors = 0;
    for (size_t i = 0; i < 2 * inputs->all.count; i++) {
        struct span input = {inputs->all.items[i / 2].data, inputs->all.items[i / 2].size};
        const char *ours = our_answer(input, i % 2 ? PROPERTIES_UTF8 : PROPERTIES_LATIN1);
        assert_true(java_next_line(&answers, &theirs));
        if (!span_is(theirs, ours)) {
            struct buffer hex = {0};
            append_hex(&hex, input, ' ');
            FAIL("Input %sas %s: Java has \"%s\", kwarden \"%s\".", pool_adopt(scratch, buffer_take(&hex)),
                 i % 2 ? "UTF-8" : "Latin-1", text_of(theirs), ours);
        }
        maps += strchr(ours, ';') != NULL;
        errors += text_equal(ours, "bad escape");
    }
    print_message("%zu inputs in two encodings: %zu maps and %zu errors agree.\n", inputs->all.count, maps, errors);
    assert_true(maps > RANDOM_INPUTS && errors > RANDOM_INPUTS / 10);
}
