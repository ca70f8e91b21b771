/* The user that the workers run as: the broker's, as far as it can be told. */
#include "host/user.h"
#include "collect/watched_dirs.h"

static uint64_t period_ms(const struct source *source)
{
    const struct user_facts *facts = source->facts;
    return facts->viewpoint == VIEW_FOREIGN ? EVERY_ROUND : every_scan_interval(source);
}

static void adopt(struct source *source, struct user_facts *fresh)
{
    struct collection *collection = source->collection;
    struct user_facts *facts = source->facts;
    user_settle(&collection->target, fresh);
    if (collection->is_watching &&
        (fresh->user.uid != facts->user.uid || fresh->user.group_count != facts->user.group_count)) {
        collect_request(collection, COLLECT_CONFIG);
        watched_dirs_request_scans(collection);
    }
    *facts = *fresh;
    collection->has_news = true;
}

static bool prepare(struct source *source)
{
    if (user_needs_probe(&source->collection->target))
        return true;

    if (source->is_new)
        adopt(source, &(struct user_facts){0});
    return false;
}

static void probe(const void *input, struct fact_sink *sink)
{
    const struct collection *collection = input;
    probe_step(sink, "looking up the broker's user");
    user_probe(&collection->target, sink);
}

/* The name service may be down, or the dirs unmounted, and the user is still the same. */
static void take(struct source *source)
{
    struct user_facts *fresh = source->fresh;
    if (reading_is_known(fresh->user.reading) || source->is_new || job_has_failed(source->facts))
        adopt(source, fresh);
}

static void adjust_failure(const struct source *source, struct job_failure *failure, struct pool *pool)
{
    failure->id = FINDING_USER_NOT_BROKER;
    failure->subject = config_path_of(source, pool);
}

const struct collector user_collector = {
    .name = "user",
    .table = &user_table,
    IN_SNAPSHOT(user),
    .in_check = true,
    .period_ms = period_ms,
    .prepare = prepare,
    .probe = probe,
    .take = take,
    .adjust_failure = adjust_failure,
};
