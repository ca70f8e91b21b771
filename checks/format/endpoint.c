#include "format/java.h"

#include <kwarden/endpoint.h>

#include <ctype.h>
#include <stdio.h>

static bool is_host(struct span host)
{
    for (size_t i = 0; i < host.size; i++)
        if (!isalnum((unsigned char)host.data[i]) && !(host.data[i] && strchr("-%._:", host.data[i])))
            return false;
    return true;
}

bool endpoint_parse(struct span text, struct endpoint *out)
{
    struct endpoint endpoint = {0};
    const char *end = text.data + text.size;
    const char *slash = memrchr(text.data, '/', text.size);
    if (!slash || slash - text.data < 2 || memcmp(slash - 2, "://", 3) != 0)
        return false;

    const char *colon = memrchr(slash, ':', (size_t)(end - slash));
    if (!colon || !java_parse_int((struct span){colon + 1, (size_t)(end - colon - 1)}, &endpoint.port) ||
        colon[1] == '+')
        return false;

    struct span host = {slash + 1, (size_t)(colon - slash - 1)};
    if (host.size > 0 && host.data[0] == '[')
        host = (struct span){host.data + 1, host.size - 1};
    if (host.size > 0 && host.data[host.size - 1] == ']')
        host.size--;
    if (!is_host(host))
        return false;

    snprintf(endpoint.host, sizeof(endpoint.host), "%.*s", (int)host.size, host.data);
    snprintf(endpoint.name, sizeof(endpoint.name), "%.*s", (int)(slash - 2 - text.data), text.data);
    for (char *c = endpoint.name; *c; c++)
        *c = (char)toupper((unsigned char)*c);
    *out = endpoint;
    return true;
}
