#include <kwarden/connect_facts.h>

#include <stdlib.h>

#define MAX_OF_A_KIND 200000

const char *work_state_name(enum work_state state)
{
    static const char *const names[WORK_STATE_COUNT] = {"OTHER",   "RUNNING",    "FAILED",    "PAUSED",
                                                        "STOPPED", "RESTARTING", "UNASSIGNED"};
    return names[state];
}

static bool add_connector(struct connect_facts *facts, const void *data, size_t size)
{
    struct connector_fact connector;
    if (!TAKE(&connector) || connector.state >= WORK_STATE_COUNT || facts->connectors.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(connector.name);
    ARRAY_PUSH(facts->connectors, connector);
    return true;
}

static bool add_trouble(struct connect_facts *facts, const void *data, size_t size)
{
    struct trouble_fact trouble;
    if (!TAKE(&trouble) || trouble.connector >= facts->connectors.count || trouble.state >= WORK_STATE_COUNT ||
        trouble.cause.kind > CAUSE_PERMANENT || facts->troubles.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(trouble.worker), TEXT_END(trouble.cause.name), TEXT_END(trouble.cause.line),
        TEXT_END(trouble.cause.remedy);
    ARRAY_PUSH(facts->troubles, trouble);
    return true;
}

static bool add_lag(struct connect_facts *facts, const void *data, size_t size)
{
    struct lag_fact lag;
    if (!TAKE(&lag) || lag.connector >= facts->connectors.count || facts->lags.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(lag.topic);
    ARRAY_PUSH(facts->lags, lag);
    return true;
}

static bool add_hdfs_dir(struct connect_facts *facts, const void *data, size_t size)
{
    struct hdfs_dir_fact dir;
    if (!TAKE(&dir) || dir.connector >= facts->connectors.count || facts->hdfs_dirs.count == MAX_OF_A_KIND)
        return false;

    TEXT_END(dir.path), TEXT_END(dir.user), TEXT_END(dir.problem), TEXT_END(dir.names.path), TEXT_END(dir.space.path);
    ARRAY_PUSH(facts->hdfs_dirs, dir);
    return true;
}

bool connect_facts_add(void *connect_facts, enum fact_type type, const void *data, size_t size)
{
    struct connect_facts *facts = connect_facts;
    bool taken = (type == FACT_REST && TAKE(&facts->rest)) || (type == FACT_CLIENT && TAKE(&facts->client)) ||
                 (type == FACT_LAGS && TAKE(&facts->lags_read)) || (type == FACT_NAMENODE && TAKE(&facts->namenode));
    TEXT_END(facts->rest.problem), TEXT_END(facts->client.problem), TEXT_END(facts->lags_read.problem);
    TEXT_END(facts->namenode.problem), TEXT_END(facts->namenode.safe_mode);
    return taken || (type == FACT_CONNECTOR && add_connector(facts, data, size)) ||
           (type == FACT_TROUBLE && add_trouble(facts, data, size)) ||
           (type == FACT_LAG && add_lag(facts, data, size)) ||
           (type == FACT_HDFS_DIR && add_hdfs_dir(facts, data, size));
}

void connect_facts_done(struct connect_facts *facts)
{
    free(facts->connectors.items);
    free(facts->troubles.items);
    free(facts->lags.items);
    free(facts->hdfs_dirs.items);
    memset(facts, 0, sizeof(*facts));
}
