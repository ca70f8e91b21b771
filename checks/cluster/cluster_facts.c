#include <kwarden/cluster_facts.h>

#include <errno.h>

#define MAX_OF_A_KIND 2000000
#define MISSED_REPORTS 3
#define SLACK_S 10

/*
 * A follower's fetch waits for up to 500 ms, and the leader learns only from the next one that it had caught up. One
 * that hears nothing for controller.quorum.fetch.timeout.ms, 2 s by default, calls an election.
 */
#define CAUGHT_UP_WITHIN_MS 3000

static const char *const kinds[] = {[LINK_BOOTSTRAP] = "bootstrap",
                                    [LINK_PEER] = "remembered",
                                    [LINK_ADVERTISED] = "advertised",
                                    [LINK_VOTER] = "voter",
                                    [LINK_ZOOKEEPER] = "zookeeper"};

static const char *const results[LINK_RESULT_COUNT] = {
    [LINK_WORKS] = "ok",
    [LINK_UNRESOLVED] = "unresolved",
    [LINK_REFUSED] = "refused",
    [LINK_NO_ROUTE] = "no_route",
    [LINK_TIMED_OUT] = "timed_out",
    [LINK_SILENT] = "silent",
    [LINK_WANTS_TLS] = "wants_tls",
    [LINK_HAS_NO_TLS] = "has_no_tls",
    [LINK_NOT_KAFKA] = "not_kafka",
    [LINK_IS_CONTROLLER] = "is_controller",
    [LINK_UNTRUSTED] = "certificate_untrusted",
    [LINK_EXPIRED] = "certificate_expired",
    [LINK_WRONG_NAME] = "certificate_wrong_name",
    [LINK_REFUSES_CLIENT_CERTIFICATE] = "wants_client_certificate",
    [LINK_WANTS_SASL] = "wants_sasl",
    [LINK_HAS_NO_SASL] = "has_no_sasl",
    [LINK_WRONG_MECHANISM] = "wrong_mechanism",
    [LINK_SASL_FAILED] = "login_failed",
    [LINK_NOT_SERVING] = "not_serving",
    [LINK_HANGS_UP] = "hangs_up",
    [LINK_FAILED] = "failed",
};

bool check_client_fact(const void *section, void *fact)
{
    struct client_fact *client = fact;
    (void)section;
    TEXT_END(client->source);
    TEXT_END(client->problem);
    TEXT_END(client->protocol);
    TEXT_END(client->mechanism);
    TEXT_END(client->library);
    return true;
}

static bool check_link(const void *section, void *fact)
{
    struct link_fact *link = fact;
    (void)section;
    TEXT_END(link->host);
    TEXT_END(link->cluster_id);
    TEXT_END(link->detail);
    return link->result < LINK_RESULT_COUNT && link->kind < ARRAY_SIZE(kinds);
}

static bool check_cluster(const void *section, void *fact)
{
    struct cluster_fact *cluster = fact;
    (void)section;
    TEXT_END(cluster->problem);
    TEXT_END(cluster->id);
    TEXT_END(cluster->version.text);
    return true;
}

static bool check_topic(const void *section, void *fact)
{
    struct topic_fact *topic = fact;
    (void)section;
    TEXT_END(topic->name);
    return true;
}

static bool check_replicas(const void *section, void *fact)
{
    struct replicas_fact *replicas = fact;
    const struct cluster_facts *facts = section;
    return replicas->topic < facts->topics.count && replicas->count <= MAX_REPLICAS;
}

static bool check_worker(const void *section, void *fact)
{
    struct worker_fact *worker = fact;
    (void)section;
    TEXT_END(worker->problem);
    for (size_t i = 0; i < WORKER_TOPIC_COUNT; i++)
        TEXT_END(worker->topics[i].name);
    return true;
}

static bool check_member(const void *section, void *fact)
{
    struct member_fact *member = fact;
    (void)section;
    TEXT_END(member->host);
    TEXT_END(member->outcome);
    TEXT_END(member->broker_state);
    TEXT_END(member->running_version.text);
    TEXT_END(member->installed_version.text);
    TEXT_END(member->levels.rollback_to.text);
    TEXT_END(member->finding);
    TEXT_END(member->subject);
    TEXT_END(member->message);
    return true;
}

static bool check_member_dir(const void *section, void *fact)
{
    struct member_dir_fact *dir = fact;
    (void)section;
    TEXT_END(dir->id);
    TEXT_END(dir->path);
    return true;
}

static bool check_fleet(const void *section, void *fact)
{
    struct fleet_fact *fleet = fact;
    (void)section;
    TEXT_END(fleet->problem);
    return true;
}

static bool check_admin(const void *section, void *fact)
{
    struct admin_fact *admin = fact;
    (void)section;
    for (size_t i = 0; i < QUESTION_COUNT; i++)
        TEXT_END(admin->answers[i].problem);
    return true;
}

static bool check_offline_dir(const void *section, void *fact)
{
    struct offline_dir_fact *dir = fact;
    (void)section;
    TEXT_END(dir->path);
    return true;
}

static const struct fact_row rows[] = {
    {FACT_ONE(FACT_ADMIN, cluster_facts, admin), .check = check_admin},
    {FACT_LIST(FACT_QUORUM_MEMBER, cluster_facts, quorum, MAX_OF_A_KIND)},
    {FACT_LIST(FACT_OFFLINE_DIR, cluster_facts, offline_dirs, MAX_OF_A_KIND), .check = check_offline_dir},
    {FACT_ONE(FACT_CLIENT, cluster_facts, client), .check = check_client_fact},
    {FACT_ONE(FACT_CLUSTER, cluster_facts, cluster), .check = check_cluster},
    {FACT_ONE(FACT_WORKER, cluster_facts, worker), .check = check_worker},
    {FACT_ONE(FACT_FLEET, cluster_facts, fleet), .check = check_fleet},
    {FACT_LIST(FACT_LINK, cluster_facts, links, MAX_OF_A_KIND), .check = check_link},
    {FACT_LIST(FACT_TOPIC, cluster_facts, topics, MAX_OF_A_KIND), .check = check_topic},
    {FACT_LIST(FACT_REPLICAS, cluster_facts, partitions, MAX_OF_A_KIND), .check = check_replicas},
    {FACT_LIST(FACT_MEMBER, cluster_facts, members, MAX_OF_A_KIND), .check = check_member},
    {FACT_LIST(FACT_MEMBER_DIR, cluster_facts, member_dirs, MAX_OF_A_KIND), .check = check_member_dir},
};
const struct fact_table cluster_table = {FACT_TABLE(cluster_facts, rows)};

void cluster_facts_done(struct cluster_facts *facts)
{
    facts_clear(&cluster_table, facts);
}

const char *fleet_problem(struct pool *pool, const struct cluster_facts *facts)
{
    int error = facts->fleet.reading.error;
    if (facts->client.reading.error)
        return facts->client.problem;
    if (error == ENOENT)
        return "the topic does not exist";
    if (error && !facts->cluster.reading.reached)
        return pool_printf(pool, "no broker can be reached: %s", facts->fleet.problem);
    if (error)
        return pool_printf(pool, "%s%s", error == EACCES ? "access is denied: " : "", facts->fleet.problem);
    return job_has_failed(&facts->job) ? job_failure_text(pool, &facts->job) : NULL;
}

const char *fleet_remedy(const struct cluster_facts *facts)
{
    int error = facts->fleet.reading.error;
    if (facts->client.reading.error)
        return "Correct the client setting that the message names. Then check it with kwarden cluster.";
    if (error && !facts->cluster.reading.reached)
        return "Run kwarden cluster, which says why no broker can be reached from this host.";
    if (error == EACCES)
        return "Allow kwarden's user Describe, Write and Create on the topic, with kafka-acls.sh --add --producer.";
    if (error == ENOENT)
        return "Create the topic with kafka-topics.sh --create --config cleanup.policy=compact, or correct "
               "report.topic.";
    return NULL;
}

const struct link_fact *cluster_find_broker(const struct cluster_facts *facts, int64_t node_id)
{
    for (size_t i = 0; i < facts->links.count; i++)
        if (facts->links.items[i].kind == LINK_ADVERTISED && facts->links.items[i].node_id == node_id)
            return &facts->links.items[i];
    return NULL;
}

const struct topic_fact *cluster_find_topic(const struct cluster_facts *facts, const char *name)
{
    for (size_t i = 0; i < facts->topics.count; i++)
        if (text_equal(facts->topics.items[i].name, name))
            return &facts->topics.items[i];
    return NULL;
}

const struct member_fact *cluster_find_member(const struct cluster_facts *facts, int64_t node_id)
{
    for (size_t i = 0; i < facts->members.count; i++)
        if (facts->members.items[i].node_id == node_id)
            return &facts->members.items[i];
    return NULL;
}

size_t cluster_count_links(const struct cluster_facts *facts, enum link_kind kind)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->links.count; i++)
        count += facts->links.items[i].kind == kind;
    return count;
}

bool quorum_member_is_caught_up(const struct quorum_member_fact *member)
{
    return member->lag != NOT_TOLD && member->caught_up_ms_ago != NOT_TOLD &&
           member->caught_up_ms_ago <= CAUGHT_UP_WITHIN_MS;
}

uint32_t replica_bit(const struct replicas_fact *partition, int64_t node_id)
{
    for (uint32_t i = 0; i < partition->count; i++)
        if (partition->ids[i] == node_id)
            return UINT32_C(1) << i;
    return 0;
}

uint64_t broker_digest(int32_t node_id)
{
    /* Squared, since the digests of small numbers would add up alike. */
    uint64_t digest = span_digest((struct span){(const char *)&node_id, sizeof(node_id)});
    return digest * (digest >> 29);
}

const char *link_kind_name(enum link_kind kind)
{
    return kinds[kind];
}

const char *link_result_name(enum link_result result)
{
    return results[result];
}

bool topic_name_is_valid(const char *name)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";
    size_t size = strspn(name, allowed);
    return size > 0 && size < TOPIC_SIZE && !name[size] && !text_equal(name, ".") && !text_equal(name, "..");
}

const char *link_address(struct pool *pool, const struct link_fact *link)
{
    return pool_printf(pool, strchr(link->host, ':') ? "[%s]:%d" : "%s:%d", link->host, link->port);
}

bool member_is_silent(const struct member_fact *member, int64_t now)
{
    return now - member->time > (int64_t)member->interval_s * MISSED_REPORTS + SLACK_S;
}
