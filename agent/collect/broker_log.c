#include "collect/broker_log.h"
#include "collect/jvm.h"

struct broker_log_job collected_log_job(const struct collection *collection, size_t max_bytes)
{
    struct options *options = collection->options;
    const char *named = options->settings.log;
    struct broker_log_job job = {
        .java = collected_jvm_job(collection),
        .user = &collection->snapshot->user.user,
        .max_bytes = max_bytes,
        .only = options->log ? options_path(options, options->log) : NULL,
        .server_log = named && *named ? options_path(options, named) : NULL,
    };
    if (collection->target.has_unit) {
        job.unit = options->unit->name;
        job.output = options->unit->launch.output[0] ? options->unit->launch.output : NULL;
    }
    return job;
}
