/*
 * The broker's log without records and secrets. A message can quote either in any form, so it is judged word by word,
 * and ends where something begins that may be data.
 */
#include "bundle/words.h"

#include <ctype.h>
#include <sys/param.h>

#define DELIMITERS BLANKS ",;()[]{}<>="
#define QUOTES "\"'`"
#define LONGEST_LINE 8192

/* A level stands behind the time, and perhaps a host and a thread. */
#define LEVEL_WITHIN_BYTES 120

/* A list of replicas is shorter, and the bytes of a key or a hash are not. */
#define SHORTEST_BYTE_ARRAY 12

#define INVALID_VALUE "Invalid value "
#define ITS_KEY " for configuration "

/* Java repeats after this the word of a JAAS file that it did not expect, which may be a password. */
#define JAAS_FOUND "found ["

/* After one of these and a sign, there is data. */
static const char names_of_data[] =
    " body config configs credential credentials header headers hmac key keys pass passwd"
    " password payload pin pwd record records row salt secret token value values ";

struct log_reader {
    struct redactor *redactor;
    struct buffer *out;
    bool is_in_data;      /* A line was cut short, and what it quoted may go on. */
    bool is_in_exception; /* In the text of one, which is where records are usually quoted. */
    bool hides_numbers;   /* They are among words that were hidden. */
};

static void append_hidden(struct log_reader *reader)
{
    struct buffer *out = reader->out;
    size_t size = strlen(REDACTED " ");
    if (out->size >= size && text_equal(out->data + out->size - size, REDACTED " "))
        out->size -= size;
    buffer_append_text(out, REDACTED);
    reader->hides_numbers |= reader->is_in_exception;
}

static const char *cut(struct log_reader *reader)
{
    append_hidden(reader);
    reader->is_in_data = true;
    return "";
}

static bool has_letter(struct span text)
{
    for (size_t i = 0; i < text.size; i++)
        if (isalpha((unsigned char)text.data[i]))
            return true;
    return false;
}

/* A voter is known by a key, and so is a kind of request. */
static bool is_name_of_data(struct span name)
{
    return list_has(names_of_data, last_word(name)) && !list_has(" apikey replicakey votedkey voterkey ", name);
}

static bool is_address(struct span text)
{
    size_t dots = 0;
    for (size_t i = 0; i < text.size; i++)
        dots += text.data[i] == '.';
    return dots == 3;
}

static bool is_byte_array(const char *text)
{
    size_t commas = 0;
    for (size_t i = strspn(text, DIGITS "-, "); i-- > 0;)
        commas += text[i] == ',';
    return commas + 1 >= SHORTEST_BYTE_ARRAY;
}

/* The closing quote cannot be trusted, since data can hold one too. */
static const char *append_quoted(struct log_reader *reader, const char *text)
{
    struct span inner = {text + 1, strcspn(text + 1, QUOTES)};
    bool is_name =
        inner.size == 0 || ((has_letter(inner) || is_address(inner)) && is_harmless(reader->redactor, inner));
    if (inner.data[inner.size] != *text || !is_name || list_has(names_of_data, last_word(inner)))
        return cut(reader);

    buffer_append(reader->out, text, inner.size + 2);
    return text + inner.size + 2;
}

static void append_path(struct log_reader *reader, struct span path)
{
    for (size_t at = 0, end; at < path.size; at = end) {
        for (end = at + 1; end < path.size && path.data[end] != '/';)
            end++;
        if (is_harmless(reader->redactor, (struct span){path.data + at, end - at}))
            buffer_append(reader->out, path.data + at, end - at);
        else
            buffer_append_text(reader->out, "/" REDACTED);
    }
}

/* Up to the next delimiter or quote, or up to and with a colon that follows a name of data. */
static struct span next_word(const char *text)
{
    size_t size = 0;
    for (; text[size] && !strchr(DELIMITERS, text[size]); size++) {
        bool is_apostrophe = text[size] == '\'' && size > 0 && islower((unsigned char)text[size + 1]);
        if (strchr(QUOTES, text[size]) && !is_apostrophe)
            break;
        if (text[size] == ':' && size < LEVEL_WITHIN_BYTES &&
            list_has(names_of_data, last_word((struct span){text, size})))
            return (struct span){text, size + 1};
    }
    return (struct span){text, size};
}

static const char *append_word(struct log_reader *reader, const char *text)
{
    struct span word = next_word(text);
    const char *rest = text + word.size, *sign = rest + strspn(rest, BLANKS);
    if (is_harmless(reader->redactor, word) && (!reader->hides_numbers || has_letter(word)))
        buffer_append(reader->out, word.data, word.size);
    else if (*text == '/' && !memchr(text, '@', word.size))
        append_path(reader, word);
    else
        append_hidden(reader);

    struct span last = last_word(word);
    reader->is_in_exception |= list_has(" exception error ", last) && word.size > last.size + 1 && rest[-1] == ':';
    if (!is_name_of_data(word) || is_class_name(word))
        return rest;

    /* "password is wrong" goes on, and "password 1234" does not. */
    struct span next = next_word(sign);
    if (rest[-1] != ':' && !(*sign && strchr("=[{<" QUOTES, *sign)) &&
        (next.size == 0 || has_letter(next) || list_has(" records config configs ", last)))
        return rest;

    buffer_append(reader->out, rest, (size_t)(sign - rest) + (*sign == '='));
    reader->is_in_data = true;
    return *sign ? cut(reader) : "";
}

static void append_message(struct log_reader *reader, const char *text)
{
    while (*text) {
        const char *key = text_starts_with(text, INVALID_VALUE) ? strstr(text, ITS_KEY) : NULL;
        bool opens_document = *text == '{' && (reader->is_in_exception || text[1 + strspn(text + 1, BLANKS)] == '"');
        if (text_starts_with(text, INVALID_VALUE)) {
            buffer_append_text(reader->out, INVALID_VALUE);
            reader->is_in_exception = true;
            text = key ? key : cut(reader);
            append_hidden(reader);
        } else if (text_starts_with(text, JAAS_FOUND)) {
            buffer_append_text(reader->out, JAAS_FOUND);
            text = cut(reader);
        } else if (opens_document || (*text == '[' && is_byte_array(text + 1))) {
            text = cut(reader);
        } else if (strchr(DELIMITERS, *text)) {
            buffer_append_char(reader->out, *text++);
        } else if (strchr(QUOTES, *text)) {
            text = append_quoted(reader, text);
        } else {
            text = append_word(reader, text);
        }
    }
}

/* Where the level ends, or NULL for a line that does not begin an entry. */
static const char *find_level(const char *line, bool *is_verbose)
{
    for (const char *at = line; *at && at < line + LEVEL_WITHIN_BYTES; at++) {
        struct span word = {at, strspn(at, UPPER)};
        bool stands_alone = (at == line || strchr(BLANKS "[", at[-1])) && strchr(BLANKS "]", at[word.size]);
        if (stands_alone && list_has(" trace debug info warn error fatal ", word)) {
            *is_verbose = list_has(" trace debug ", word);
            return at + word.size;
        }
    }
    return NULL;
}

/* The size of "at a.b.C.method(C.java:12)", or 0. */
static size_t frame_size(const char *text)
{
    if (!text_starts_with(text, "at "))
        return 0;

    const char *place = text + strlen("at ") + strspn(text + strlen("at "), ALNUM "._$/<>@-");
    const char *end = place + (*place == '(') + strspn(place + (*place == '('), ALNUM "._$: ");
    cleanup(free_pointer) char *file = xstrndup(place, (size_t)(end - place));
    bool is_source = strstr(file, ".java") || strstr(file, ".scala") || text_starts_with(file, "(Native Method") ||
                     text_starts_with(file, "(Unknown Source");
    return *place == '(' && *end == ')' && is_source ? (size_t)(end + 1 - text) : 0;
}

/* Kafka lists its config as "key = value". It hides only what it has declared a password. */
static bool append_setting(struct log_reader *reader, const char *text)
{
    cleanup(free_pointer) char *key = xstrndup(text, strspn(text, ALNUM "._-"));
    const char *sign = text + strlen(key);
    if (!text_starts_with(sign, " =") || !(strchr(key, '.') || text_equal(key, "listeners")))
        return false;

    const char *value = sign + strspn(sign, " =");
    const char *bare = text_starts_with(value, "class ") ? value + strlen("class ") : value;
    const char *shown =
        list_has(" null [] [hidden] ", span_of(bare)) ? bare : shown_setting(reader->redactor, key, bare);
    buffer_printf(reader->out, "%s = %s", is_harmless(reader->redactor, span_of(key)) ? key : REDACTED,
                  shown ? shown : REDACTED);
    reader->is_in_data = !shown;
    return true;
}

static bool begins_exception(const char *text)
{
    return text_starts_with(text, "Caused by: ") || text_starts_with(text, "Suppressed: ") ||
           text_starts_with(text, "Exception in thread ") || is_class_name((struct span){text, strcspn(text, BLANKS)});
}

/* Kafka's layout ends the first line of an entry with the logger's class, which is kept even if the line is cut. */
static void append_entry(struct log_reader *reader, char *line, const char *level_end, bool is_verbose)
{
    cleanup(free_pointer) char *logger = NULL;
    char *opening = strrchr(level_end, '(');
    if (opening && text_ends_with(opening, ")") && is_class_name((struct span){opening + 1, strlen(opening) - 2})) {
        logger = xstrdup(opening);
        *opening = '\0';
    }

    /* Below INFO, Kafka logs whole requests. */
    if (is_verbose)
        line[level_end - line] = '\0';
    append_message(reader, line);
    if (is_verbose) {
        buffer_append_char(reader->out, ' ');
        cut(reader);
    }
    if (logger)
        buffer_printf(reader->out, "%s%s", reader->is_in_data ? " " : "", logger);
}

static void append_line(struct log_reader *reader, char *line)
{
    size_t indent = strspn(line, BLANKS);
    char *text = line + indent;
    size_t frame = frame_size(text);
    bool is_verbose = false;
    const char *level_end =
        *text == '[' || !reader->is_in_data || isdigit((unsigned char)*text) ? find_level(text, &is_verbose) : NULL;
    buffer_append(reader->out, line, indent);
    reader->hides_numbers = false;
    reader->is_in_exception = !level_end || begins_exception(text);
    if (!*text || append_setting(reader, text))
        return;

    if (frame > 0 || level_end || begins_exception(text))
        reader->is_in_data = false;
    if (reader->is_in_data) {
        append_hidden(reader);
    } else if (level_end && !reader->is_in_exception) {
        append_entry(reader, text, level_end, is_verbose);
    } else {
        buffer_append(reader->out, text, frame);
        append_message(reader, text + frame);
        reader->is_in_data |= reader->hides_numbers && frame == 0;
    }
}

void redact_log(struct redactor *redactor, struct span text, struct buffer *out)
{
    struct log_reader reader = {.redactor = redactor, .out = out};
    cleanup(buffer_done) struct buffer line = {0};
    cleanup(buffer_done) struct buffer blanked = {0};

    /* First, since a secret that is made of several words would otherwise lose only some of them. */
    redactor_blank(redactor, text, &blanked);
    for (text = (struct span){blanked.data, blanked.size}; next_line(&text, &line);) {
        line.data[MIN(line.size, LONGEST_LINE)] = '\0';
        append_line(&reader, line.data);
        if (line.size > LONGEST_LINE)
            cut(&reader);
        buffer_append_char(out, '\n');
    }
}
