#include "collect/watched_dirs.h"
#include "collect/watched_dir.h"

#include <kwarden/clock.h>

#include <errno.h>
#include <stdlib.h>

/* A dir in whose files something critical was found is scanned this much more often, so that a fix soon shows. */
#define FASTER_WHILE_DAMAGED 10

struct watches {
    ARRAY(struct watch *) all;
};

static struct watches *watches_of(const struct collection *collection)
{
    return source_of(collection, COLLECT_WATCHED_DIRS)->state;
}

#define FOR_EACH_WATCH(watch, collection)                                                                              \
    for (size_t next = 0; next < watches_of(collection)->all.count; next++)                                            \
        for (struct watch * (watch) = watches_of(collection)->all.items[next]; (watch) && (watch)->facts;              \
             (watch) = NULL)

/* The snapshot's dirs, as they are put in a new order. */
struct layout {
    struct collection *collection;
    struct dir_facts *dirs; /* The snapshot's next. */
    size_t count;
};

static bool is_placed(const struct layout *layout, const struct watch *watch)
{
    for (size_t i = 0; i < layout->count; i++)
        if (watch->facts == &layout->dirs[i])
            return true;
    return false;
}

static void place(struct layout *layout, struct watch *watch)
{
    const struct dir_facts *before = watch->facts;
    watch->facts = &layout->dirs[layout->count++];
    if (before)
        *watch->facts = *before;
    else
        watch_start_over(watch);
}

static struct watch *watch_for(const struct layout *layout, const char *path)
{
    struct watches *watches = watches_of(layout->collection);
    for (size_t i = 0; i < watches->all.count; i++)
        if (text_equal(watches->all.items[i]->path, path) && !is_placed(layout, watches->all.items[i]))
            return watches->all.items[i];

    ARRAY_PUSH(watches->all, watch_new(layout->collection, path));
    return watches->all.items[watches->all.count - 1];
}

static void place_configured(struct layout *layout, const struct node_config *node, const struct log_dir *dir)
{
    struct watch *watch = watch_for(layout, dir->path);
    place(layout, watch);
    if (watch->input.holds_partitions != node_loads_dir(node, dir) || watch->input.holds_metadata != dir->is_metadata) {
        watch_interrupt(watch);
        dir_facts_forget_scan(watch->facts);
        watch->unscanned_ms = clock_now_ms();
    }
    watch->input.holds_partitions = node_loads_dir(node, dir);
    watch->input.holds_metadata = dir->is_metadata;
    watch->is_former = false;
}

/* A disk that has died shows no lock, and is the very one to report. */
static bool is_lock_unreadable(const struct watch *watch)
{
    const struct dir_facts *facts = watch->facts;
    return watch->has_been_locked && !reading_is_known(facts->lock.reading) && facts->lock.reading.error != ENOENT &&
           facts->dir.reading.error != ENOENT;
}

/* A config that names no dirs is broken or half written, and says nothing of which are in use. */
static bool is_still_used(const struct collection *collection, const struct watch *watch)
{
    return watch->facts->lock.held || is_lock_unreadable(watch) || collection->snapshot->node.dir_count == 0;
}

static void place_unconfigured(struct layout *layout, struct watch *watch)
{
    struct node_config *node = &layout->collection->snapshot->node;
    if (is_still_used(layout->collection, watch) && layout->count < MAX_DIRS) {
        node->dirs[layout->count] = (struct log_dir){.text = watch->path, .path = watch->path};
        watch->is_former = true;
        place(layout, watch);
        return;
    }
    watch_interrupt(watch);
    dir_facts_done(watch->facts);
    watch->facts = NULL;
}

static void arrange(struct collection *collection)
{
    struct snapshot *snapshot = collection->snapshot;
    const struct node_config *node = &snapshot->node;
    struct layout layout = {collection,
                            xcalloc(node->dir_count + watches_of(collection)->all.count, sizeof(*layout.dirs)), 0};
    for (size_t i = 0; i < node->dir_count; i++)
        place_configured(&layout, node, &node->dirs[i]);
    FOR_EACH_WATCH (watch, collection)
        if (!is_placed(&layout, watch))
            place_unconfigured(&layout, watch);

    free(snapshot->dirs);
    snapshot->dirs = layout.dirs;
    snapshot->former_count = layout.count - node->dir_count;
}

void watched_dirs_follow_config(struct collection *collection)
{
    struct snapshot *snapshot = collection->snapshot;
    node_config_done(&snapshot->node);
    memset(&snapshot->node, 0, sizeof(snapshot->node));
    snapshot_resolve_node(snapshot, collection->target.config.working_dir);
    arrange(collection);
    watched_dirs_request_scans(collection);
}

void watched_dirs_request_scans(struct collection *collection)
{
    FOR_EACH_WATCH (watch, collection)
        watch->wants_probe = watch->wants_scan = true;
}

static bool has_damaged_files(const struct report *report, const char *path)
{
    for (size_t i = 0; report && i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->severity == SEVERITY_CRITICAL && catalogue_entry(finding->id)->depends_on & SECTION_FILES &&
            finding->paths.count > 0 && text_equal(finding->paths.items[0], path))
            return true;
    }
    return false;
}

static void free_retired(struct watches *watches)
{
    for (size_t i = watches->all.count; i-- > 0;) {
        if (!watches->all.items[i]->facts && !job_is_busy(&watches->all.items[i]->job)) {
            watch_free(watches->all.items[i]);
            watches->all.items[i] = watches->all.items[--watches->all.count];
        }
    }
}

void watched_dirs_settle(struct collection *collection)
{
    FOR_EACH_WATCH (watch, collection)
        watch_drop_dead_lock(watch);

    bool some_are_over = false;
    const struct lock_fact *broker = snapshot_broker_lock(collection->snapshot);
    FOR_EACH_WATCH (watch, collection) {
        watch_update_history(watch, broker);
        some_are_over |= watch->is_former && !is_still_used(collection, watch);
    }
    if (some_are_over)
        arrange(collection);
    free_retired(watches_of(collection));
}

bool watched_dirs_are_newer(const struct collection *collection, uint64_t since_ms, bool scanned)
{
    FOR_EACH_WATCH (watch, collection) {
        const struct dir_facts *facts = watch->facts;
        if (facts->history.muted_until || facts->job.state == JOB_HUNG || facts->job.state == JOB_FAILED)
            continue;

        bool can_be_scanned = reading_is_known(facts->dir.reading) && !watch->is_former;
        if (watch->probed_ms < since_ms || (scanned && can_be_scanned && watch->scanned_ms < since_ms))
            return false;
    }
    return true;
}

static void start_jobs(struct source *source, bool is_due)
{
    FOR_EACH_WATCH (watch, source->collection) {
        uint64_t interval_ms = settings_of(source)->scan_interval_ms;
        if (is_due && has_damaged_files(source->collection->report, watch->path))
            interval_ms /= FASTER_WHILE_DAMAGED;
        watch->scan_is_due |= is_due && !watch->is_scanning && clock_now_ms() - watch->scanned_ms >= interval_ms;
        watch->wants_probe |= is_due;
        watch_start_if_due(watch);
    }
}

/* A long scan holds up only the round in which it began. */
static bool is_running(const struct source *source)
{
    FOR_EACH_WATCH (watch, source->collection)
        if (watch->round == source->collection->round && job_is_running(&watch->job))
            return true;
    return false;
}

static void free_state(struct source *source)
{
    struct watches *watches = source->state;
    for (size_t i = 0; i < watches->all.count; i++)
        watch_free(watches->all.items[i]);
    free(watches->all.items);
}

/* rules_judge() reports a dir whose job has failed, since dirs on one disk share the finding. */
const struct collector watched_dirs_collector = {
    .name = "watched_dirs",
    .state_size = sizeof(struct watches),
    .needs = COLLECT_MUTES | COLLECT_MEMORY,
    .period_ms = every_round,
    .start_jobs = start_jobs,
    .is_running = is_running,
    .free_state = free_state,
};
