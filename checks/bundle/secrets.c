/* The values that were hidden in one place, and their blanking in all others. */
#include "bundle/words.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

/* Anything shorter occurs by chance, and would give itself away by where it was blanked. */
#define SHORTEST_SECRET 4
#define SHORTEST_DOUBTFUL 8
#define SHORTEST_LINE_OF_A_KEY 16

static void add_exact(struct redactor *redactor, struct span text, bool is_sure)
{
    if (text.size >= (is_sure ? SHORTEST_SECRET : SHORTEST_DOUBTFUL))
        ARRAY_PUSH(redactor->secrets,
                   (struct secret){pool_adopt(&redactor->pool, xstrndup(text.data, text.size)), text.size, is_sure});
}

/* A report or a listing has it with its odd bytes escaped. */
static void add(struct redactor *redactor, struct span text, bool is_sure)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *printable = text_printable(&pool, pool_adopt(&pool, xstrndup(text.data, text.size)));
    add_exact(redactor, text, is_sure);
    if (!span_is(text, printable))
        add_exact(redactor, span_of(printable), is_sure);
}

static struct span trimmed(const char *text)
{
    struct span span = span_of(text + strspn(text, BLANKS "\r\n"));
    while (span.size > 0 && strchr(BLANKS "\r\n", span.data[span.size - 1]))
        span.size--;
    return span;
}

static struct span value_after(const char *equals)
{
    const char *value = equals + 1 + strspn(equals + 1, BLANKS);
    if (*value != '"' && *value != '\'')
        return (struct span){value, strcspn(value, BLANKS ";&\"'")};

    const char *end = value + 1;
    while (*end && *end != *value)
        end += *end == '\\' && end[1] ? 2 : 1;
    return (struct span){value + 1, (size_t)(end - value - 1)};
}

/* The options of a login module, or the query of a URL. */
static void learn_assignments(struct redactor *redactor, const char *text)
{
    for (const char *equals; (equals = strchr(text, '='));) {
        const char *end = equals;
        while (end > text && strchr(BLANKS, end[-1]))
            end--;
        const char *name = end;
        while (name > text && strchr(ALNUM "._-", name[-1]))
            name--;

        cleanup(free_pointer) char *key = xstrndup(name, (size_t)(end - name));
        struct span value = value_after(equals);
        add(redactor, value, name_is_secret(key));
        text = value.data + value.size;
    }
}

/* The user:password of a URL, or of a value that is only that. */
static void learn_login(struct redactor *redactor, const char *name, const char *value)
{
    const char *scheme = strstr(value, "//"), *user = scheme ? scheme + 2 : value;
    const char *colon = strchr(user, ':'), *at = strrchr(user, '@');
    if (colon && at && colon < at)
        add(redactor, (struct span){colon + 1, (size_t)(at - colon - 1)}, true);
    else if (colon && !scheme && name_is_secret(name))
        add(redactor, trimmed(colon + 1), true);
}

void learn_hidden(struct redactor *redactor, const char *name, const char *value)
{
    bool is_sure = name_is_secret(name);
    add(redactor, trimmed(value), is_sure);
    learn_assignments(redactor, value);
    learn_login(redactor, name, value);

    /* A key in PEM is wrapped in many ways. */
    for (const char *at = value; is_sure && *(at += strcspn(at, ALNUM "+/"));) {
        struct span piece = {at, strspn(at, ALNUM "+/")};
        if (piece.size >= SHORTEST_LINE_OF_A_KEY && !word_is_plain(piece))
            add(redactor, piece, true);
        at += piece.size;
    }
}

void redactor_add_secret(struct redactor *redactor, const char *secret)
{
    learn_hidden(redactor, "secret", secret);
}

/* With "kafka" or "0000" for a password, blanking would ruin the bundle, and tell the password by the gaps. */
static bool is_worth_blanking(struct redactor *redactor, const struct secret *secret)
{
    struct span text = {secret->text, secret->size};
    if (text_has_only(secret->text, "0"))
        return false;
    if (secret->is_sure)
        return !(text_has_only(secret->text, LOWER) && word_is_plain(text));
    return !(secret->text[0] == '/' && text_has_only(secret->text, LOWER DIGITS "/._-:")) &&
           !is_harmless(redactor, text);
}

static int compare_secrets(const void *a, const void *b)
{
    return strcmp(((const struct secret *)a)->text, ((const struct secret *)b)->text);
}

void redactor_seal(struct redactor *redactor)
{
    size_t kept = 0;
    for (size_t i = 0; i < redactor->secrets.count; i++)
        if (is_worth_blanking(redactor, &redactor->secrets.items[i]))
            redactor->secrets.items[kept++] = redactor->secrets.items[i];
    redactor->secrets.count = kept;
    array_sort(redactor->secrets.items, kept, sizeof(struct secret), compare_secrets);
}

/* Of the longest secret that the text begins with, or 0. */
static size_t secret_size_at(const struct redactor *redactor, const char *text, size_t size)
{
    const struct secret *all = redactor->secrets.items;
    size_t low = 0, high = redactor->secrets.count, longest = 0;
    if (size < SHORTEST_SECRET)
        return 0;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (memcmp(all[middle].text, text, SHORTEST_SECRET) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < redactor->secrets.count && memcmp(all[low].text, text, SHORTEST_SECRET) == 0; low++)
        if (all[low].size <= size && memcmp(all[low].text, text, all[low].size) == 0)
            longest = MAX(longest, all[low].size);
    return longest;
}

void redactor_blank(const struct redactor *redactor, struct span text, struct buffer *out)
{
    /* Secrets may overlap, so the search goes on within one. */
    size_t hidden_until = 0;
    buffer_append_text(out, "");
    for (size_t at = 0; at < text.size; at++) {
        size_t size = secret_size_at(redactor, text.data + at, text.size - at);
        if (size > 0 && at >= hidden_until)
            buffer_append_text(out, REDACTED);
        if (size > 0)
            hidden_until = MAX(hidden_until, at + size);
        if (at >= hidden_until)
            buffer_append_char(out, text.data[at]);
    }
}

void redactor_done(struct redactor *redactor)
{
    free(redactor->secrets.items);
    tdestroy(redactor->names, free);
    pool_done(&redactor->pool);
}
