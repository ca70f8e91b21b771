#include "daemon/publisher.h"
#include "daemon/lookout.h"
#include "daemon/outlets.h"
#include "daemon/rounds.h"

#include <stdlib.h>

#define FAILURES_TO_REPORT 3

struct publisher {
    struct slot slot;
    struct cluster_facts facts;
    uv_timer_t pause;
    bool is_due;
    unsigned failures;
    int64_t node_id; /* The latest that was known: a report that has lost it is one that the fleet must see. */
    char problem[2 * DETAIL_SIZE];
};

static void start_if_due(void *context)
{
    struct daemon *daemon = context;
    struct publisher *publisher = daemon->publisher;
    if (daemon->report.time && daemon->report.node_id != NOT_KNOWN)
        publisher->node_id = daemon->report.node_id;
    if (!publisher->is_due || !daemon_settings(daemon)->report_topic || publisher->node_id == NOT_KNOWN ||
        publisher->slot.worker || uv_is_active((uv_handle_t *)&publisher->pause) || !lookout_argument(daemon))
        return;

    cleanup(json_decrefp) json_t *document = outlets_document(daemon);
    cleanup(free_pointer) char *value = json_dumps(document, JSON_COMPACT);
    struct cluster_argument argument = *lookout_argument(daemon);
    argument.job.node_id = publisher->node_id;
    argument.value = value ? value : "{}";

    struct task task = task_for_publishing(&argument, &publisher->facts);
    publisher->is_due = false;
    slot_start(&publisher->slot, &daemon->survey.crew, &task);
}

static void on_pause_over(uv_timer_t *timer)
{
    start_if_due(timer->data);
}

static void on_end(void *context)
{
    struct daemon *daemon = context;
    struct publisher *publisher = daemon->publisher;
    cleanup(pool_done) struct pool pool = {0};
    const char *problem = fleet_problem(&pool, &publisher->facts);
    bool was_reported = publisher->failures >= FAILURES_TO_REPORT;
    lookout_learn(daemon, &publisher->facts);
    publisher->failures = problem ? publisher->failures + 1 : 0;
    if (problem) {
        TEXT_COPY(publisher->problem, problem);
        publisher->is_due = true;
        uv_timer_start(&publisher->pause, on_pause_over, daemon_retry_ms(daemon, publisher->failures), 0);
    }
    start_if_due(daemon);
    if (was_reported != (publisher->failures >= FAILURES_TO_REPORT))
        rounds_take_news(daemon);
}

void publisher_request(struct daemon *daemon)
{
    daemon->publisher->is_due = true;
    start_if_due(daemon);
}

void publisher_restart(struct daemon *daemon)
{
    uv_timer_stop(&daemon->publisher->pause);
    slot_cancel(&daemon->publisher->slot);
    publisher_request(daemon);
}

void publisher_add_findings(const struct daemon *daemon, struct report *report)
{
    const char *topic = daemon_settings(daemon)->report_topic;
    if (topic && daemon->publisher->failures >= FAILURES_TO_REPORT)
        daemon_note(daemon, report, FINDING_REPORT_UNPUBLISHED, topic, "The latest try to write the report failed: %s.",
                    daemon->publisher->problem);
    else if (topic && daemon->publisher->node_id == NOT_KNOWN && report->node_id == NOT_KNOWN)
        daemon_note(daemon, report, FINDING_REPORT_UNPUBLISHED, topic,
                    "Reports are keyed by node id, and none is known here.");
}

void publisher_begin(struct daemon *daemon)
{
    struct publisher *publisher = daemon->publisher = xcalloc(1, sizeof(*publisher));
    publisher->slot = (struct slot){NULL, on_end, start_if_due, daemon};
    publisher->node_id = NOT_KNOWN;
    daemon_init_timer(daemon, &publisher->pause);
}

void publisher_end(struct daemon *daemon)
{
    cluster_facts_done(&daemon->publisher->facts);
    free(daemon->publisher);
}
