/* The ${provider:path:key} references that Kafka's config providers fill in. */
#pragma once

#include <kwarden/text.h>

struct placeholder {
    struct span whole, provider, path, key;
};

/* Finds the first reference in `text`. `path` is empty in the form ${provider:key}. */
bool placeholder_find(const char *text, struct placeholder *out);
