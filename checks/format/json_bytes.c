#include <kwarden/buffer.h>
#include <kwarden/json_bytes.h>

#include <ctype.h>
#include <stdlib.h>

const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *json_of_bytes(const char *text)
{
    cleanup(buffer_done) struct buffer out = {0};
    buffer_clear(&out);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '%')
            buffer_printf(&out, "%%%02X", *c);
        else
            buffer_append_char(&out, (char)*c);
    }
    return json_string(out.data);
}

bool json_get_bytes(const json_t *object, const char *key, char *to, size_t size)
{
    const char *text = json_string_value(json_object_get(object, key));
    size_t length = 0;
    for (; text && *text && length + 1 < size; text++) {
        char c = *text;
        if (c == '%') {
            if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]))
                return false;
            c = (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        if (c == '\0')
            return false;
        to[length++] = c;
    }
    to[length] = '\0';
    return text && !*text;
}
