#include "connect/probe/worker_identity.h"
#include "cluster/probe/dial.h"
#include "format/address.h"

#include <kwarden/http.h>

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
