/* One entry of listeners or advertised.listeners: NAME://host:port. */
#pragma once

#include <kwarden/text.h>

struct endpoint {
    char name[128]; /* In upper case, as Kafka compares it. */
    char host[256]; /* Without brackets. Empty for every interface. */
    int32_t port;
};

bool endpoint_parse(struct span text, struct endpoint *out);
