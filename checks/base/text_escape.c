/* What keeps outside text harmless: UTF-8, escapes, and hiding secrets. */
#include <kwarden/buffer.h>
#include <kwarden/text.h>

#include <sys/param.h>

size_t utf8_decode(struct span text, uint32_t *code_point)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size == 0)
        return 0;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }

    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > text.size)
        return 0;

    uint32_t value = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;

    *code_point = value;
    return length;
}

bool utf8_is_valid(struct span text)
{
    while (text.size > 0) {
        uint32_t code_point;
        size_t length = utf8_decode(text, &code_point);
        if (length == 0)
            return false;
        text = (struct span){text.data + length, text.size - length};
    }
    return true;
}

/* The length of the character at the start of `text` if a terminal shows it as itself, else 0. */
static size_t printable_length(const char *text)
{
    uint32_t c;
    size_t length = utf8_decode((struct span){text, strnlen(text, 4)}, &c);
    if (length == 0)
        return 0;

    bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
    bool invisible = (c >= 0x200b && c <= 0x200f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069) ||
                     c == 0x061c || c == 0xfeff;
    return control || invisible ? 0 : length;
}

/* Returns whether anything had to be written as \xNN. */
static bool append_escaped(struct buffer *out, const char *text, const char *also_escape)
{
    bool escaped = false;
    while (*text) {
        size_t length = strchr(also_escape, *text) ? 0 : printable_length(text);
        if (length > 0) {
            buffer_append(out, text, length);
            text += length;
        } else {
            buffer_printf(out, "\\x%02x", (unsigned char)*text++);
            escaped = true;
        }
    }
    return escaped;
}

const char *text_printable(struct pool *pool, const char *text)
{
    struct buffer out = {0};
    append_escaped(&out, text, "");
    return pool_adopt(pool, buffer_take(&out));
}

const char *text_shell_word(struct pool *pool, const char *text)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,/:@%";
    if (*text && text[strspn(text, plain)] == '\0')
        return pool_printf(pool, "%s", text);

    cleanup(buffer_done) struct buffer out = {0};
    buffer_clear(&out);
    bool escaped = append_escaped(&out, text, "'\\");
    return pool_printf(pool, "%s'%s'", escaped ? "$" : "", out.data);
}

/* The length of the text up to the first equals sign that follows a dotted word, as one of Kafka's keys is. */
static size_t through_first_key(const char *text)
{
    bool dotted = false;
    for (const char *c = text; *c; c++) {
        if (dotted && (*c == '=' || text_starts_with(c, ": ")))
            return (size_t)(c + 1 - text);
        dotted = *c == '.' || (dotted && !strchr("/,=", *c));
    }
    return strlen(text);
}

static bool is_port(const char *text)
{
    size_t digits = strspn(text + 1, "0123456789");
    return text[0] == ':' && digits >= 1 && digits <= 5 && strchr(",/", text[1 + digits]);
}

const char *text_without_secrets(struct pool *pool, const char *text)
{
    static const char *const words[] = {"password",  "secret", "jaas.config", "key",
                                        "user.info", "token",  "credentials"};
    size_t keep = through_first_key(text);
    for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
        for (const char *at = text; (at = strcasestr(at, words[i])); at++) {
            const char *after = at + strlen(words[i]);
            const char *next = after + strspn(after, " \t");

            /* After a key of Kafka's, Java also takes a colon or a blank for the equals sign. */
            bool ends_key = at > text && at[-1] == '.' && *after && strchr(": \t", *after) && !is_port(after);
            if (*next == '=' || text_starts_with(next, ": "))
                keep = MIN(keep, (size_t)(next + 1 - text));
            else if (ends_key)
                keep = MIN(keep, (size_t)(after + 1 - text));
        }
    }
    return pool_printf(pool, "%.*s%s", (int)keep, text, text[keep] ? "[hidden]" : "");
}
