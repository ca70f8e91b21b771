/* A server's words, without the secrets in them. */
#include <kwarden/causes.h>

#include <kwarden/buffer.h>

#include <strings.h>
#include <sys/param.h>

#define SHORTEST_SECRET 3
#define QUOTE_MAX_BYTES 8192
#define ELLIPSIS "..."

static bool follows(const char *start, const char *at, const char *lead)
{
    return (size_t)(at - start) >= strlen(lead) && strncasecmp(at - strlen(lead), lead, strlen(lead)) == 0;
}

/* As in password=x, password = x and "password": "x". A bare colon is prose, as in "using password: YES". */
static bool follows_secret_key(const char *start, const char *at)
{
    static const char *const keys[] = {"password", "pwd", "passwd", "passphrase", "secret", "token", "key"};
    static const char *const signs[] = {"=", " = ", "\":", "\": "};
    for (size_t sign = 0; sign < ARRAY_SIZE(signs); sign++)
        for (size_t key = 0; key < ARRAY_SIZE(keys) && follows(start, at, signs[sign]); key++)
            if (follows(start, at - strlen(signs[sign]), keys[key]))
                return true;
    return false;
}

/* One in quotes or braces may have any character, and lasts to the end of the line if it is not closed. */
static size_t value_size(const char *at)
{
    if (*at != '{' && *at != '"' && *at != '\'')
        return strcspn(at, "&; \t\n");

    int closer = *at == '{' ? '}' : *at;
    size_t size = 1;
    while (at[size] && at[size] != '\n' && (at[size] != closer || at[size + 1] == closer))
        size += (at[size] == '\\' || at[size] == closer) && at[size + 1] && at[size + 1] != '\n' ? 2 : 1;
    return size + (at[size] == closer);
}

/* The length of what is secret at `at`, given what came before it. */
static size_t secret_size(const char *start, const char *at, const struct words *secrets)
{
    size_t longest = 0;
    for (size_t i = 0; i < secrets->all.count; i++) {
        size_t size = strlen(secrets->all.items[i]);
        if (size >= SHORTEST_SECRET && size > longest && text_starts_with(at, secrets->all.items[i]))
            longest = size;
    }
    if (follows_secret_key(start, at))
        return MAX(value_size(at), longest ? longest + strcspn(at + longest, "&; \t\n") : 0);

    /* As in //user:password@host and in Oracle's thin:user/password@host. */
    if (follows(start, at, "//") || follows(start, at, "thin:")) {
        const char *end = memrchr(at, '@', strcspn(at, " \t\n"));
        if (end && (size_t)(end - at) > longest)
            return (size_t)(end - at);
    }
    return longest;
}

static bool is_secret_key(const char *key)
{
    static const char *const words[] = {"passw",      "passphrase",  "pwd",        "secret",      "token",
                                        "credential", "jaas",        "user.info",  "private",     "api.key",
                                        "apikey",     "account.key", "access.key", "keystore.key"};
    for (size_t i = 0; i < ARRAY_SIZE(words); i++)
        if (strcasestr(key, words[i]))
            return true;
    return false;
}

static void add_secret(struct pool *pool, const char *at, size_t size, struct words *secrets)
{
    ARRAY_PUSH(secrets->all, pool_adopt(pool, xstrndup(at, size)));
}

/* A message can quote a password without its user or its quotes. One in a URL's query can have blanks. */
void secrets_of_setting(struct pool *pool, const char *key, const char *value, struct words *secrets)
{
    if (is_secret_key(key))
        ARRAY_PUSH(secrets->all, value);
    for (const char *at = value; *at && at - value < QUOTE_MAX_BYTES; at++) {
        size_t size = secret_size(value, at, &(struct words){0});
        if (size == 0)
            continue;

        if (!follows_secret_key(value, at)) {
            size_t user_size = MIN(strcspn(at, ":/") + 1, size);
            add_secret(pool, at + user_size, size - user_size, secrets);
        } else if (size > 2 && strchr("{\"'", *at)) {
            add_secret(pool, at + 1, size - 2, secrets);
        } else {
            add_secret(pool, at, size, secrets);
            add_secret(pool, at, strcspn(at, "&;"), secrets);
        }
    }
}

void cause_quote(const char *text, const struct words *secrets, char *to, size_t size)
{
    cleanup(buffer_done) struct buffer line = {0};
    buffer_append_text(&line, "");
    for (const char *at = text; *at && *at != '\n' && *at != '\r' && at - text < QUOTE_MAX_BYTES;) {
        size_t hidden = secret_size(text, at, secrets);
        buffer_append(&line, hidden ? "***" : at, hidden ? 3 : 1);
        at += hidden ? hidden : 1;
    }
    if (line.size >= size) {
        line.size = size - sizeof(ELLIPSIS);
        while (line.size > 0 && (line.data[line.size] & 0xC0) == 0x80)
            line.size--;
        buffer_append_text(&line, ELLIPSIS);
    }
    text_copy(to, size, line.data);
}
