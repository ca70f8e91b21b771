#include <kwarden/snapshot.h>

#include <stdlib.h>

struct snapshot *snapshot_new(void)
{
    return xcalloc(1, sizeof(struct snapshot));
}

void snapshot_resolve_node(struct snapshot *snapshot, const char *working_dir)
{
    const struct config_file_fact *file = &snapshot->config.file;
    if (reading_is_known(file->reading) && file->syntax_error_line == 0)
        node_config_resolve(snapshot->config.settings, working_dir, &snapshot->node);
}

void snapshot_resolve(struct snapshot *snapshot, const char *working_dir)
{
    snapshot_resolve_node(snapshot, working_dir);
    snapshot->dirs = xcalloc(snapshot->node.dir_count, sizeof(*snapshot->dirs));
}

void snapshot_free(struct snapshot **snapshot)
{
    struct snapshot *s = *snapshot;
    if (!s)
        return;

    for (size_t i = 0; i < s->node.dir_count + s->former_count; i++)
        dir_facts_done(&s->dirs[i]);
    facts_clear(&config_table, &s->config);
    facts_clear(&host_table, &s->host);
    facts_clear(&jvm_table, &s->jvm);
    facts_clear(&kernel_table, &s->kernel);
    facts_clear(&pin_table, &s->pins);
    facts_clear(&measurement_table, &s->recoveries);
    facts_clear(&standing_table, &s->standings);
    free(s->dirs);
    node_config_done(&s->node);
    free(s);
    *snapshot = NULL;
}
