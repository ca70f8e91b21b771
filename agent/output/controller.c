#include "output/controller.h"
#include "host/user.h"

#include <kwarden/http.h>
#include <kwarden/io.h>

#include <fcntl.h>

#define URL_FOR_A_SOCKET "http://localhost/"
#define TOKEN_MAX_BYTES 16384
#define REPLY_MAX_BYTES ((size_t)1 << 20)
#define BLANKS " \t\r\n"

const char *controller_address(struct pool *pool, const struct controller_settings *settings)
{
    return settings->socket ? settings->socket : url_origin(pool, settings->url, "report.controller_url");
}

static const char *read_token(struct pool *pool, const char *path, const char **header)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(AT_FDCWD, path, TOKEN_MAX_BYTES, &text);
    if (r < 0)
        return pool_printf(pool, "the token in %s cannot be read: %s", path, error_text(-r));

    const char *token = text.data + text_mark_size(text.data);
    token += strspn(token, BLANKS);
    size_t size = 0;
    while (token[size] > ' ' && token[size] <= '~')
        size++;
    if (size == 0 || token + size + strspn(token + size, BLANKS) != text.data + text.size)
        return pool_printf(pool, "%s must hold a token of one word in ASCII, and nothing else", path);

    *header = pool_printf(pool, "Authorization: Bearer %.*s", (int)size, token);
    return NULL;
}

const char *controller_post(struct pool *pool, const struct controller_settings *settings, const struct user_fact *user,
                            const char *json)
{
    const char *authorization = NULL;
    const char *problem = settings->token_file ? read_token(pool, settings->token_file, &authorization) : NULL;
    if (problem)
        return problem;

    cleanup(http_reply_done) struct http_reply reply = {0};
    struct http_request request = {.url = settings->url ? settings->url : URL_FOR_A_SOCKET,
                                   .socket = settings->socket,
                                   .ca_file = settings->ca_file,
                                   .header = authorization,
                                   .json = json,
                                   .timeout_ms = settings->timeout_ms,
                                   .max_bytes = REPLY_MAX_BYTES};
    user_assume(user);
    problem = http_perform(pool, &request, &reply);
    return problem || reply.status / 100 == 2 ? problem
                                              : pool_printf(pool, "it answered with HTTP status %ld", reply.status);
}
