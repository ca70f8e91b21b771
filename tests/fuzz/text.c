#include "fuzz.h"

#include <kwarden/buffer.h>

static bool is_harmless(const char *text)
{
    for (struct span rest = span_of(text); rest.size > 0;) {
        uint32_t c = 0;
        size_t length = utf8_decode(rest, &c);
        if (length == 0 || c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x202a && c <= 0x202e))
            return false;
        rest = (struct span){rest.data + length, rest.size - length};
    }
    return true;
}

/* What a shell makes of the word. */
static const char *unquote(struct pool *pool, const char *word)
{
    bool escapes = word[0] == '$';
    if (word[escapes] != '\'') {
        REQUIRE(*word && !strpbrk(word, " '\"\\$`*?[]{}()<>|&;#~!"));
        return word;
    }

    struct buffer out = {0};
    for (word += escapes + 1; *word != '\''; word++) {
        REQUIRE(*word);
        if (escapes && *word == '\\') {
            REQUIRE(word[1] == 'x' && strspn(word + 2, "0123456789abcdef") >= 2);
            buffer_append_char(&out, (char)strtoul((char[]){word[2], word[3], '\0'}, NULL, 16));
            word += 3;
        } else {
            buffer_append_char(&out, *word);
        }
    }
    REQUIRE(word[1] == '\0');
    return pool_adopt(pool, buffer_take(&out));
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)input;

    const char *printable = text_printable(pool, text), *word = text_shell_word(pool, text);
    REQUIRE(is_harmless(printable) && text_equal(text_printable(pool, printable), printable));
    REQUIRE(is_harmless(word) && text_equal(unquote(pool, word), text));
    REQUIRE(!strstr(text_without_secrets(pool, pool_printf(pool, "%spassword=\1", text)), "password=\1"));
}
