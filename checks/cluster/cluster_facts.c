#include <kwarden/cluster_facts.h>

#include <stdlib.h>

#define MAX_OF_A_KIND 2000000
#define MISSED_REPORTS 3
#define SLACK_S 10

static bool add_link(struct cluster_facts *facts, const void *data, size_t size)
{
    struct link_fact link;
    if (!TAKE(&link) || link.result >= LINK_RESULT_COUNT || facts->links.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(link.host), TEXT_END(link.cluster_id), TEXT_END(link.detail);
    ARRAY_PUSH(facts->links, link);
    return true;
}

static bool add_topic(struct cluster_facts *facts, const void *data, size_t size)
{
    struct topic_fact topic;
    if (!TAKE(&topic) || facts->topics.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(topic.name);
    ARRAY_PUSH(facts->topics, topic);
    return true;
}

static bool add_replicas(struct cluster_facts *facts, const void *data, size_t size)
{
    struct replicas_fact replicas;
    if (!TAKE(&replicas) || replicas.topic >= facts->topics.count || replicas.count > MAX_REPLICAS ||
        facts->partitions.count == MAX_OF_A_KIND)
        return false;

    ARRAY_PUSH(facts->partitions, replicas);
    return true;
}

static bool add_member(struct cluster_facts *facts, const void *data, size_t size)
{
    struct member_fact member;
    if (!TAKE(&member) || facts->members.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(member.host), TEXT_END(member.outcome);
    TEXT_END(member.finding), TEXT_END(member.subject), TEXT_END(member.message);
    ARRAY_PUSH(facts->members, member);
    return true;
}

static bool add_member_dir(struct cluster_facts *facts, const void *data, size_t size)
{
    struct member_dir_fact dir;
    if (!TAKE(&dir) || facts->member_dirs.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(dir.id), TEXT_END(dir.path);
    ARRAY_PUSH(facts->member_dirs, dir);
    return true;
}

static void end_texts(struct cluster_facts *facts)
{
    TEXT_END(facts->client.source), TEXT_END(facts->client.problem);
    TEXT_END(facts->worker.problem);
    TEXT_END(facts->client.protocol), TEXT_END(facts->client.mechanism), TEXT_END(facts->client.library);
    TEXT_END(facts->cluster.problem), TEXT_END(facts->cluster.id), TEXT_END(facts->cluster.version.text),
        TEXT_END(facts->fleet.problem);
    for (size_t i = 0; i < WORKER_TOPIC_COUNT; i++)
        TEXT_END(facts->worker.topics[i].name);
}

bool cluster_facts_add(void *cluster_facts, enum fact_type type, const void *data, size_t size)
{
    struct cluster_facts *facts = cluster_facts;
    bool taken = (type == FACT_CLIENT && TAKE(&facts->client)) || (type == FACT_CLUSTER && TAKE(&facts->cluster)) ||
                 (type == FACT_WORKER && TAKE(&facts->worker)) || (type == FACT_FLEET && TAKE(&facts->fleet));
    if (taken)
        end_texts(facts);
    return taken || (type == FACT_LINK && add_link(facts, data, size)) ||
           (type == FACT_TOPIC && add_topic(facts, data, size)) ||
           (type == FACT_REPLICAS && add_replicas(facts, data, size)) ||
           (type == FACT_MEMBER && add_member(facts, data, size)) ||
           (type == FACT_MEMBER_DIR && add_member_dir(facts, data, size));
}

void cluster_facts_done(struct cluster_facts *facts)
{
    free(facts->links.items);
    free(facts->topics.items);
    free(facts->partitions.items);
    free(facts->members.items);
    free(facts->member_dirs.items);
    memset(facts, 0, sizeof(*facts));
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
