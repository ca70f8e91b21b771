#include "collect/bundle.h"
#include "collect/broker_log.h"
#include "host/instance.h"

#include <kwarden/clock.h>

#include <stdlib.h>

#define LOG_MAX_BYTES ((size_t)2 << 20)

/* For the listings of all log dirs together, and as much again for their partitions' files. */
#define LISTINGS_MAX_BYTES ((size_t)16 << 20)

/* A disk that is slow makes progress, and would never meet agent.io_timeout. */
#define READING_MS 60000

static void probe_properties(const void *input, struct fact_sink *sink)
{
    bundle_probe_config(&((const struct part_source *)input)->collection->target.config, sink);
}

static void probe_settings(const void *input, struct fact_sink *sink)
{
    struct options *options = ((const struct part_source *)input)->collection->options;
    const struct settings *settings = &options->settings;
    cleanup(pool_done) struct pool pool = {0};
    if (options->settings_file)
        part_send_file(sink, PART_SETTINGS, "kwarden.conf", options_path(options, options->settings_file), false);
    else
        part_send_file(sink, PART_SETTINGS, "kwarden.conf", DEFAULT_SETTINGS_FILE, true);
    if (options->is_set_up)
        part_send_file(sink, PART_SETTINGS, "kwarden-unit.conf", instance_settings_file(&pool, options->unit_name),
                       false);

    if (settings->controller.token_file)
        part_send_file(sink, PART_SECRET, "the token", settings->controller.token_file, true);
    if (settings->connect.job.password_file)
        part_send_file(sink, PART_SECRET, "the password", settings->connect.job.password_file, true);
}

static void probe_unit(const void *input, struct fact_sink *sink)
{
    bundle_probe_unit(((const struct part_source *)input)->collection->options->unit->name, sink);
}

static void probe_mounts(const void *input, struct fact_sink *sink)
{
    (void)input;
    bundle_probe_mounts(sink);
}

static void probe_logs(const void *input, struct fact_sink *sink)
{
    struct broker_log_job job = collected_log_job(((const struct part_source *)input)->collection, LOG_MAX_BYTES);
    bundle_probe_logs(&job, sink);
}

static void probe_listing(const void *input, struct fact_sink *sink)
{
    const struct part_source *source = input;
    cleanup(free_pointer) char *folder = xstrndup(source->name, strlen(source->name) - 1);
    bundle_probe_dir(source->origin, folder, LISTINGS_MAX_BYTES / source->collection->snapshot->node.dir_count, sink);
}

static void start(struct part_sources *sources, const char *name, const char *origin,
                  void (*probe)(const void *, struct fact_sink *), const struct user_fact *user)
{
    struct part_source *source = xcalloc(1, sizeof(*source));
    *source = (struct part_source){name, origin, .collection = sources->collection};
    source->job = (struct job){.name = "read_for_bundle",
                               .subject = source->name,
                               .run = probe,
                               .input = source,
                               .user = user,
                               .table = &part_table,
                               .facts = &source->facts,
                               .deadline_ms = clock_now_ms() + READING_MS};
    ARRAY_PUSH(sources->all, source);
    job_start(&source->job);
}

void collect_parts(const struct collection *collection, struct part_sources *out)
{
    const struct user_fact *broker = &collection->snapshot->user.user;
    const struct node_config *node = &collection->snapshot->node;
    out->collection = collection;
    start(out, "server.properties", collection->target.config.path, probe_properties, broker);
    start(out, "kwarden.conf", "", probe_settings, NULL);
    if (collection->target.has_unit)
        start(out, "unit/", collection->options->unit->name, probe_unit, NULL);
    start(out, "mountinfo", "", probe_mounts, NULL);
    for (size_t i = 0; i < node->dir_count; i++)
        start(out, pool_printf(&out->pool, "dirs/%zu/", i + 1), node->dirs[i].path, probe_listing, broker);

    /* It reads the journal first, and then becomes the broker's user by itself. */
    start(out, "log/", "", probe_logs, NULL);
    for (size_t i = 0; i < out->all.count; i++)
        job_wait(&out->all.items[i]->job);
}

void part_sources_done(struct part_sources *sources)
{
    for (size_t i = 0; i < sources->all.count; i++) {
        job_done(&sources->all.items[i]->job);
        facts_clear(&part_table, &sources->all.items[i]->facts);
        free(sources->all.items[i]);
    }
    free(sources->all.items);
    pool_done(&sources->pool);
}
