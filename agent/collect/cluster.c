#include "collect/cluster.h"
#include "collect/broker.h"
#include "collect/jvm.h"
#include "collect/registrations.h"
#include "config/client.h"

/* The daemon's latest look at the cluster, or the first of those in a row that have missed its serving broker. */
struct look {
    bool misses_own_node;
    uint64_t began_ms, ended_ms;
};

struct client_job collected_client(const struct collection *collection)
{
    return options_client(collection->options, &collection->target, &collection->snapshot->user.user,
                          collection->peers.addresses);
}

static bool is_registered_as_broker(const struct collection *collection)
{
    const struct registration_facts *log = collected_registrations(collection);
    for (size_t i = 0; i < log->all.count; i++)
        if (!log->all.items[i].is_controller && log->all.items[i].node_id == collection->snapshot->node.node_id)
            return true;
    return false;
}

struct cluster_input cluster_input_of(const struct collection *collection, const struct report *node)
{
    const struct settings *settings = &collection->options->settings;
    bool has_node = collection_has_node(collection);
    const struct lock_fact *running = snapshot_broker_lock(collection->snapshot);
    struct kafka_version version =
        settings->version.text[0] ? settings->version : *snapshot_installed_version(collection->snapshot);
    return (struct cluster_input){
        .snapshot = has_node ? collection->snapshot : NULL,
        .node = has_node ? node : NULL,
        .version = running && running->holder_version.text[0] ? running->holder_version : version,
        .slow_ms = settings->cluster.slow_ms,
        .now = time(NULL),
        .is_registered_as_broker = is_registered_as_broker(collection),
        .worker_file = settings->connect.job.worker_file,
    };
}

struct fleet_input {
    struct client_job client;
    const char *topic;
};

static void probe_reports(const void *fleet_input, struct fact_sink *sink)
{
    const struct fleet_input *input = fleet_input;
    probe_fleet(&input->client, input->topic, sink);
}

void collect_fleet(struct collection *collection, const char *topic, struct cluster_facts *out)
{
    collect(collection, COLLECT_PEERS);
    struct fleet_input input = {collected_client(collection), topic};
    cleanup(job_done) struct job job = {.name = "fleet",
                                        .subject = topic,
                                        .run = probe_reports,
                                        .input = &input,
                                        .table = &cluster_table,
                                        .facts = out,
                                        .timeout_ms = job_network_timeout_ms(input.client.timeout_ms)};
    job_run(&job);
}

/* The daemon waits for its first report, which has the node's id. */
static uint64_t period_ms(const struct source *source)
{
    const struct cluster_settings *settings = &settings_of(source)->cluster;
    return settings->is_set && source->collection->report ? settings->interval_ms : 0;
}

/* The daemon looks too often to start a JVM for it. A broker that runs shows where its jars are. */
bool may_run_java(const struct collection *collection)
{
    const struct target *target = &collection->target;
    const struct lock_fact *running = snapshot_broker_lock(collection->snapshot);
    return !collection->is_watching && (target->config.home || target->has_unit ||
                                        collection->snapshot->config.jar.libs[0] || (running && running->pid));
}

static unsigned questions_of(const struct collection *collection)
{
    const struct node_config *node = &collection->snapshot->node;
    unsigned quorum =
        node_needs_controllers(node) || !collection_has_node(collection) ? QUESTION_BIT(QUESTION_QUORUM) : 0;
    unsigned moves = node->broker ? QUESTION_BIT(QUESTION_MOVES) : 0;
    switch (collection->target.interest) {
    case INTEREST_ALL:
        return quorum | QUESTION_BIT(QUESTION_DIRS);
    case INTEREST_STOP:
        return quorum | moves;
    case INTEREST_RETURN:
        return node->controller ? quorum | moves : moves;
    default:
        return 0;
    }
}

static bool prepare(struct source *source)
{
    source->job.timeout_ms = job_network_timeout_ms(settings_of(source)->cluster.timeout_ms);
    if (may_run_java(source->collection))
        source->job.timeout_ms += JAVA_CLIENT_START_MS;
    return true;
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct collection *collection = input;
    const struct options *options = collection->options;
    bool has_node = collection_has_node(collection);
    struct cluster_job job = {
        .client = collected_client(collection),
        .snapshot = has_node ? collection->snapshot : NULL,
        .node_id = has_node ? collection->report->node_id : NOT_KNOWN,
        .topics = options->topics,
        .worker_file = options->settings.connect.job.worker_file,
        .report_topic = options->settings.report_topic,
        .questions = questions_of(collection),
        .is_about_node = collection->target.interest == INTEREST_STOP || collection->target.interest == INTEREST_RETURN,
        .voters = collected_voters(collection),
    };
    struct jvm_job java = collected_jvm_job(collection);
    if (may_run_java(collection))
        job.client.java = &java;
    if (job.client.java && !has_node && java.config->home)
        jar_look_in_home(java.config->home, &collection->snapshot->config.jar);
    probe_cluster(&job, sink);
}

static bool misses_own_node(const struct cluster_facts *facts, const struct snapshot *snapshot, int64_t node_id)
{
    for (size_t i = 0; i < facts->links.count; i++)
        if (link_is_own_and_down(&facts->links.items[i], &snapshot->node))
            return true;
    return snapshot->node.broker && reading_is_known(facts->cluster.reading) && !cluster_find_broker(facts, node_id);
}

/* A broker that the cluster misses may have stopped since it was last asked. */
static void take(struct source *source)
{
    struct collection *collection = source->collection;
    struct look *look = source->state;
    source_adopt(source);
    if (!collection->is_watching)
        return;

    peers_learn(&collection->peers, source->facts, collection->report->cluster_id);
    bool misses = misses_own_node(source->facts, collection->snapshot, collection->report->node_id);
    if (misses)
        collect_request(collection, COLLECT_BROKER);

    /* What stood before stands on, or it would clear and come back at every look. */
    bool stands = look->misses_own_node && broker_served_throughout(collection, look->began_ms, look->ended_ms);
    if (!misses || !stands)
        *look = (struct look){misses, source->started_ms, source->ended_ms};
}

/* The daemon has one report for the node and the cluster. */
static bool judge(const struct source *source, struct report *report)
{
    const struct collection *collection = source->collection;
    const struct look *look = source->state;
    struct cluster_input input = cluster_input_of(collection, collection->is_watching ? report : collection->report);
    input.may_have_been_down = look->misses_own_node && report->broker_state != BROKER_NOT_KNOWN &&
                               (report->broker_state != BROKER_SERVING ||
                                !broker_served_throughout(collection, look->began_ms, look->ended_ms));
    return cluster_judge(source->facts, &input, report);
}

static void adjust_failure(const struct source *source, struct job_failure *failure, struct pool *pool)
{
    (void)source, (void)pool;
    *failure = CLUSTER_FAILURE;
}

const struct collector cluster_collector = {
    .name = "cluster",
    .table = &cluster_table,
    .state_size = sizeof(struct look),
    .is_remote = true,
    .needs = COLLECT_REGISTRATIONS | COLLECT_PEERS,
    .follows = COLLECT_REGISTRATIONS, /* So that a voter which was just removed is not reported as down. */
    .fills = SECTION_LINKS | SECTION_CLUSTER,
    .period_ms = period_ms,
    .prepare = prepare,
    .probe = probe,
    .take = take,
    .judge = judge,
    .adjust_failure = adjust_failure,
};
