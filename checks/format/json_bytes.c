#include <kwarden/buffer.h>
#include <kwarden/json_bytes.h>

#include <ctype.h>
#include <stdlib.h>

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *json_of_span(struct span bytes)
{
    cleanup(buffer_done) struct buffer out = {0};
    buffer_clear(&out);
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char c = (unsigned char)bytes.data[i];
        if (c < ' ' || c > '~' || c == '%')
            buffer_printf(&out, "%%%02X", c);
        else
            buffer_append_char(&out, (char)c);
    }
    return json_string(out.data);
}

json_t *json_of_bytes(const char *text)
{
    return json_of_span(span_of(text));
}

bool json_get_span(const json_t *object, const char *key, struct buffer *out)
{
    const char *text = json_string_value(json_object_get(object, key));
    buffer_clear(out);
    for (; text && *text; text++) {
        char c = *text;
        if (c == '%') {
            if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
                return false;
            c = (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        buffer_append_char(out, c);
    }
    return text != NULL;
}

bool json_get_bytes(const json_t *object, const char *key, char *to, size_t size)
{
    cleanup(buffer_done) struct buffer bytes = {0};
    bool is_whole = json_get_span(object, key, &bytes);
    text_copy(to, size, bytes.data);
    return is_whole && strlen(to) == bytes.size;
}
