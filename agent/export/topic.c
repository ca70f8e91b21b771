/* The report as a record in the cluster's topic, under this node's id, for `kwarden fleet`. */
#include "config/client.h"
#include "export/exporter.h"

struct state {
    struct cluster_facts facts;
    uint64_t route; /* Of the peers, when the job began. A reload may change it meanwhile. */
    bool has_node_id;
    int64_t node_id; /* The latest that was known: a report that has lost it is one that the fleet must see. */
};

static const char *address(const struct export_input *input, struct pool *pool)
{
    (void)pool;
    return input->options->settings.report_topic;
}

static bool wants(struct export *export, const struct report_news *news)
{
    struct state *state = export->state;
    if (export->input->report->node_id != NOT_KNOWN) {
        state->has_node_id = true;
        state->node_id = export->input->report->node_id;
    }
    return news->has_changed || news->is_periodic;
}

static void clear_facts(struct export *export)
{
    cluster_facts_done(&((struct state *)export->state)->facts);
}

static bool prepare(struct export *export, struct job *job)
{
    struct state *state = export->state;
    const struct settings *settings = &export->input->options->settings;
    if (!state->has_node_id || !export->input->peers->are_read)
        return false;

    clear_facts(export);
    state->route = export->input->peers->route;
    job->subject = settings->report_topic;
    job->table = &cluster_table;
    job->facts = &state->facts;
    job->timeout_ms = job_network_timeout_ms(settings->cluster.timeout_ms);
    return true;
}

static void send_report(const void *own, struct fact_sink *sink)
{
    const struct export *export = own;
    const struct export_input *input = export->input;
    const struct state *state = export->state;
    struct client_job client =
        options_client(input->options, input->target, &input->snapshot->user.user, input->peers->addresses);
    cleanup(json_decrefp) json_t *document = json_of_daemon_report(input->report, &input->daemon);
    cleanup(free_pointer) char *value = json_dumps(document, JSON_COMPACT);
    fleet_publish(&client, input->options->settings.report_topic, state->node_id, value ? value : "{}", sink);
}

static const char *finish(struct export *export, struct pool *pool)
{
    const struct state *state = export->state;
    const struct cluster_facts *facts = &state->facts;
    if (state->route == export->input->peers->route)
        peers_learn(export->input->peers, facts, export->input->report->cluster_id);
    export->remedy = fleet_remedy(facts);
    return fleet_problem(pool, facts);
}

static void judge(const struct export *export, struct report *report)
{
    if (!((const struct state *)export->state)->has_node_id && report->node_id == NOT_KNOWN)
        report_add(report, FINDING_REPORT_UNPUBLISHED, OUTCOME_NONE, export->input->options->settings.report_topic,
                   "Reports are keyed by node id, and none is known here.")
            ->remedy = "Run kwarden check, which says why the node's id is not known. On a host without a broker, "
                       "unset report.topic.";
}

const struct exporter topic_exporter = {
    .name = "publish_report",
    .state_size = sizeof(struct state),
    .address = address,
    .wants = wants,
    .prepare = prepare,
    .send = send_report,
    .finish = finish,
    .is_remote = true,
    .is_cancelled_by_reload = true,
    .failure_text = "The latest try to write the report failed",
    .finding = FINDING_REPORT_UNPUBLISHED,
    .judge = judge,
    .free_state = clear_facts,
};
