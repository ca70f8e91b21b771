#include "format/jaas.h"

#include <kwarden/buffer.h>

#include <ctype.h>
#include <strings.h>

#define BLANKS " \t\r\n"

/* Java reads it with a StreamTokenizer, which knows both quotes and C's escapes. */
static char take_escape(const char **at)
{
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, **at);
    if (**at < '0' || **at > '7') {
        char c = *(*at)++;
        return (char)(letter ? meanings[letter - letters] : c);
    }

    unsigned value = 0;
    for (int digits = **at <= '3' ? 3 : 2; digits > 0 && **at >= '0' && **at <= '7'; digits--)
        value = value * 8 + (unsigned)(*(*at)++ - '0');
    return (char)value;
}

/* To the tokenizer, one slash starts a comment as well as two. */
static char skip_to_token(const char **at)
{
    while (*(*at += strspn(*at, BLANKS)) == '/') {
        const char *end = (*at)[1] == '*' ? strstr(*at + 2, "*/") : NULL;
        *at = end ? end + 2 : *at + strcspn(*at, (*at)[1] == '*' ? "" : "\r\n");
    }
    return **at;
}

static bool starts_word(char c)
{
    return isalpha((unsigned char)c) || c == '_' || c == '$' || (c & 0x80);
}

/* A word or a quoted text. Returns NULL for anything else, such as a number, or a quote that its line does not close.
 */
static const char *take_text(struct pool *pool, const char **at)
{
    cleanup(buffer_done) struct buffer token = {0};
    char first = skip_to_token(at);
    if (starts_word(first)) {
        while (starts_word(**at) || isdigit((unsigned char)**at) || **at == '.' || **at == '-')
            buffer_append_char(&token, *(*at)++);
        return pool_adopt(pool, buffer_take(&token));
    }
    if (first != '"' && first != '\'')
        return NULL;

    for ((*at)++; **at != first;) {
        if (strchr("\r\n", **at))
            return NULL;
        char c = *(*at)++;
        buffer_append_char(&token, (char)(c == '\\' && **at ? take_escape(at) : c));
    }
    (*at)++;
    return pool_adopt(pool, buffer_take(&token));
}

static bool is_flag(const char *word)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    for (size_t i = 0; word && i < ARRAY_SIZE(flags); i++)
        if (strcasecmp(word, flags[i]) == 0)
            return true;
    return false;
}

const char *jaas_parse(struct pool *pool, const char *config, struct jaas_login *out)
{
    struct jaas_login login = {0};
    const char *at = config;
    if (!take_text(pool, &at) || !is_flag(take_text(pool, &at)))
        return "does not begin with a login module and a flag such as required";

    while (skip_to_token(&at) != ';') {
        if (!*at)
            return "does not end in a semicolon";

        const char *key = take_text(pool, &at);
        if (!key || skip_to_token(&at) != '=')
            return "has an option that is not of the form name=\"value\"";

        at++;
        const char *value = take_text(pool, &at);
        if (!value)
            return "has a value that lacks a double quote before or after it";
        if (text_equal(key, "username"))
            login.username = value;
        if (text_equal(key, "password"))
            login.password = value;
    }

    at++;
    if (skip_to_token(&at))
        return "goes on after its semicolon";
    *out = login;
    return NULL;
}
