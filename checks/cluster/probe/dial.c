#include "cluster/probe/dial.h"
#include "format/batch.h"

#include <kwarden/io.h>

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define TLS_ALERT 0x15
#define TLS_MAJOR 0x03
#define CORRELATION 0x6b776172
#define VERSIONS_HEADER_BYTES 14
#define VERSIONS_ENTRY_BYTES 6
#define METADATA_KEY 3
#define REST_OF_ANSWER_MS 100

/* Only an address of this host can be bound to. */
static bool is_local(const struct addrinfo *address)
{
    struct sockaddr_in6 copy = {0};
    cleanup(close_fd) int fd = socket(address->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (address->ai_addrlen > sizeof(copy))
        return false;

    /* The port is at the same place in both families. */
    memcpy(&copy, address->ai_addr, address->ai_addrlen);
    copy.sin6_port = 0;
    return fd >= 0 && bind(fd, (struct sockaddr *)&copy, address->ai_addrlen) == 0;
}

bool dial_resolve(struct link_fact *link, struct addrinfo **out)
{
    char port[16];
    snprintf(port, sizeof(port), "%d", link->port);
    int r =
        getaddrinfo(link->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, out);
    if (r != 0) {
        link->result = LINK_UNRESOLVED;
        TEXT_COPY(link->detail, gai_strerror(r));
        return false;
    }
    for (const struct addrinfo *address = *out; address; address = address->ai_next)
        link->is_local |= is_local(address);
    return true;
}

static int connect_to(const struct addrinfo *address, int timeout_ms)
{
    int error = 0, fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (connect(fd, address->ai_addr, address->ai_addrlen) < 0 && errno != EINPROGRESS))
        error = errno;
    else if (poll(&(struct pollfd){fd, POLLOUT, 0}, 1, timeout_ms) <= 0)
        error = ETIMEDOUT;
    else
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof(error)});

    if (error)
        close_fd(&fd);
    return error ? -error : fd;
}

int dial_connect(struct link_fact *link, const struct addrinfo *addresses, int timeout_ms, int *family)
{
    int count = 0, error = 0;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next)
        count++;
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        int fd = connect_to(address, timeout_ms / count);
        *family = address->ai_family;
        if (fd >= 0)
            return fd;

        /* A family that this host does not have says nothing of the server. */
        if (error != ECONNREFUSED && error != ETIMEDOUT)
            error = -fd;
    }
    link->result = error == ECONNREFUSED ? LINK_REFUSED : error == ETIMEDOUT ? LINK_TIMED_OUT : LINK_NO_ROUTE;
    TEXT_COPY(link->detail, link->result == LINK_NO_ROUTE ? error_text(error) : "");
    return -1;
}

static ssize_t receive(int fd, char *answer, size_t size, int timeout_ms)
{
    size_t got = 0;
    for (ssize_t n; got < size; got += (size_t)n) {
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, got > 0 ? REST_OF_ANSWER_MS : timeout_ms) <= 0)
            return got > 0 ? (ssize_t)got : -1;
        if ((n = read(fd, answer + got, size - got)) <= 0)
            break;
    }
    return (ssize_t)got;
}

ssize_t dial_exchange(int fd, struct span request, char *answer, size_t size, int timeout_ms)
{
    return send(fd, request.data, request.size, MSG_NOSIGNAL) < 0 ? 0 : receive(fd, answer, size, timeout_ms);
}

/* A failure shows in the answer. */
void dial_ask_versions(int fd)
{
    /* Its size; ApiVersions, version 0; the correlation id; the client id. */
    static const char request[] = "\0\0\0\x11"
                                  "\0\x12\0\0"
                                  "kwar"
                                  "\0\x07"
                                  "kwarden";
    send(fd, request, sizeof(request) - 1, MSG_NOSIGNAL);
}

/* The calls are listed in the order of their keys, so a broker has Metadata among its first four. */
enum dialect dial_listen(int fd, int timeout_ms)
{
    char answer[VERSIONS_HEADER_BYTES + (METADATA_KEY + 1) * VERSIONS_ENTRY_BYTES];
    ssize_t got = receive(fd, answer, sizeof(answer), timeout_ms);
    if (got <= 0)
        return got < 0 ? DIALECT_SILENT : DIALECT_HANGS_UP;
    if (got >= 2 && answer[0] == TLS_ALERT && answer[1] == TLS_MAJOR)
        return DIALECT_TLS;
    if (got < 8 || big_endian32(answer + 4) != CORRELATION)
        return DIALECT_OTHER;

    for (ssize_t at = VERSIONS_HEADER_BYTES; at + 2 <= got; at += VERSIONS_ENTRY_BYTES)
        if (big_endian16(answer + at) == METADATA_KEY)
            return DIALECT_KAFKA;
    return got == sizeof(answer) ? DIALECT_CONTROLLER : DIALECT_KAFKA;
}

bool dial_has_ended(int fd)
{
    return poll(&(struct pollfd){fd, POLLRDHUP, 0}, 1, 0) > 0;
}
