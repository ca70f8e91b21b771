/* Applies the cluster's rules, and says first what could not be seen. */
#include "cluster/rules/view.h"

static void rule_denials(const struct view *view)
{
    static const struct {
        enum denial denial;
        const char *what, *acl;
    } denials[] = {
        {DENIED_SOME_TOPICS, "describe every topic, so some may be hidden", "Describe on every topic"},
        {DENIED_TOPIC_CONFIGS, "read each topic's min.insync.replicas", "DescribeConfigs on every topic"},
        {DENIED_BROKER_CONFIG, "read a broker's defaults", "DescribeConfigs on the cluster"},
    };
    const char *what = NULL, *acls = NULL;
    for (size_t i = 0; i < ARRAY_SIZE(denials); i++) {
        if (!(view->facts->cluster.denied & denials[i].denial))
            continue;
        what = what ? pool_printf(view->pool, "%s, nor %s", what, denials[i].what) : denials[i].what;
        acls = acls ? pool_printf(view->pool, "%s, and %s", acls, denials[i].acl) : denials[i].acl;
    }
    if (what)
        noted(view, FINDING_CLUSTER_DENIED, cluster_subject(view), "Access is denied: kwarden's user may not %s.", what)
            ->remedy = pool_printf(view->pool, "Allow it %s.", acls);
}

bool rule_sight(const struct view *view)
{
    const struct cluster_facts *facts = view->facts;
    const struct client_fact *client = &facts->client;
    if (client->reading.error) {
        noted(view, FINDING_LINK_CLIENT_UNUSABLE, client->source[0] ? client->source : "[cluster]",
              "kwarden cannot connect: %s.", client->problem);
    } else if (facts->run.state != RUN_DONE) {
        noted(view, FINDING_LINK_INCOMPLETE, "the cluster", "kwarden %s while %s.",
              facts->run.state == RUN_FAILED ? pool_printf(view->pool, "failed (%s)", facts->run.failure) : "got stuck",
              facts->run.step.doing[0] ? facts->run.step.doing : "starting");
    } else if (facts->cluster.problem[0]) {
        noted(view, FINDING_LINK_INCOMPLETE, "the cluster", "%s could not be read: %s.",
              facts->cluster.reading.error ? "Its topics" : "Its topics' settings", facts->cluster.problem);
    }
    rule_denials(view);
    return facts->run.state == RUN_DONE && reading_is_known(facts->cluster.reading) && !facts->cluster.problem[0] &&
           !facts->cluster.denied;
}

bool cluster_judge(const struct cluster_facts *facts, const struct cluster_input *input, struct report *out)
{
    struct view view = view_of(facts, input, out);
    bool saw_all = rule_sight(&view);
    if (facts->run.state != RUN_DONE)
        return false;

    out->sight |= SEES_LINKS;
    rule_links(&view);
    rule_quorum(&view);
    if (!reading_is_known(facts->cluster.reading))
        return false;

    out->sight |= facts->cluster.problem[0] ? 0 : SEES_CLUSTER;
    if (rule_cluster_id(&view))
        rule_registration(&view);
    rule_missing_brokers(&view);
    rule_factors(&view);
    rule_asked_topics(&view);
    rule_worker_topics(&view);
    return saw_all;
}
