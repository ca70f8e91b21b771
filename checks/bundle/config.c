/* server.properties and kwarden.conf without their secrets. Comments are left out: old passwords stay in them. */
#include "bundle/words.h"
#include "format/properties.h"

#include <kwarden/http.h>

#include <strings.h>

#define LISTENER_PREFIX "listener.name."

/* What a path, an address, a class and a list of those are made of. */
#define NAME_CHARACTERS ALNUM "._-+/:,[]$*"

/* How Kafka's own keys begin. A plugin may give any meaning to any other. */
static const char families[] =
    " add advertised allow alter authorizer auto background broker client compression config connection"
    " connections controlled controller cordoned create default delegation delete early errors fetch follower"
    " group initial inter internal kafka leader listener listeners log max message metadata metric metrics min"
    " node num offset offsets port principal process producer queued quota remote replica replication request"
    " reserved sasl security server share socket ssl super telemetry transaction transactional unclean unstable"
    " zookeeper ";

/* How those end whose value is a name or a place. Any other has its value shown only if that is a number or a switch.
 */
static const char endings_of_names[] =
    " algorithm assignors auth class classes connect dir dirs implementation level listener listeners location map"
    " mechanism mechanisms name names path policy protocol protocols provider providers rack reporters roles servers"
    " suites type users version voters ";

static bool is_kafkas_key(struct redactor *redactor, const char *key)
{
    const char *dot = text_starts_with(key, LISTENER_PREFIX) ? strchr(key + strlen(LISTENER_PREFIX), '.') : NULL;
    if (strstr(key, ".param.") || !text_has_only(key, ALNUM "._-"))
        return false;
    if (dot)
        return is_harmless(redactor, span_of(dot));
    return list_has(families, (struct span){key, strcspn(key, ".")}) && is_harmless(redactor, span_of(key));
}

static bool is_number_or_switch(const char *value)
{
    const char *digits = value + (*value == '-');
    return (*digits && text_has_only(digits, DIGITS ".E") && strchr(DIGITS, *digits)) ||
           list_has(" true false null ", span_of(value));
}

/* It tells where Kafka's own providers find a value. */
static bool is_reference(const char *value)
{
    static const char *const openings[] = {"${file:", "${env:", "${dir:", "${directory:"};
    return TEXT_STARTS_WITH_ANY(value, openings) && text_equal(value + 2 + strspn(value + 2, ALNUM "._-/:"), "}");
}

/* A backslash too many makes the next line a part of the value, with or without an equals sign. */
static bool is_list_of_names(const char *value, bool has_voters)
{
    cleanup(pool_done) struct pool pool = {0};
    for (const char *c = value; *c; c++) {
        bool follows_comma = *c == ' ' && c > value && c[-1] == ',';
        if (!strchr(NAME_CHARACTERS, *c) && !follows_comma && !(has_voters && *c == '@'))
            return false;
    }
    return text_equal(text_without_secrets(&pool, value), value);
}

const char *shown_url(struct redactor *redactor, const char *url)
{
    const char *origin = strstr(url, "://") ? url_origin(&redactor->pool, url, NULL) : NULL;
    if (!origin || !text_has_only(origin, NAME_CHARACTERS))
        return NULL;
    return text_equal(origin, url) ? origin : pool_printf(&redactor->pool, "%s/" REDACTED, origin);
}

const char *shown_setting(struct redactor *redactor, const char *key, const char *value)
{
    struct span last = last_word(span_of(key));
    if (!*value || is_reference(value))
        return value;
    if (!is_kafkas_key(redactor, key) || name_is_secret(key))
        return NULL;
    if (is_number_or_switch(value))
        return value;
    if (list_has(" url ", last))
        return shown_url(redactor, value);

    bool is_name = list_has(endings_of_names, last) && is_list_of_names(value, list_has(" voters ", last));
    return is_name ? value : NULL;
}

/* Appends KEY=VALUE. `shown` is NULL or what may be shown of the value. */
static void append_setting(struct redactor *redactor, const char *key, const char *sign, const char *value,
                           const char *shown, struct buffer *out)
{
    if (!shown || !text_equal(shown, value))
        learn_hidden(redactor, key, value);
    if (shown)
        redactor_allow(redactor, shown);
    buffer_printf(out, "%s%s%s", key, sign, shown ? shown : REDACTED);
}

/* A line that was meant as part of a value is taken for a key, and may be the secret itself. */
static void append_property(struct redactor *redactor, const char *key, const char *value, bool may_be_stray,
                            struct buffer *out)
{
    bool looks_like_key = *value && strchr(key, '.') && text_has_only(key, LOWER DIGITS "._-") && !may_be_stray;
    cleanup(free_pointer) char *bare = xstrdup(value);
    for (size_t size = strlen(bare); size > 0 && strchr(BLANKS, bare[size - 1]); size--)
        bare[size - 1] = '\0';

    if (looks_like_key || (is_kafkas_key(redactor, key) && (*bare || strchr(key, '.')))) {
        append_setting(redactor, key, "=", bare, shown_setting(redactor, key, bare), out);
    } else {
        learn_hidden(redactor, "", key);
        learn_hidden(redactor, key, bare);
        buffer_append_text(out, REDACTED);
    }
}

void redact_override(struct redactor *redactor, const char *assignment, struct buffer *out)
{
    cleanup(free_pointer) char *key = xstrndup(assignment, strcspn(assignment, "=: \t"));
    const char *value = assignment + strlen(key);
    append_property(redactor, key, value + (*value != '\0'), false, out);
}

/* Also a line in the middle of a JAAS value that was commented out. */
static void learn_from_comment(struct redactor *redactor, const char *comment)
{
    comment += strspn(comment, "#!;" BLANKS);
    cleanup(free_pointer) char *key = xstrndup(comment, strcspn(comment, "=:" BLANKS));
    const char *sign = comment + strlen(key) + strspn(comment + strlen(key), BLANKS);
    if (*sign == '=' || *sign == ':')
        learn_hidden(redactor, key, sign + 1);
    if (strchr(comment, '='))
        learn_hidden(redactor, "", comment);
}

void redact_properties(struct redactor *redactor, struct span text, struct buffer *out)
{
    cleanup(properties_done) struct properties properties = {0};
    cleanup(buffer_done) struct buffer line = {0};
    bool is_whole = properties_parse(text, PROPERTIES_LATIN1, &properties) == 0, may_be_stray = false;
    size_t next = 0;
    for (unsigned number = 1; next_line(&text, &line); number++) {
        const char *words = line.data + strspn(line.data, BLANKS);
        if (next < properties.all.count && properties.all.items[next].line == number) {
            const struct property *property = &properties.all.items[next++];
            may_be_stray &= !is_kafkas_key(redactor, property->key);
            append_property(redactor, property->key, property->value, may_be_stray, out);
            may_be_stray |= property->broken_continuation != 0;

            /* Kafka reads other letters than ASCII as Latin-1, and anything else has them as the file does. */
            if (!text_is_ascii(words) && name_is_secret(property->key))
                learn_from_comment(redactor, words);
        } else if (*words == '#' || *words == '!') {
            learn_from_comment(redactor, words);
        } else if (!is_whole && *words && number >= properties.error_line) {
            learn_from_comment(redactor, words);
            buffer_append_text(out, REDACTED);
        }
        buffer_append_char(out, '\n');
    }
}

/* Without its quotes, and without a comment after it. */
static char *bare_value(struct redactor *redactor, char *value)
{
    value += strspn(value, BLANKS);
    char *end = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (end) {
        learn_from_comment(redactor, end + 1);
        *end = '\0';
        return value + 1;
    }
    for (end = value; *end && !((*end == '#' || *end == ';') && strchr(BLANKS, end[-1]));)
        end++;
    learn_from_comment(redactor, end);
    while (end > value && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return value;
}

static void append_own_setting(struct redactor *redactor, char *line, bool (*is_key)(const char *name),
                               struct buffer *out)
{
    cleanup(free_pointer) char *key = xstrndup(line, strcspn(line, "=:" BLANKS));
    char *sign = line + strlen(key) + strspn(line + strlen(key), BLANKS);
    const char *value = bare_value(redactor, sign + (*sign == '=' || *sign == ':'));
    bool is_policy = list_has(" off allow block ", span_of(value)) && text_has_only(key, LOWER DIGITS "._");
    if ((*sign != '=' && *sign != ':') || !text_has_only(key, ALNUM "._") || !(is_key(key) || is_policy)) {
        learn_hidden(redactor, "", key);
        learn_hidden(redactor, key, value);
        buffer_append_text(out, REDACTED);
    } else if (list_has(" override ", last_word(span_of(key)))) {
        buffer_printf(out, "%s = ", key);
        redact_override(redactor, value, out);
    } else if (list_has(" url ", last_word(span_of(key)))) {
        append_setting(redactor, key, " = ", value, shown_url(redactor, value), out);
    } else {
        /* The key for a token's file may have been given the token. */
        bool is_misplaced = (strcasestr(key, "token") || strcasestr(key, "password")) && *value && *value != '/';
        bool is_plain = text_has_only(value, NAME_CHARACTERS "% ") && !is_misplaced;
        append_setting(redactor, key, " = ", value, is_plain ? value : NULL, out);
    }
}

void redact_settings(struct redactor *redactor, struct span text, bool (*is_key)(const char *name), struct buffer *out)
{
    cleanup(buffer_done) struct buffer line = {0};
    while (next_line(&text, &line)) {
        char *words = line.data + text_mark_size(line.data);
        words += strspn(words, BLANKS);
        struct span section = {words + (*words == '['), strcspn(words + (*words == '['), "]")};
        if (*words == '#' || *words == ';')
            learn_from_comment(redactor, words);
        else if (*words == '[' && strspn(section.data, LOWER) == section.size)
            buffer_printf(out, "[%.*s]", (int)section.size, section.data);
        else if (*words)
            append_own_setting(redactor, words, is_key, out);
        buffer_append_char(out, '\n');
    }
}
