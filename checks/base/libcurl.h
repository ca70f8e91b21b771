/* libcurl's functions, for a worker. */
#pragma once

#include <kwarden/library.h>

#include <curl/curl.h>

/* curl.h hides these two behind macros. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

#define LIBCURL_FUNCTIONS(X)                                                                                           \
    X(curl_easy_cleanup)                                                                                               \
    X(curl_easy_getinfo)                                                                                               \
    X(curl_easy_init)                                                                                                  \
    X(curl_easy_perform)                                                                                               \
    X(curl_easy_setopt)                                                                                                \
    X(curl_easy_strerror)                                                                                              \
    X(curl_slist_append)                                                                                               \
    X(curl_slist_free_all)

extern struct libcurl {
    LIBCURL_FUNCTIONS(LIBRARY_POINTER)
} libcurl;

/* Returns NULL, or what went wrong. */
const char *libcurl_load(struct pool *pool);
