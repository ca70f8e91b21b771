#include "broker/probe/listener.h"
#include "base/sockets.h"
#include "cluster/probe/dial.h"

#include <kwarden/io.h>

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* On one port. Several brokers on a host may each have it on an address of their own. */
#define MOST_SOCKETS 64

static bool is_in_other_namespace(int32_t pid)
{
    cleanup(free_pointer) char *path = xasprintf("/proc/%d/ns/net", pid);
    struct stat theirs, ours;
    return pid > 0 && stat(path, &theirs) == 0 && stat("/proc/self/ns/net", &ours) == 0 && theirs.st_ino != ours.st_ino;
}

/* NULL if it has none of them. Where its descriptors cannot be listed, the first has to do. */
static const struct listening_socket *pick_own(int32_t pid, const struct listening_socket *sockets, size_t count)
{
    cleanup(free_pointer) char *path = xasprintf("/proc/%d/fd", pid);
    cleanup(close_dir) DIR *descriptors = open_dir(AT_FDCWD, path);
    if (!descriptors)
        return &sockets[0];

    /* Looking at what a link leads to would touch every segment, on a disk that may hang. */
    for (const struct dirent *entry; (entry = next_entry(descriptors));) {
        char target[32] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof(target) - 1) < 0 && error_is_denial(errno))
            return &sockets[0];
        for (size_t i = 0; i < count && text_starts_with(target, "socket:["); i++)
            if (strtoull(target + strlen("socket:["), NULL, 10) == sockets[i].inode)
                return &sockets[i];
    }
    return NULL;
}

/* A listener without a login comes first, since only there does the answer pass through a request handler. */
static struct listener_fact find_listener(const struct node_config *node, int32_t pid)
{
    struct listener_fact fact = {0};
    for (enum endpoint_security security = 0; security < ENDPOINT_SECURITY_COUNT; security++) {
        for (size_t i = 0; node->listeners.known && i < node->listeners.count; i++) {
            const struct endpoint *listener = &node->listeners.items[i];
            if (listener->security != security || listener->port <= 0 || !node_serves_on(node, listener))
                continue;

            struct listening_socket sockets[MOST_SOCKETS];
            size_t count = sockets_listening_on(pid, listener->port, sockets, MOST_SOCKETS);
            const struct listening_socket *own = count > 0 ? pick_own(pid, sockets, count) : NULL;
            if (own)
                return (struct listener_fact){LISTENER_SILENT, listener->port, security == ENDPOINT_MAY_SPEAK_TLS,
                                              own->address};
            if (fact.answer == LISTENER_NOT_ASKED)
                fact = (struct listener_fact){.answer = LISTENER_CLOSED, .port = listener->port};
        }
    }
    return fact;
}

/* Linux takes a connection to the wildcard address for one to the loopback. */
static enum listener_answer ask(const struct listener_fact *listener, int timeout_ms)
{
    struct sockaddr_in6 address = listener->address;
    struct addrinfo info = {
        .ai_family = address.sin6_family, .ai_addr = (struct sockaddr *)&address, .ai_addrlen = sizeof(address)};
    struct link_fact link = {0};
    int family;
    cleanup(close_fd) int fd = dial_connect(&link, &info, timeout_ms, &family);
    if (fd < 0 && link.result == LINK_NO_ROUTE)
        return LISTENER_NOT_ASKED;
    if (fd < 0)
        return link.result == LINK_REFUSED ? LISTENER_CLOSED : LISTENER_SILENT;

    /*
     * Kafka would log plain bytes on a TLS listener as a failed login, and count them as one. A connection that ends
     * before its first byte is neither, and it still takes a network thread to close the other end.
     */
    if (listener->may_speak_tls)
        shutdown(fd, SHUT_WR);
    else
        dial_ask_versions(fd);

    enum dialect dialect = dial_listen(fd, timeout_ms);
    if (dialect == DIALECT_SILENT)
        return LISTENER_SILENT;
    return dialect == DIALECT_HANGS_UP && !listener->may_speak_tls ? LISTENER_HANGS_UP : LISTENER_ANSWERS;
}

struct listener_fact listener_ask(const struct node_config *node, int32_t pid, const struct listener_fact *earlier,
                                  int timeout_ms)
{
    bool is_known = earlier && earlier->answer >= LISTENER_SILENT && earlier->answer != LISTENER_OUT_OF_REACH;
    struct listener_fact fact = is_known ? *earlier : find_listener(node, pid);
    if (!fact.address.sin6_family)
        return fact;

    fact.answer = !is_known && is_in_other_namespace(pid) ? LISTENER_OUT_OF_REACH : ask(&fact, timeout_ms);
    return fact;
}
