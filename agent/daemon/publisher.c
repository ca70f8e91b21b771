#include "daemon/publisher.h"
#include "daemon/courier.h"
#include "daemon/lookout.h"
#include "daemon/outlets.h"

#include <stdlib.h>

struct publisher {
    struct courier courier;
    struct cluster_facts facts;
    int64_t node_id; /* The latest that was known: a report that has lost it is one that the fleet must see. */
};

static bool start(struct daemon *daemon, struct slot *slot)
{
    struct publisher *publisher = daemon->publisher;
    if (!daemon_settings(daemon)->report_topic || publisher->node_id == NOT_KNOWN || !lookout_argument(daemon))
        return false;

    cleanup(json_decrefp) json_t *document = outlets_document(daemon);
    cleanup(free_pointer) char *value = json_dumps(document, JSON_COMPACT);
    struct cluster_argument argument = *lookout_argument(daemon);
    argument.job.node_id = publisher->node_id;
    argument.value = value ? value : "{}";

    struct task task = task_for_publishing(&argument, &publisher->facts);
    slot_start(slot, &daemon->survey.crew, &task);
    return true;
}

static const char *finish(struct daemon *daemon, struct pool *pool)
{
    lookout_learn(daemon, &daemon->publisher->facts);
    return fleet_problem(pool, &daemon->publisher->facts);
}

void publisher_request(struct daemon *daemon)
{
    if (daemon->report.time && daemon->report.node_id != NOT_KNOWN)
        daemon->publisher->node_id = daemon->report.node_id;
    courier_request(&daemon->publisher->courier);
}

void publisher_restart(struct daemon *daemon)
{
    struct courier *courier = &daemon->publisher->courier;
    slot_cancel(&courier->slot);
    if (!daemon_settings(daemon)->report_topic)
        courier_dismiss(courier);
    courier_hurry(courier);
}

void publisher_add_findings(const struct daemon *daemon, struct report *report)
{
    const char *topic = daemon_settings(daemon)->report_topic, *problem = courier_problem(&daemon->publisher->courier);
    if (topic && problem)
        daemon_note(daemon, report, FINDING_REPORT_UNPUBLISHED, topic, "The latest try to write the report failed: %s.",
                    problem);
    else if (topic && daemon->publisher->node_id == NOT_KNOWN && report->node_id == NOT_KNOWN)
        daemon_note(daemon, report, FINDING_REPORT_UNPUBLISHED, topic,
                    "Reports are keyed by node id, and none is known here.");
}

void publisher_begin(struct daemon *daemon)
{
    struct publisher *publisher = daemon->publisher = xcalloc(1, sizeof(*publisher));
    publisher->node_id = NOT_KNOWN;
    courier_begin(&publisher->courier, daemon, (struct courier_route){start, finish});
}

void publisher_end(struct daemon *daemon)
{
    cluster_facts_done(&daemon->publisher->facts);
    free(daemon->publisher);
}
