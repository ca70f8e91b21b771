/* One HTTP request, in a worker. No proxy and no redirect: credentials go to the address that was named, and no other.
 */
#pragma once

#include <kwarden/buffer.h>
#include <kwarden/text.h>

struct http_request {
    const char *url;
    const char *socket, *ca_file, *user, *password, *header; /* Each may be NULL. */
    const char *json;                                        /* To POST, or NULL to GET. */
    uint64_t timeout_ms;
    size_t max_bytes;
};

struct http_reply {
    long status;
    struct buffer body;
};

/* Returns NULL if any whole answer came, or else what went wrong, in words that do not quote the URL. */
const char *http_perform(struct pool *pool, const struct http_request *request, struct http_reply *out);
void http_reply_done(struct http_reply *reply);

/* The scheme, host and port of a URL that has "//", or `otherwise` if those cannot be told from a password. */
const char *url_origin(struct pool *pool, const char *url, const char *otherwise);

/* One segment of a path, or one value of a query. */
const char *url_encode(struct pool *pool, const char *text);
