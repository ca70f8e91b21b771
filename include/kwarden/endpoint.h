/* One entry of listeners or advertised.listeners: NAME://host:port. */
#pragma once

#include <kwarden/text.h>

enum endpoint_security {
    ENDPOINT_PLAIN,
    ENDPOINT_WANTS_LOGIN, /* Without TLS. */
    ENDPOINT_MAY_SPEAK_TLS,
    ENDPOINT_SECURITY_COUNT,
};

struct endpoint {
    char name[128]; /* In upper case, as Kafka compares it. */
    char host[256]; /* Without brackets. Empty for every interface. */
    int32_t port;

    /* Set by node_config_resolve(), for `listeners`. */
    enum endpoint_security security;
    bool is_for_controllers;
};

bool endpoint_parse(struct span text, struct endpoint *out);
