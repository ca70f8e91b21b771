#include "connect/probe/database_ping.h"
#include "cluster/probe/dial.h"
#include "format/jdbc_url.h"

#include <kwarden/io.h>

/* PostgreSQL listens while it starts, stops and recovers, and says so to a client's first message. */
static bool postgresql_accepts(int fd, int timeout_ms)
{
    /* Its size; protocol 3.0; the user. The array's own NUL ends the list. */
    static const char startup[] = "\0\0\0\x16"
                                  "\0\3\0\0"
                                  "user\0kwarden\0";
    static const char cannot_connect_now[] = "C57P03", too_many_clients[] = "C53300";
    char answer[256];
    ssize_t got = dial_exchange(fd, (struct span){startup, sizeof(startup)}, answer, sizeof(answer), timeout_ms);
    if (got <= 0 || answer[0] != 'E')
        return got > 0;
    return !memmem(answer, (size_t)got, cannot_connect_now, sizeof(cannot_connect_now)) &&
           !memmem(answer, (size_t)got, too_many_clients, sizeof(too_many_clients));
}

enum database_state database_ping(const char *jdbc_url, bool is_on_own_worker, int timeout_ms)
{
    struct jdbc_url url;
    jdbc_url_parse(jdbc_url, &url);
    for (struct link_fact *host = url.hosts; host < url.hosts + url.count; host++) {
        struct addrinfo *addresses;
        int family, share_ms = timeout_ms / (int)url.count;
        if (!is_on_own_worker && (text_equal(host->host, "localhost") || text_starts_with(host->host, "127.") ||
                                  text_equal(host->host, "::1")))
            return DATABASE_NOT_ASKED;
        if (!dial_resolve(host, &addresses))
            continue;

        cleanup(close_fd) int fd = dial_connect(host, addresses, share_ms, &family);
        freeaddrinfo(addresses);
        if (fd >= 0 && (!url.is_postgresql || postgresql_accepts(fd, share_ms)))
            return DATABASE_UP;
    }
    return url.count > 0 ? DATABASE_DOWN : DATABASE_NOT_ASKED;
}
