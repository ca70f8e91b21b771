#include "cli/reach.h"

static const char *path_or_null(struct options *options, const char *path)
{
    return path ? options_path(options, path) : NULL;
}

struct cluster_argument reach_argument(struct options *options, const struct target *target,
                                       const struct snapshot *snapshot)
{
    const struct cluster_settings *settings = &options->settings.cluster;
    struct client_job client = {
        .bootstrap = settings->bootstrap,
        .client_file = path_or_null(options, settings->client_file),
        .samza_system = settings->samza_system,
        .file_names_servers =
            options_gave(options, "cluster.client_properties") && !options_gave(options, "cluster.bootstrap_servers"),
        .node = target ? &target->config : NULL,
        .timeout_ms = settings->timeout_ms,
    };
    return (struct cluster_argument){
        .job = {client, snapshot, NOT_KNOWN, options->topics,
                path_or_null(options, options->settings.connect.job.worker_file), options->settings.report_topic, NULL},
        .user = snapshot ? &snapshot->user.user : NULL,
    };
}

struct cluster_input reach_input(struct options *options, const struct snapshot *snapshot, const struct report *node)
{
    const struct settings *settings = &options->settings;
    return (struct cluster_input){
        .snapshot = snapshot,
        .node = node,
        .version = settings->version.text[0] || !snapshot ? settings->version : snapshot->config.jar.version,
        .slow_ms = settings->cluster.slow_ms,
        .now = time(NULL),
        .worker_file = settings->connect.job.worker_file,
    };
}

struct peers reach_peers(struct options *options, const struct client_job *client)
{
    cleanup(free_pointer) char *way = xasprintf("%s\n%s\n%s", client->bootstrap ? client->bootstrap : "",
                                                client->client_file ? client->client_file : "",
                                                client->node && !client->bootstrap ? client->node->path : "");
    return (struct peers){options_state_dir(options), text_digest(way), NULL};
}

void reach_add_peers(struct options *options, struct survey *survey, struct client_job *client)
{
    cleanup(errand_done) struct errand errand = {0};
    struct peers peers = reach_peers(options, client);
    survey_run(survey, task_for_reading_peers(&peers, &errand));
    if (errand.text.size > 0)
        client->peers = pool_printf(&options->settings.pool, "%s", errand.text.data);
}
