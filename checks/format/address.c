#include "format/address.h"
#include "format/java.h"

bool address_parse(struct span text, int32_t default_port, struct link_fact *out)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._:%";
    cleanup(free_pointer) char *copy = xstrndup(text.data, text.size);
    char *host = copy, *at = strchr(host, '@'), *scheme = strstr(host, "://");
    int32_t id = NOT_TOLD, port = default_port;
    if (at && !java_parse_int((struct span){copy, (size_t)(at - copy)}, &id))
        return false;

    host = scheme ? scheme + 3 : at ? at + 1 : host;
    char *colon = strrchr(host, ':');
    if (colon && !strchr(colon, ']')) {
        if (!java_parse_int(span_of(colon + 1), &port))
            return false;
        *colon = '\0';
    }
    if (host[0] == '[' && text_ends_with(host, "]")) {
        host++;
        host[strlen(host) - 1] = '\0';
    }
    if (!*host || host[strspn(host, allowed)] || strlen(host) >= sizeof(out->host) || port < 1 || port > UINT16_MAX)
        return false;

    TEXT_COPY(out->host, host);
    out->port = port;
    out->node_id = id;
    return true;
}
