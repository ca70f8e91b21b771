/* Text in JSON. */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

#include <jansson.h>

/* An empty text for anything but a string. */
const char *text_in(const json_t *object, const char *key);

/* A path is any bytes and JSON is not, so in state files all but printable ASCII is written as %XX. */
json_t *json_of_bytes(const char *text);

/* Returns false if the key is missing, is no such string, or does not fit. */
bool json_get_bytes(const json_t *object, const char *key, char *to, size_t size);

/* The same for bytes among which there may be a NUL. */
json_t *json_of_span(struct span bytes);
bool json_get_span(const json_t *object, const char *key, struct buffer *out);
