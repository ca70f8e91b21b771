/* The topics that the operator asks about. */
#include "cluster/rules/view.h"

#define NEAR_ENOUGH 2

static const char *suggest(const struct view *view, const char *name)
{
    for (size_t i = 0; i < view->facts->topics.count; i++) {
        const struct topic_fact *topic = &view->facts->topics.items[i];
        if (topic->state == TOPIC_EXISTS && text_distance(name, topic->name) <= NEAR_ENOUGH)
            return pool_printf(view->pool, " There is one named %s.", topic->name);
    }
    return "";
}

static void rule_asked_topic(const struct view *view, const struct topic_fact *topic)
{
    const char *subject = pool_printf(view->pool, "topic %s", topic->name);
    if (topic->state == TOPIC_MISSING)
        report_add(view->report, FINDING_CLUSTER_TOPIC_MISSING, OUTCOME_NONE, subject, "It does not exist.%s",
                   suggest(view, topic->name));
    else if (topic->state == TOPIC_INVALID)
        report_add(view->report, FINDING_CLUSTER_TOPIC_INVALID, OUTCOME_NONE, subject,
                   "This is not a valid topic name.");
    else if (topic->state == TOPIC_FORBIDDEN)
        report_add(view->report, FINDING_CLUSTER_TOPIC_FORBIDDEN, OUTCOME_NONE, subject,
                   "Access is denied: this client may not describe it.");
    else if (topic->state == TOPIC_FAILED)
        report_add(view->report, FINDING_LINK_INCOMPLETE, OUTCOME_NONE, subject,
                   "The cluster did not say whether it exists.");
    else if (topic->leaderless > 0)
        report_add(view->report, FINDING_CLUSTER_TOPIC_LEADERLESS, OUTCOME_NONE, subject,
                   "There is no leader for %u of its %s.", topic->leaderless,
                   text_count(view->pool, topic->partitions, "partition"));
}

void rule_asked_topics(const struct view *view)
{
    for (size_t i = 0; i < view->facts->topics.count; i++)
        if (view->facts->topics.items[i].was_asked_for)
            rule_asked_topic(view, &view->facts->topics.items[i]);
}
