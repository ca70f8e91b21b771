/*
 * A read-only HTTP server in the daemon's own loop. It never waits for a client, and bounds what one can cost. Each
 * connection gets one answer.
 */
#pragma once

#include "config/settings.h"

#include <kwarden/buffer.h>

/* The text of an answer. Clients that are sent the same one share it. */
struct http_body {
    struct buffer text;
    unsigned references;
};

struct http_body *http_body_new(void);
struct http_body *http_body_share(struct http_body *body);
void http_body_release(struct http_body **body);

struct http_answer {
    int status;
    const char *content_type;
    struct http_body *body; /* The server releases it. */
};

/* A line of plain text. */
struct http_answer http_answer_line(int status, const char *line);

/* Answers a GET. The path is without its query. */
typedef struct http_answer (*http_handler)(void *context, const char *path);

struct http_server;

/* Returns NULL, or what went wrong. */
const char *http_server_open(struct pool *pool, const struct listen_address *address, http_handler handler,
                             void *context, struct http_server **out);

/* Serves the clients that are ready, and drops those whose time is up. Returns when it is next needed, or NEVER. */
uint64_t http_server_step(struct http_server *server);

/* Drops every client, and frees the port. */
void http_server_close(struct http_server **server);
