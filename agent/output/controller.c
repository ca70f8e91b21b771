#include "output/controller.h"
#include "host/user.h"

#include <config.h>

#include <kwarden/io.h>
#include <kwarden/libcurl.h>

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>

#define URL_FOR_A_SOCKET "http://localhost/"
#define TOKEN_MAX_BYTES 16384
#define REPLY_MAX_BYTES ((size_t)1 << 20)
#define BLANKS " \t\r\n"

const char *controller_address(struct pool *pool, const struct controller_settings *settings)
{
    if (settings->socket)
        return settings->socket;

    /* A path or a query can hold a token, and a password any character. A late @ may belong to either. */
    const char *url = settings->url, *authority = strstr(url, "//") + 2, *at = strrchr(authority, '@');
    if (at && at > authority + strcspn(authority, "/?#"))
        return "report.controller_url";

    const char *host = at ? at + 1 : authority;
    return pool_printf(pool, "%.*s%.*s", (int)(authority - url), url, (int)strcspn(host, "/?#"), host);
}

static const char *read_token(struct pool *pool, const char *path, const char **header)
{
    cleanup(buffer_done) struct buffer text = {0};
    int r = read_bounded(AT_FDCWD, path, TOKEN_MAX_BYTES, &text);
    if (r < 0)
        return pool_printf(pool, "the token in %s cannot be read: %s", path, error_text(-r));

    const char *token = text.data + (text_starts_with(text.data, "\xef\xbb\xbf") ? 3 : 0);
    token += strspn(token, BLANKS);
    size_t size = 0;
    while (token[size] > ' ' && token[size] <= '~')
        size++;
    if (size == 0 || token + size + strspn(token + size, BLANKS) != text.data + text.size)
        return pool_printf(pool, "%s must hold a token of one word in ASCII, and nothing else", path);

    *header = pool_printf(pool, "Authorization: Bearer %.*s", (int)size, token);
    return NULL;
}

static size_t discard(const char *data, size_t size, size_t count, void *total)
{
    (void)data;
    *(size_t *)total += size * count;
    return *(size_t *)total <= REPLY_MAX_BYTES ? size * count : 0;
}

/* No proxy and no redirect: the token goes to the address that was named, and to no other. */
static void aim(CURL *curl, const struct controller_settings *settings)
{
    libcurl.curl_easy_setopt(curl, CURLOPT_URL, settings->url ? settings->url : URL_FOR_A_SOCKET);
    libcurl.curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, settings->socket);
    libcurl.curl_easy_setopt(curl, CURLOPT_PROXY, "");
    libcurl.curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    libcurl.curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)MIN(settings->timeout_ms, INT32_MAX));
    libcurl.curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    if (settings->ca_file) {
        libcurl.curl_easy_setopt(curl, CURLOPT_CAINFO, settings->ca_file);
        libcurl.curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
}

static const char *perform(struct pool *pool, CURL *curl, const char *json)
{
    size_t reply_bytes = 0;
    long status = 0, error = 0;
    libcurl.curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json);
    libcurl.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, discard);
    libcurl.curl_easy_setopt(curl, CURLOPT_WRITEDATA, &reply_bytes);
    CURLcode code = libcurl.curl_easy_perform(curl);
    libcurl.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    libcurl.curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &error);

    /* libcurl's longer messages can quote the URL. */
    if (code == CURLE_OK)
        return status / 100 == 2 ? NULL : pool_printf(pool, "it answered with HTTP status %ld", status);
    if (code == CURLE_WRITE_ERROR)
        return "its answer is far too long";
    if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        return "its answer is not HTTP";
    if (code == CURLE_COULDNT_CONNECT && error)
        return pool_printf(pool, "connecting failed: %s", strerror((int)error));
    return libcurl.curl_easy_strerror(code);
}

const char *controller_post(struct pool *pool, const struct controller_settings *settings, const struct user_fact *user,
                            const char *json)
{
    const char *authorization = NULL;
    const char *problem = settings->token_file ? read_token(pool, settings->token_file, &authorization) : NULL;
    if (!problem)
        problem = libcurl_load(pool);
    if (problem)
        return problem;

    user_assume(user);
    signal(SIGPIPE, SIG_IGN);
    CURL *curl = libcurl.curl_easy_init();
    if (!curl)
        return "libcurl could not be set up";

    struct curl_slist *headers =
        libcurl.curl_slist_append(libcurl.curl_slist_append(NULL, "Content-Type: application/json"), "Expect:");
    if (authorization)
        headers = libcurl.curl_slist_append(headers, authorization);
    libcurl.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    aim(curl, settings);
    problem = perform(pool, curl, json);
    libcurl.curl_easy_cleanup(curl);
    libcurl.curl_slist_free_all(headers);
    return problem;
}
