#include "format/placeholder.h"

static struct span between(const char *start, const char *end)
{
    return (struct span){start, (size_t)(end - start)};
}

bool placeholder_find(const char *text, struct placeholder *out)
{
    for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}')); text = end) {
        const char *colon = memchr(start, ':', (size_t)(end - start));
        if (!colon)
            continue;

        const char *second = memchr(colon + 1, ':', (size_t)(end - colon - 1));
        *out = (struct placeholder){
            .whole = between(start, end + 1),
            .provider = between(start + 2, colon),
            .path = between(colon + 1, second ? second : colon + 1),
            .key = between((second ? second : colon) + 1, end),
        };
        return true;
    }
    return false;
}
