/* The connectors and their tasks. Configs and traces hold secrets, so neither leaves this worker. */
#include "cluster/probe/handle.h"
#include "connect/probe/database_ping.h"
#include "connect/probe/sinks.h"
#include "connect/probe/worker_identity.h"

#include <kwarden/clock.h>

#include <errno.h>
#include <sys/param.h>

#define DATABASE_TIMEOUT_MS 2000

struct task_listing {
    const struct connect_query *query;
    struct fact_sink *sink;
    json_t *own_workers, *databases; /* Answers that are known already. */
    uint64_t databases_until_ms;
    struct pool pool;
};

static bool is_own(struct task_listing *listing, const char *worker)
{
    if (!json_object_get(listing->own_workers, worker)) {
        probe_step(listing->sink, "looking up a worker's name");
        json_object_set_new(listing->own_workers, worker, json_boolean(worker_is_own(listing->query->job, worker)));
    }
    return json_is_true(json_object_get(listing->own_workers, worker));
}

static enum database_state ask_database(struct task_listing *listing, const char *url, bool is_on_own_worker)
{
    const char *key = pool_printf(&listing->pool, "%d %s", is_on_own_worker, url);
    if (!json_object_get(listing->databases, key) && clock_now_ms() < listing->databases_until_ms) {
        probe_step(listing->sink, "trying a database");
        json_object_set_new(listing->databases, key,
                            json_integer(database_ping(url, is_on_own_worker, DATABASE_TIMEOUT_MS)));
    }
    return (enum database_state)json_integer_value(json_object_get(listing->databases, key));
}

static bool wants_database(const struct connect_query *query, const char *connector, const struct trouble_fact *trouble)
{
    if (!query->pings_databases || !query->history)
        return query->pings_databases;
    return restart_history_wants_database(query->history, query->policy, connector, trouble, clock_wall_ms());
}

static void send_trouble(struct task_listing *listing, const char *name, const json_t *config, const json_t *status,
                         struct trouble_fact trouble)
{
    const struct connect_query *query = listing->query;
    trouble.state = state_of_status(status);
    if (trouble.state != WORK_FAILED && trouble.state != WORK_UNASSIGNED)
        return;

    TEXT_COPY(trouble.worker, text_in(status, "worker_id"));
    if (trouble.state == WORK_FAILED) {
        trouble.is_on_own_worker = is_own(listing, text_in(status, "worker_id"));
        trouble.cause = cause_of_trace(text_in(status, "trace"), &query->job->signatures);
    }
    if (trouble.cause.awaits_database && wants_database(query, name, &trouble))
        trouble.database = ask_database(listing, text_in(config, "connection.url"), trouble.is_on_own_worker);
    FACT_SEND(listing->sink, FACT_TROUBLE, &trouble);
}

/* The defaults are those of Confluent's. Debezium's has the same class name, and other settings. */
static struct jdbc_retries retries_of(const json_t *config)
{
    const char *class = text_in(config, "connector.class");
    return (struct jdbc_retries){
        strstr(class, "JdbcSink") && !strstr(class, "debezium"),  number_in_config(config, "connection.attempts", 3),
        number_in_config(config, "connection.backoff.ms", 10000), number_in_config(config, "max.retries", 10),
        number_in_config(config, "retry.backoff.ms", 3000),       number_in_config(config, "errors.retry.timeout", 0)};
}

static void send_connector(struct task_listing *listing, uint32_t index, const char *name, const json_t *connector)
{
    const json_t *status = json_object_get(connector, "status"), *tasks = json_object_get(status, "tasks");
    const json_t *config = config_of(connector), *own = json_object_get(status, "connector");
    struct connector_fact fact = {.name_is_cut = strlen(name) >= sizeof(fact.name),
                                  .state = state_of_status(own),
                                  .tasks = (uint32_t)json_array_size(tasks),
                                  .jdbc = retries_of(config)};
    TEXT_COPY(fact.name, name);
    for (size_t i = 0; i < fact.tasks; i++)
        fact.running += state_of_status(json_array_get(tasks, i)) == WORK_RUNNING;
    FACT_SEND(listing->sink, FACT_CONNECTOR, &fact);

    send_trouble(listing, name, config, own, (struct trouble_fact){.connector = index, .task = THE_CONNECTOR});
    for (size_t i = 0; i < fact.tasks; i++) {
        json_int_t id = json_integer_value(json_object_get(json_array_get(tasks, i), "id"));
        send_trouble(listing, name, config, json_array_get(tasks, i),
                     (struct trouble_fact){.connector = index, .task = (int32_t)MAX(0, MIN(id, INT32_MAX))});
    }
}

static void send_connectors(const struct connect_query *query, json_t *connectors, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *own_workers = json_object(), *databases = json_object();
    struct task_listing listing = {query, sink, own_workers, databases, clock_now_ms() + query->job->timeout_ms, {{0}}};
    uint32_t index = 0;
    for (void *at = json_object_iter(connectors); at; at = json_object_iter_next(connectors, at))
        send_connector(&listing, index++, json_object_iter_key(at), json_object_iter_value(at));
    pool_done(&listing.pool);
}

void probe_connect(const struct connect_query *query, struct fact_sink *sink)
{
    cleanup(rest_close) struct rest rest;
    cleanup(json_decrefp) json_t *connectors = rest_open(&rest, query->job) ? rest_list_connectors(&rest, sink) : NULL;
    struct rest_fact fact = {.reading = reading_of(connectors                                 ? 0
                                                   : rest.status == 401 || rest.status == 403 ? -EACCES
                                                   : rest.status == 409                       ? -EAGAIN
                                                                                              : -EIO)};
    TEXT_COPY(fact.problem, rest.problem ? rest.problem : "");
    if (connectors)
        send_connectors(query, connectors, sink);
    FACT_SEND(sink, FACT_REST, &fact);

    if (connectors && query->checks_hdfs)
        probe_hdfs(query->job, connectors, sink);
    if (connectors && query->cluster)
        probe_offsets(query, connectors, sink);
}
