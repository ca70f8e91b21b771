/*
 * libevent speaks HTTP, and this file decides when it may. The daemon's loop watches the sockets, and gives libevent a
 * few turns that do not wait. evhttp 2.1 limits neither its connections nor their total time, and tells nothing of one
 * before its request is whole. So each is given a bufferevent from here, which is how it can be watched and dropped.
 */
#include "export/http_server.h"
#include "base/log.h"
#include "export/libevent.h"
#include "worker/job.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>

#include <stdlib.h>
#include <sys/param.h>

/* docs/http.md states these limits. The total time is that for which Prometheus waits by default. */
#define MAX_CLIENTS 32
#define MAX_HEADER_BYTES 8192
#define MAX_UNPARSED_BYTES 32768
#define IDLE_MS 5000
#define TOTAL_MS 10000

/* What the kernel keeps for a client that does not read would otherwise grow to megabytes. */
#define SOCKET_BUFFER_BYTES 32768

/* To accept, to read and to write. Most requests are thus answered in one step. */
#define TURNS_PER_STEP 3

/*
 * A probe waits behind all that the kernel has queued, so the queue is short, and is gone in a few steps. A client
 * outlasts four steps of any flood.
 */
#define MAX_QUEUED 128
#define ACCEPTS_PER_STEP (MAX_CLIENTS / 4)

/* While there is no descriptor to accept a client with, the listener stays ready. */
#define ACCEPT_PAUSE_MS 250

#define HTTP_METHOD_NOT_ALLOWED 405

/* Wakes the daemon for one socket. It is on the heap because libuv closes a handle only in its next round. */
struct watch {
    uv_poll_t poll;
    bool is_ready;
};

struct client {
    struct bufferevent *stream; /* The reference that is held here keeps the socket open. */
    struct watch *watch;        /* NULL until it has to be waited for. */
    uint64_t accepted_ms, active_ms;
};

struct http_server {
    http_handler handler;
    void *context;
    int fd;
    struct event_base *base;
    struct evhttp *http;
    struct evconnlistener *listener;
    struct watch *watch;
    uint64_t paused_until_ms;
    unsigned accepted;                  /* In this step. */
    struct client clients[MAX_CLIENTS]; /* The oldest first. */
    size_t count;
};

struct http_body *http_body_new(void)
{
    return http_body_share(xcalloc(1, sizeof(struct http_body)));
}

struct http_body *http_body_share(struct http_body *body)
{
    body->references++;
    return body;
}

void http_body_release(struct http_body **body)
{
    if (*body && --(*body)->references == 0) {
        buffer_done(&(*body)->text);
        free(*body);
    }
    *body = NULL;
}

struct http_answer http_answer_line(int status, const char *line)
{
    struct http_answer answer = {status, "text/plain; charset=utf-8", http_body_new()};
    buffer_printf(&answer.body->text, "%s\n", line);
    return answer;
}

/* Returns NULL if libuv cannot watch it. */
static struct watch *watch_new(int fd)
{
    uv_loop_t *loop;
    struct watch *watch = xcalloc(1, sizeof(*watch));
    if (workers_get_loop(&loop) < 0 || uv_poll_init(loop, &watch->poll, fd) < 0) {
        free(watch);
        return NULL;
    }
    watch->poll.data = watch;
    return watch;
}

/* The loop also runs while the daemon waits for a job, and would then spin on a socket that nobody serves. */
static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct watch *watch = poll->data;
    (void)status;
    (void)events;
    uv_poll_stop(poll);
    watch->is_ready = true;
}

static void watch_start(struct watch *watch, int events)
{
    watch->is_ready = false;
    uv_poll_start(&watch->poll, events, on_ready);
}

static void on_watch_closed(uv_handle_t *handle)
{
    free(handle->data);
}

/* Before the socket is closed, because libuv would otherwise act on whatever gets its number next. */
static void watch_close(struct watch *watch)
{
    if (watch)
        uv_close((uv_handle_t *)&watch->poll, on_watch_closed);
}

/* evhttp takes its callbacks back when it is done with a connection. */
static bool is_finished(const struct client *client)
{
    bufferevent_event_cb on_event = NULL;
    libevent.bufferevent_getcb(client->stream, NULL, NULL, &on_event, NULL);
    return !on_event;
}

/* The socket is closed in libevent's next turn. */
static void forget_client(struct http_server *server, size_t index)
{
    struct client *client = &server->clients[index];
    watch_close(client->watch);
    libevent.bufferevent_decref(client->stream);
    memmove(client, client + 1, (--server->count - index) * sizeof(*client));
}

/* With a reset, so that the kernel too forgets what the client has not read. */
static void drop_client(struct http_server *server, size_t index, const char *why)
{
    struct client *client = &server->clients[index];
    if (!is_finished(client)) {
        log_debug("http: dropping a client, because %s", why);
        setsockopt(libevent.bufferevent_getfd(client->stream), SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                   sizeof(struct linger));
        libevent.bufferevent_trigger_event(client->stream, BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
    }
    forget_client(server, index);
}

/* The daemon's loop does not see the bytes that libevent moves in a turn that was for another client. */
static void on_bytes_moved(struct evbuffer *buffer, const struct evbuffer_cb_info *change, void *context)
{
    struct http_server *server = context;
    (void)change;
    for (struct client *client = server->clients; client < server->clients + server->count; client++)
        if (buffer == libevent.bufferevent_get_input(client->stream) ||
            buffer == libevent.bufferevent_get_output(client->stream))
            client->active_ms = clock_now_ms();
}

/*
 * A newcomer takes the place of the oldest, so that those who only sit on connections keep no probe out. libevent would
 * go on accepting for as long as clients keep coming, so it is stopped after a few.
 */
static struct bufferevent *on_accept(struct event_base *base, void *context)
{
    struct http_server *server = context;
    if (++server->accepted == ACCEPTS_PER_STEP)
        libevent.evconnlistener_disable(server->listener);
    if (server->count == MAX_CLIENTS)
        drop_client(server, 0, "a newer one needs its place");

    struct bufferevent *stream = libevent.bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!stream || !libevent.evbuffer_add_cb(libevent.bufferevent_get_input(stream), on_bytes_moved, server) ||
        !libevent.evbuffer_add_cb(libevent.bufferevent_get_output(stream), on_bytes_moved, server))
        out_of_memory();
    libevent.bufferevent_incref(stream);
    uint64_t now_ms = clock_now_ms();
    server->clients[server->count++] = (struct client){stream, .accepted_ms = now_ms, .active_ms = now_ms};
    return stream;
}

static void on_body_sent(const void *data, size_t size, void *context)
{
    struct http_body *body = context;
    (void)data;
    (void)size;
    http_body_release(&body);
}

static void on_request(struct evhttp_request *request, void *context)
{
    const struct http_server *server = context;
    struct evkeyvalq *headers = libevent.evhttp_request_get_output_headers(request);
    enum evhttp_cmd_type method = libevent.evhttp_request_get_command(request);
    const char *path = libevent.evhttp_uri_get_path(libevent.evhttp_request_get_evhttp_uri(request));
    struct http_answer answer;
    if (method == EVHTTP_REQ_GET || method == EVHTTP_REQ_HEAD) {
        answer = server->handler(server->context, path ? path : "");
    } else {
        answer = http_answer_line(HTTP_METHOD_NOT_ALLOWED, "kwarden is read-only: it takes GET and HEAD.");
        libevent.evhttp_add_header(headers, "Allow", "GET, HEAD");
    }

    const struct buffer *text = &answer.body->text;
    cleanup(free_pointer) char *length = xasprintf("%zu", text->size);
    libevent.evhttp_add_header(headers, "Content-Type", answer.content_type);
    libevent.evhttp_add_header(headers, "Content-Length", length);
    libevent.evhttp_add_header(headers, "X-Content-Type-Options", "nosniff");
    libevent.evhttp_add_header(headers, "Cache-Control", "no-store");
    libevent.evhttp_add_header(headers, "Connection", "close");
    if (method == EVHTTP_REQ_HEAD)
        http_body_release(&answer.body);
    else if (libevent.evbuffer_add_reference(libevent.evhttp_request_get_output_buffer(request), text->data, text->size,
                                             on_body_sent, answer.body) < 0)
        out_of_memory();

    /* evhttp would read on while it writes, and take a client that has only closed its own half for gone. */
    struct bufferevent *stream =
        libevent.evhttp_connection_get_bufferevent(libevent.evhttp_request_get_connection(request));
    libevent.evhttp_send_reply(request, answer.status, NULL, NULL);
    libevent.bufferevent_disable(stream, EV_READ);
}

static uint64_t deadline_of(const struct client *client)
{
    return MIN(client->accepted_ms + TOTAL_MS, client->active_ms + IDLE_MS);
}

/* Returns why it is to be dropped, or NULL once it is being waited for. */
static const char *wait_for_client(struct client *client)
{
    struct bufferevent *stream = client->stream;
    if (clock_now_ms() >= deadline_of(client))
        return "its time is up";

    /* evhttp's own limits do not cover the line that begins a chunk. */
    if (libevent.evbuffer_get_length(libevent.bufferevent_get_input(stream)) > MAX_UNPARSED_BYTES)
        return "it has sent too much";
    if (!client->watch)
        client->watch = watch_new(libevent.bufferevent_getfd(stream));
    if (!client->watch)
        return "it cannot be watched";

    bool reads = libevent.bufferevent_get_enabled(stream) & EV_READ;
    bool writes = libevent.evbuffer_get_length(libevent.bufferevent_get_output(stream)) > 0;
    watch_start(client->watch, (reads ? UV_READABLE : 0) | (writes ? UV_WRITABLE : 0));
    return NULL;
}

/* Returns whether any has gone. */
static bool sort_out_clients(struct http_server *server)
{
    size_t before = server->count;
    for (size_t i = server->count; i-- > 0;) {
        const char *fault = NULL;
        if (is_finished(&server->clients[i]))
            forget_client(server, i);
        else if ((fault = wait_for_client(&server->clients[i])))
            drop_client(server, i, fault);
    }
    return server->count < before;
}

static void take_turn(struct http_server *server)
{
    libevent.event_base_loop(server->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static void serve(struct http_server *server)
{
    bool is_called = server->watch->is_ready;
    server->watch->is_ready = false;
    server->accepted = 0;
    if (is_called)
        libevent.evconnlistener_enable(server->listener);
    for (int turn = 0; turn < TURNS_PER_STEP; turn++)
        take_turn(server);
    libevent.evconnlistener_disable(server->listener);
    if (is_called && server->accepted == 0)
        server->paused_until_ms = clock_now_ms() + ACCEPT_PAUSE_MS;

    /* The turn that closes their sockets also serves the others, who must then be looked at again. */
    while (sort_out_clients(server))
        take_turn(server);
}

uint64_t http_server_step(struct http_server *server)
{
    bool is_due = server->watch->is_ready;
    for (const struct client *client = server->clients; client < server->clients + server->count; client++)
        is_due |= client->watch->is_ready || clock_now_ms() >= deadline_of(client);
    if (is_due)
        serve(server);

    uint64_t next_ms = NEVER;
    if (clock_now_ms() < server->paused_until_ms)
        next_ms = server->paused_until_ms;
    else if (!uv_is_active((uv_handle_t *)&server->watch->poll))
        watch_start(server->watch, UV_READABLE);
    for (size_t i = 0; i < server->count; i++)
        next_ms = MIN(next_ms, deadline_of(&server->clients[i]));
    return next_ms;
}

static int set_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof(value));
}

/* Returns the socket, or a negative errno. [::] takes IPv4 too, whatever the host's default is. */
static int listen_on(const struct listen_address *address)
{
    bool is_ipv6 = address->socket.any.sa_family == AF_INET6;
    int fd = socket(address->socket.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1) < 0 ||
        set_option(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_BYTES) < 0 ||
        (is_ipv6 && set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0) < 0) ||
        bind(fd, &address->socket.any, is_ipv6 ? sizeof(address->socket.v6) : sizeof(address->socket.v4)) < 0 ||
        listen(fd, MAX_QUEUED) < 0) {
        int r = -errno;
        close_fd(&fd);
        return r;
    }
    return fd;
}

/* libevent would write to stderr, which may be a pipe that is full. */
static void log_for_libevent(int severity, const char *message)
{
    (void)severity;
    log_debug("http: %s", message);
}

/* The server owns the socket if this succeeds. */
static bool set_up(struct http_server *server, int fd)
{
    libevent.event_set_log_callback(log_for_libevent);
    server->base = libevent.event_base_new();
    server->http = server->base ? libevent.evhttp_new(server->base) : NULL;
    server->watch = server->http ? watch_new(fd) : NULL;
    struct evhttp_bound_socket *bound =
        server->watch ? libevent.evhttp_accept_socket_with_handle(server->http, fd) : NULL;
    if (!bound)
        return false;

    server->listener = libevent.evhttp_bound_socket_get_listener(bound);
    libevent.evconnlistener_disable(server->listener);
    libevent.evhttp_set_max_headers_size(server->http, MAX_HEADER_BYTES);
    libevent.evhttp_set_max_body_size(server->http, 0);
    libevent.evhttp_set_bevcb(server->http, on_accept, server);
    libevent.evhttp_set_gencb(server->http, on_request, server);

    /* on_request() has the better refusal, but evhttp takes any answer to CONNECT for the start of a tunnel. */
    libevent.evhttp_set_allowed_methods(server->http, UINT16_MAX & ~EVHTTP_REQ_CONNECT);
    return true;
}

const char *http_server_open(struct pool *pool, const struct listen_address *address, http_handler handler,
                             void *context, struct http_server **out)
{
    const char *problem = libevent_load(pool);
    if (problem)
        return problem;

    int fd = listen_on(address);
    if (fd < 0)
        return strerror(-fd);

    struct http_server *server = xcalloc(1, sizeof(*server));
    *server = (struct http_server){.handler = handler, .context = context, .fd = fd};
    if (!set_up(server, fd)) {
        problem = pool_printf(pool, "libevent cannot be set up: %s", strerror(errno));
        http_server_close(&server);
        close_fd(&fd);
    }
    *out = server;
    return problem;
}

void http_server_close(struct http_server **server)
{
    struct http_server *closing = *server;
    if (!closing)
        return;

    while (closing->count > 0)
        drop_client(closing, closing->count - 1, "the server is closing");
    watch_close(closing->watch);

    /* A worker that has just been forked still has a copy, which would go on listening. */
    shutdown(closing->fd, SHUT_RDWR);
    if (closing->http)
        libevent.evhttp_free(closing->http);
    if (closing->base)
        libevent.event_base_free(closing->base);
    free(closing);
    *server = NULL;
}
