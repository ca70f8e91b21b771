#include "format/jaas.h"

#include <kwarden/buffer.h>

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

static const char *take_token(struct pool *pool, const char **at)
{
    char quote = **at;
    if (quote != '"' && quote != '\'') {
        size_t size = strcspn(*at, BLANKS "=;\"'");
        const char *token = pool_printf(pool, "%.*s", (int)size, *at);
        *at += size > 0 || !**at ? size : 1;
        return token;
    }

    struct buffer token = {0};
    for ((*at)++; **at && **at != quote;) {
        char c = *(*at)++;
        buffer_append_char(&token, (char)(c == '\\' && **at ? take_escape(at) : c));
    }
    *at += **at != '\0';
    return pool_adopt(pool, buffer_take(&token));
}

const char *jaas_option(struct pool *pool, const char *config, const char *name)
{
    const char *found = NULL;
    for (const char *at = config; *(at += strspn(at, BLANKS)) && *at != ';';) {
        const char *key = take_token(pool, &at);
        if (*(at += strspn(at, BLANKS)) != '=')
            continue;

        at += 1 + strspn(at + 1, BLANKS);
        const char *value = take_token(pool, &at);
        if (text_equal(key, name))
            found = value;
    }
    return found;
}
