/* Applies the cluster's rules, and says first what could not be seen. */
#include "cluster/rules/view.h"

#include <errno.h>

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
        report_add(view->report, FINDING_CLUSTER_DENIED, OUTCOME_NONE, cluster_subject(view),
                   "Access is denied: kwarden's user may not %s.", what)
            ->remedy = pool_printf(view->pool, "Use kafka-acls.sh --add to give that user %s.", acls);
}

bool rule_coverage(const struct view *view)
{
    const struct cluster_facts *facts = view->facts;
    const struct client_fact *client = &facts->client;
    if (client->reading.error == EACCES) {
        struct finding *finding = report_add(view->report, FINDING_LINK_SASL, OUTCOME_NONE, client->source,
                                             "The login fails. %s.", client->problem);
        finding->severity = SEVERITY_CRITICAL;
        if (text_equal(client->mechanism, "GSSAPI"))
            finding->remedy = "Check that the KDC is up, and compare the keytab with it: klist -k and kvno.";
    } else if (client->reading.error == EIO) {
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "the cluster", "It could not be asked: %s.",
                   client->problem);
    } else if (client->reading.error) {
        report_add(view->report, FINDING_LINK_CLIENT_UNUSABLE, OUTCOME_NONE,
                   client->source[0] ? client->source : "[cluster]", "kwarden cannot connect: %s.", client->problem);
    } else if (facts->job.state != JOB_DONE) {
        report_add_failure(view->report, &facts->job, CLUSTER_FAILURE);
    } else if (facts->cluster.problem[0]) {
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, "the cluster", "%s could not be read: %s.",
                   facts->cluster.reading.error ? "Its topics" : "Its topics' settings", facts->cluster.problem);
    }
    rule_denials(view);
    return facts->job.state == JOB_DONE && reading_is_known(facts->cluster.reading) && !facts->cluster.problem[0] &&
           !facts->cluster.denied;
}

bool cluster_judge(const struct cluster_facts *facts, const struct cluster_input *input, struct report *out)
{
    struct view view = view_of(facts, input, out);
    bool saw_all = rule_coverage(&view);
    if (facts->job.state != JOB_DONE)
        return false;

    out->known |= SECTION_LINKS;
    rule_links(&view);
    saw_all &= rule_quorum_links(&view);
    saw_all &= rule_voters_behind(&view);
    if (!reading_is_known(facts->cluster.reading))
        return false;

    out->known |= facts->cluster.problem[0] ? 0 : SECTION_CLUSTER;
    if (rule_cluster_id(&view))
        rule_registration(&view);
    rule_missing_brokers(&view);
    if (!(facts->cluster.denied & DENIED_SOME_TOPICS))
        rule_partition_gauges(&view);
    rule_offline_dirs(&view);
    rule_factors(&view);
    rule_asked_topics(&view);
    rule_worker_topics(&view);
    return saw_all;
}
