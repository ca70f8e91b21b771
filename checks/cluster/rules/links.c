/* "Failed to update metadata": which step breaks on the way to each address, and whether the quorum answers. */
#include "cluster/rules/view.h"

static const struct {
    enum finding_id id;
    bool shows_detail;
    const char *what, *remedy;
} steps[LINK_RESULT_COUNT] = {
    [LINK_UNRESOLVED] = {FINDING_LINK_UNRESOLVED, true, "The name does not resolve", NULL},
    [LINK_REFUSED] = {FINDING_LINK_REFUSED, false, "The connection is refused", NULL},
    [LINK_NO_ROUTE] = {FINDING_LINK_TIMEOUT, true, "The host cannot be reached", NULL},
    [LINK_TIMED_OUT] = {FINDING_LINK_TIMEOUT, false, "The connection times out", NULL},
    [LINK_SILENT] = {FINDING_LINK_SILENT, false, "It accepts the connection, but does not respond in time", NULL},
    [LINK_WANTS_TLS] = {FINDING_LINK_PROTOCOL, false, "The client speaks plaintext to a TLS listener",
                        "Set security.protocol to SSL or SASL_SSL, or use the port of a plaintext listener."},
    [LINK_HAS_NO_TLS] = {FINDING_LINK_PROTOCOL, false, "The client speaks TLS to a plaintext listener",
                         "Use the port of a TLS listener, or set security.protocol to PLAINTEXT or SASL_PLAINTEXT."},
    [LINK_NOT_KAFKA] = {FINDING_LINK_PROTOCOL, false, "The service on that port is not Kafka", "Correct the port."},
    [LINK_IS_CONTROLLER] = {FINDING_LINK_PROTOCOL, false, "That is a controller's listener, which serves no clients",
                            "Use the port of a broker's listener."},
    [LINK_UNTRUSTED] = {FINDING_LINK_CERTIFICATE, false, "Its certificate is not trusted",
                        "Add the CA that signed it to the client's trust store."},
    [LINK_EXPIRED] = {FINDING_LINK_CERTIFICATE, false, "Its certificate has expired, or is not valid yet",
                      "Renew the broker's certificate, unless this host's clock is wrong."},
    [LINK_WRONG_NAME] = {FINDING_LINK_CERTIFICATE, false, "Its certificate is for another name",
                         "Use a name that the certificate lists, or issue one that lists this name."},
    [LINK_REFUSES_CLIENT_CERTIFICATE] = {FINDING_LINK_CERTIFICATE, false,
                                         "The broker wants a client certificate, and got none that it trusts",
                                         "Give the client a key store whose certificate the broker trusts."},
    [LINK_WANTS_SASL] =
        {FINDING_LINK_SASL, false,
         "The broker disconnects at the first request, as a SASL listener does if the client has not logged in",
         "Set security.protocol to SASL_SSL or SASL_PLAINTEXT, with sasl.mechanism and sasl.jaas.config."},
    [LINK_HAS_NO_SASL] = {FINDING_LINK_SASL, false, "The client tries SASL on a listener that has none",
                          "Use the port of a SASL listener, or set security.protocol to SSL or PLAINTEXT."},
    [LINK_WRONG_MECHANISM] = {FINDING_LINK_SASL, true, "The listener does not offer this SASL mechanism",
                              "Set sasl.mechanism to one that it offers."},
    [LINK_SASL_FAILED] = {FINDING_LINK_SASL, true, "The SASL login fails", NULL},
    [LINK_NOT_SERVING] = {FINDING_LINK_FAILED, false, "It is running, but is not part of a quorum", NULL},
    [LINK_HANGS_UP] = {FINDING_LINK_FAILED, true, "It accepts the connection, but does not say whether it serves",
                       NULL},
    [LINK_FAILED] = {FINDING_LINK_FAILED, true, "The connection fails", NULL},
};

static bool is_scram_trap(const struct view *view, const struct link_fact *link)
{
    return link->result == LINK_SASL_FAILED && view->facts->client.has_scram_flaw &&
           text_starts_with(view->facts->client.mechanism, "SCRAM");
}

const char *link_trouble(const struct view *view, const struct link_fact *link)
{
    /* librdkafka starts with the address, and ends with a time that would make each report differ. */
    const char *detail = link->detail, *start = strstr(detail, "/bootstrap: ");
    detail = start ? start + strlen("/bootstrap: ") : detail;
    const char *end = strstr(detail, " (after ");
    if (!steps[link->result].shows_detail || !*detail)
        return steps[link->result].what;
    return pool_printf(view->pool, "%s (%.*s)", steps[link->result].what,
                       (int)(end ? (size_t)(end - detail) : strlen(detail)), detail);
}

static size_t count_working(const struct cluster_facts *facts, enum link_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->links.count; i++)
        count += facts->links.items[i].kind == kind && facts->links.items[i].result == LINK_WORKS;
    return count;
}

static const struct link_fact *find_at(const struct cluster_facts *facts, enum link_kind kind,
                                       const struct link_fact *like)
{
    for (const struct link_fact *link = facts->links.items; link < facts->links.items + facts->links.count; link++)
        if (link->kind == kind && link->port == like->port && text_equal(link->host, like->host))
            return link;
    return NULL;
}

/* What a client meets at a node that is down, as against one that is set up wrongly. */
static bool seems_down(const struct link_fact *link)
{
    return link->result == LINK_REFUSED || link->result == LINK_NO_ROUTE || link->result == LINK_TIMED_OUT ||
           link->result == LINK_SILENT || link->result == LINK_FAILED;
}

bool link_is_own_and_down(const struct link_fact *link, const struct node_config *node)
{
    for (size_t i = 0; i < node->listeners.count; i++)
        if (link->is_local && link->port == node->listeners.items[i].port)
            return seems_down(link);
    return false;
}

/* The daemon reports its own node's state once, and not again for each of its addresses. */
static bool is_told_by_state(const struct view *view, const struct link_fact *link)
{
    return view->input->may_have_been_down && link_is_own_and_down(link, &view->input->snapshot->node);
}

static void rule_broken(const struct view *view, const struct link_fact *link, const char *address)
{
    const struct cluster_facts *facts = view->facts;
    const char *trouble = link_trouble(view, link), *remedy = steps[link->result].remedy;
    struct finding *finding;
    if (link->kind == LINK_ADVERTISED) {
        finding = report_add(view->report, FINDING_LINK_ADVERTISED, OUTCOME_NONE, address,
                             "The bootstrap address works, but this address, which broker %d advertises, does not. %s. "
                             "Clients cannot use that broker's partitions.",
                             link->node_id, trouble);

        /* The connection was accepted, so advertised.listeners is not the first suspect. */
        if (link->result == LINK_SASL_FAILED)
            remedy = catalogue_entry(FINDING_LINK_SASL)->action;
        else if (link->result == LINK_SILENT)
            remedy = pool_printf(view->pool, "%s If the broker is healthy, check its advertised.listeners.",
                                 catalogue_entry(FINDING_LINK_SILENT)->action);
    } else {
        bool has_other = count_working(facts, LINK_BOOTSTRAP) > 0;
        finding = report_add(view->report, steps[link->result].id, OUTCOME_NONE, address, "%s. %s", trouble,
                             has_other ? "Another bootstrap address works."
                                       : "No bootstrap address works, so a client fails to update its metadata.");
        if (!has_other)
            finding->severity = SEVERITY_CRITICAL;
    }
    if (seems_down(link) && link->kind == LINK_ADVERTISED)
        finding_blame_node(finding, link->node_id);
    else if (seems_down(link))
        blame_only_broker_down(view, finding);
    if (remedy)
        finding->remedy = remedy;
    if (is_scram_trap(view, link))
        finding->remedy = pool_printf(
            view->pool,
            "The password may be right. This host has librdkafka %s, and before 2.6.1 SCRAM against Kafka "
            "4 fails with the same error as a wrong password. Name Kafka's directory with --kafka-home, so that "
            "kwarden cluster can use Kafka's own client. The daemon and kwarden fleet need a newer librdkafka, PLAIN "
            "over TLS or "
            "a client certificate.",
            facts->client.library);
}

static void rule_working(const struct view *view, const struct link_fact *link, const char *address)
{
    const char *id = view->facts->cluster.id;
    if (*id && !text_equal(link->cluster_id, id))
        report_add(view->report, FINDING_LINK_OTHER_CLUSTER, OUTCOME_NONE, address,
                   "It leads to cluster %s, but another address leads to cluster %s.", link->cluster_id, id);
    else if (view->input->slow_ms && link->answer_ms >= view->input->slow_ms)
        report_add(view->report, FINDING_LINK_SLOW, OUTCOME_NONE, address, "The broker took %.1f s to respond.",
                   link->answer_ms / 1000.0);
}

/* An address that is in both lists is reported as the advertised one, which is the worse. */
void rule_links(const struct view *view)
{
    const struct cluster_facts *facts = view->facts;
    for (const struct link_fact *link = facts->links.items; link < facts->links.items + facts->links.count; link++) {
        bool counts =
            link->kind == LINK_ADVERTISED || (link->kind == LINK_BOOTSTRAP && !find_at(facts, LINK_ADVERTISED, link));
        if (!counts || find_at(facts, link->kind, link) != link || is_told_by_state(view, link))
            continue;
        if (link->result == LINK_WORKS)
            rule_working(view, link, link_address(view->pool, link));
        else
            rule_broken(view, link, link_address(view->pool, link));
    }
}

static bool rule_majority(const struct view *view, enum link_kind kind)
{
    const struct cluster_facts *facts = view->facts;
    size_t count = cluster_count_links(facts, kind), working = count_working(facts, kind);
    cleanup(buffer_done) struct buffer silent = {0};
    size_t unknown = 0;
    const struct link_fact *failed = NULL;
    for (const struct link_fact *link = facts->links.items; link < facts->links.items + facts->links.count; link++) {
        if (link->kind != kind || link->result == LINK_WORKS)
            continue;

        buffer_printf(&silent, " %s: %s.", link_address(view->pool, link), link_trouble(view, link));
        unknown += link->result == LINK_HANGS_UP;
        failed = link;
    }
    if (!failed || (working + 1 == count && is_told_by_state(view, failed)))
        return true;

    /* Those that hang up may all be serving, so they cannot be what makes the quorum weak or lost. */
    if (working + unknown == count || (working <= count / 2 && working + unknown > count / 2)) {
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "the ZooKeeper ensemble",
                   "%zu of %zu are known to serve.%s", working, count, silent.data)
            ->remedy = "If a proxy is at that address, check the server behind it. If the server needs TLS, check the "
                       "zookeeper.ssl.* settings in the broker's config, which kwarden connects with.";
        return false;
    }

    bool has_majority = working > count / 2;
    struct finding *finding =
        report_add(view->report, has_majority ? FINDING_LINK_QUORUM_WEAK : FINDING_LINK_QUORUM_LOST, OUTCOME_NONE,
                   kind == LINK_VOTER ? "the controller quorum" : "the ZooKeeper ensemble", "%zu of %zu respond%s.%s",
                   working, count, has_majority ? "" : ", which is not a majority", silent.data);
    if (kind == LINK_VOTER && working + 1 == count && seems_down(failed))
        finding_blame_node(finding, failed->node_id);
    return true;
}

/* A broker in a migration has both. */
bool rule_quorum_links(const struct view *view)
{
    bool knows_voters = rule_majority(view, LINK_VOTER);
    return rule_majority(view, LINK_ZOOKEEPER) && knows_voters;
}
