#include "config/client.h"

struct client_job options_client(const struct options *options, const struct target *target,
                                 const struct user_fact *user, const char *peers)
{
    const struct cluster_settings *settings = &options->settings.cluster;
    return (struct client_job){
        .bootstrap = settings->bootstrap,
        .client_file = settings->client_file,
        .samza_system = settings->samza_system,
        .file_names_servers =
            options_gave(options, "cluster.client_properties") && !options_gave(options, "cluster.bootstrap_servers"),
        .peers = peers,
        .node = target->config.path ? &target->config : NULL,
        .user = user,
        .timeout_ms = settings->timeout_ms,
    };
}

uint64_t options_route_digest(const struct options *options, const struct target *target)
{
    const struct cluster_settings *settings = &options->settings.cluster;
    cleanup(free_pointer) char *way = xasprintf("%s\n%s\n%s", settings->bootstrap ? settings->bootstrap : "",
                                                settings->client_file ? settings->client_file : "",
                                                target->config.path && !settings->bootstrap ? target->config.path : "");
    return text_digest(way);
}
