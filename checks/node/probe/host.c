/* Host-wide limits, and whether the listeners' addresses are this host's, and their ports free. */
#include "base/sockets.h"

#include <kwarden/io.h>
#include <kwarden/probe.h>

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

/* No service binds this address by itself, so it is taken only where a port is taken on every address. */
#define UNUSED_LOOPBACK "127.255.255.253"

#define BLANKS " \t\r\n"

bool probe_listener_on(int32_t port, uint32_t *uid)
{
    struct listening_socket listener = {0};
    bool is_found = sockets_listening_on(0, port, &listener, 1) > 0;
    *uid = listener.uid;
    return is_found;
}

/* Binds as Kafka does, but never listens: two such sockets can share a port, so a starting broker is not hindered. */
static int try_bind(const char *host, int32_t port)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};

    if (inet_pton(AF_INET, host, &address.v4.sin_addr) == 1) {
        address.v4.sin_family = AF_INET;
        address.v4.sin_port = htons((uint16_t)port);
    } else if (inet_pton(AF_INET6, host, &address.v6.sin6_addr) == 1) {
        address.v6.sin6_family = AF_INET6;
        address.v6.sin6_port = htons((uint16_t)port);
    } else {
        return -EINVAL;
    }

    cleanup(close_fd) int fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0)
        return -errno;
    return bind(fd, &address.any, sizeof(address)) < 0 ? -errno : 0;
}

/* Whether /etc/hosts has the name, and only with addresses that this host lacks. Any other lookup uses the network. */
static bool names_other_host(const char *name)
{
    cleanup(close_file) FILE *file = fopen("/etc/hosts", "re");
    cleanup(free_pointer) char *line = NULL;
    size_t capacity = 0, count = 0;
    while (file && getline(&line, &capacity, file) > 0) {
        char *rest = NULL;
        line[strcspn(line, "#")] = '\0';
        const char *address = strtok_r(line, BLANKS, &rest);
        for (const char *alias; address && (alias = strtok_r(NULL, BLANKS, &rest));) {
            if (strcasecmp(alias, name) == 0 && try_bind(address, 0) != -EADDRNOTAVAIL)
                return false;
            count += strcasecmp(alias, name) == 0;
        }
    }
    return count > 0;
}

static void probe_port(const struct endpoint *listener, uint32_t index, struct fact_sink *sink)
{
    struct port_fact fact = {.listener = index, .certain = true};
    const char *host = !*listener->host                          ? "0.0.0.0"
                       : text_equal(listener->host, "localhost") ? "127.0.0.1"
                                                                 : listener->host;
    int r = try_bind(host, listener->port);
    if ((r == -EADDRNOTAVAIL && !text_equal(listener->host, "localhost")) || (r == -EINVAL && names_other_host(host))) {
        fact.lacks_address = true;
        FACT_SEND(sink, FACT_PORT, &fact);
    } else if (r == -EINVAL) {
        /* Resolving the name could use the network. */
        r = try_bind("0.0.0.0", listener->port);
        fact.certain = try_bind(UNUSED_LOOPBACK, listener->port) == -EADDRINUSE;
    }

    /* A port that an outgoing connection happens to use may be free again by the time Kafka binds it. */
    if (r == -EADDRINUSE && probe_listener_on(listener->port, &fact.holder_uid))
        FACT_SEND(sink, FACT_PORT, &fact);
}

void probe_host(const struct endpoints *listeners, struct fact_sink *sink)
{
    struct host_fact host = {0};
    probe_step(sink, "checking limits and ports");
    host.reading = reading_of(read_number(AT_FDCWD, "/proc/sys/vm/max_map_count", &host.max_map_count));
    FACT_SEND(sink, FACT_HOST, &host);

    for (uint32_t i = 0; listeners->known && i < listeners->count; i++)
        if (listeners->items[i].port > 0 && listeners->items[i].port <= UINT16_MAX)
            probe_port(&listeners->items[i], i, sink);
}
