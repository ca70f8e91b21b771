/* libevent's functions. The daemon loads them once report.listen is set, and no other command needs them. */
#pragma once

#include <kwarden/library.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>

#define LIBEVENT_FUNCTIONS(X)                                                                                          \
    X(bufferevent_decref)                                                                                              \
    X(bufferevent_disable)                                                                                             \
    X(bufferevent_get_enabled)                                                                                         \
    X(bufferevent_get_input)                                                                                           \
    X(bufferevent_get_output)                                                                                          \
    X(bufferevent_getcb)                                                                                               \
    X(bufferevent_getfd)                                                                                               \
    X(bufferevent_incref)                                                                                              \
    X(bufferevent_socket_new)                                                                                          \
    X(bufferevent_trigger_event)                                                                                       \
    X(evbuffer_add_cb)                                                                                                 \
    X(evbuffer_add_reference)                                                                                          \
    X(evbuffer_get_length)                                                                                             \
    X(evconnlistener_disable)                                                                                          \
    X(evconnlistener_enable)                                                                                           \
    X(event_base_free)                                                                                                 \
    X(event_base_loop)                                                                                                 \
    X(event_base_new)                                                                                                  \
    X(event_set_log_callback)                                                                                          \
    X(evhttp_accept_socket_with_handle)                                                                                \
    X(evhttp_add_header)                                                                                               \
    X(evhttp_bound_socket_get_listener)                                                                                \
    X(evhttp_connection_get_bufferevent)                                                                               \
    X(evhttp_free)                                                                                                     \
    X(evhttp_new)                                                                                                      \
    X(evhttp_request_get_command)                                                                                      \
    X(evhttp_request_get_connection)                                                                                   \
    X(evhttp_request_get_evhttp_uri)                                                                                   \
    X(evhttp_request_get_output_buffer)                                                                                \
    X(evhttp_request_get_output_headers)                                                                               \
    X(evhttp_send_reply)                                                                                               \
    X(evhttp_set_allowed_methods)                                                                                      \
    X(evhttp_set_bevcb)                                                                                                \
    X(evhttp_set_gencb)                                                                                                \
    X(evhttp_set_max_body_size)                                                                                        \
    X(evhttp_set_max_headers_size)                                                                                     \
    X(evhttp_uri_get_path)

extern struct libevent {
    LIBEVENT_FUNCTIONS(LIBRARY_POINTER)
} libevent;

/* Returns NULL, or what went wrong. */
const char *libevent_load(struct pool *pool);
