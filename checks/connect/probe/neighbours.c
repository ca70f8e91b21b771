#include "connect/probe/neighbours.h"
#include "cluster/probe/dial.h"
#include "format/address.h"
#include "format/jdbc_url.h"

#include <kwarden/http.h>
#include <kwarden/io.h>

#include <strings.h>

static bool is_local(struct link_fact *link)
{
    struct addrinfo *addresses;
    if (dial_resolve(link, &addresses))
        freeaddrinfo(addresses);
    return link->is_local;
}

bool worker_is_own(const struct connect_job *job, const char *worker_id)
{
    cleanup(pool_done) struct pool pool = {0};
    struct link_fact own = {0}, worker = {0};
    if (job->worker_id)
        return text_equal(worker_id, job->worker_id);

    int32_t default_port = strncasecmp(job->url, "https", 5) == 0 ? 443 : 80;
    if (!address_parse(span_of(url_origin(&pool, job->url, "")), default_port, &own) ||
        !address_parse(span_of(worker_id), 0, &worker) || own.port != worker.port)
        return false;

    /* Workers on one host can differ in nothing but their loopback addresses. */
    if (strcasecmp(own.host, worker.host) == 0 ||
        (text_starts_with(own.host, "127.") && text_starts_with(worker.host, "127.")))
        return strcasecmp(own.host, worker.host) == 0;
    return is_local(&own) && is_local(&worker);
}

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

enum database_state database_ask(const char *jdbc_url, bool is_on_own_worker, int timeout_ms)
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
