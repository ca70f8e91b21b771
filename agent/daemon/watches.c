#include "daemon/watches.h"
#include "daemon/watch.h"

#include <errno.h>
#include <stdlib.h>

/* A dir in whose files something critical was found is scanned this much more often, so that a fix soon shows. */
#define FASTER_WHILE_DAMAGED 10

struct watches {
    ARRAY(struct watch *) all;
};

#define FOR_EACH_WATCH(watch, daemon)                                                                                  \
    for (size_t next = 0; next < (daemon)->watches->all.count; next++)                                                 \
        for (struct watch * (watch) = (daemon)->watches->all.items[next]; (watch) && (watch)->facts; (watch) = NULL)

struct layout {
    struct daemon *daemon;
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
    struct dir_facts *facts = &layout->dirs[layout->count++];
    if (watch->facts) {
        *facts = *watch->facts;
    } else {
        watch->marks = (struct marks){0};
        watch->unscanned_ms = daemon_now_ms(layout->daemon);
        watch->wants_look = true;
        if (watch->slot.worker)
            facts->run = (struct run){RUN_HUNG, {"waiting for an earlier look to end"}, ""};
    }
    watch->facts = facts;
}

static struct watch *watch_for(const struct layout *layout, const char *path)
{
    struct watches *watches = layout->daemon->watches;
    for (size_t i = 0; i < watches->all.count; i++)
        if (text_equal(watches->all.items[i]->path, path) && !is_placed(layout, watches->all.items[i]))
            return watches->all.items[i];

    ARRAY_PUSH(watches->all, watch_new(layout->daemon, path));
    return watches->all.items[watches->all.count - 1];
}

static void place_configured(struct layout *layout, const struct node_config *node, const struct log_dir *dir)
{
    struct watch *watch = watch_for(layout, dir->path);
    place(layout, watch);
    if (watch->argument.job.holds_partitions != node_loads_dir(node, dir) ||
        watch->argument.job.holds_metadata != dir->is_metadata) {
        watch_interrupt(watch);
        dir_facts_forget_scan(watch->facts);
        watch->unscanned_ms = daemon_now_ms(layout->daemon);
    }
    watch->argument.job.holds_partitions = node_loads_dir(node, dir);
    watch->argument.job.holds_metadata = dir->is_metadata;
    watch->is_former = false;
}

/* A disk that has died shows no lock, and is the very one to report. */
static bool is_lock_out_of_sight(const struct watch *watch)
{
    const struct dir_facts *facts = watch->facts;
    return watch->has_been_locked && !reading_is_known(facts->lock.reading) && facts->lock.reading.error != ENOENT &&
           facts->dir.reading.error != ENOENT;
}

/* A config that names no dirs is broken or half written, and says nothing of which are in use. */
static bool is_still_used(const struct daemon *daemon, const struct watch *watch)
{
    return watch->facts->lock.held || is_lock_out_of_sight(watch) || daemon->snapshot->node.dir_count == 0;
}

static void place_unconfigured(struct layout *layout, struct watch *watch)
{
    struct node_config *node = &layout->daemon->snapshot->node;
    if (is_still_used(layout->daemon, watch) && layout->count < MAX_DIRS) {
        node->dirs[layout->count] = (struct log_dir){.text = watch->path, .path = watch->path};
        watch->is_former = true;
        place(layout, watch);
        return;
    }
    watch_interrupt(watch);
    dir_facts_done(watch->facts);
    watch->facts = NULL;
}

static void arrange(struct daemon *daemon)
{
    struct snapshot *snapshot = daemon->snapshot;
    const struct node_config *node = &snapshot->node;
    struct layout layout = {daemon, xcalloc(node->dir_count + daemon->watches->all.count, sizeof(*layout.dirs)), 0};
    for (size_t i = 0; i < node->dir_count; i++)
        place_configured(&layout, node, &node->dirs[i]);
    FOR_EACH_WATCH (watch, daemon)
        if (!is_placed(&layout, watch))
            place_unconfigured(&layout, watch);

    free(snapshot->dirs);
    snapshot->dirs = layout.dirs;
    snapshot->former_count = layout.count - node->dir_count;
}

void watches_follow_config(struct daemon *daemon)
{
    struct snapshot *snapshot = daemon->snapshot;
    node_config_done(&snapshot->node);
    memset(&snapshot->node, 0, sizeof(snapshot->node));
    snapshot_resolve_node(snapshot, daemon->target.config.working_dir);
    arrange(daemon);
    watches_ask_for_scans(daemon);
}

void watches_start_due(struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon)
        watch_start_if_due(watch);
}

void watches_ask_for_scans(struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon)
        watch->wants_look = watch->wants_scan = true;
    watches_start_due(daemon);
}

static bool has_damaged_files(const struct report *report, const char *path)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        if (finding->severity == SEVERITY_CRITICAL && finding_rests_on(finding->id) & SEES_FILES &&
            finding->paths.count > 0 && text_equal(finding->paths.items[0], path))
            return true;
    }
    return false;
}

void watches_begin_round(struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon) {
        uint64_t interval_ms = daemon_settings(daemon)->scan_interval_ms;
        if (has_damaged_files(&daemon->report, watch->path))
            interval_ms /= FASTER_WHILE_DAMAGED;
        watch->wants_scan |= !watch->is_scanning && daemon_now_ms(daemon) - watch->scanned_ms >= interval_ms;
        watch->wants_look = true;
    }
    watches_start_due(daemon);
}

static void free_retired(struct watches *watches)
{
    for (size_t i = watches->all.count; i-- > 0;) {
        if (!watches->all.items[i]->facts && !watches->all.items[i]->slot.worker) {
            watch_free(watches->all.items[i]);
            watches->all.items[i] = watches->all.items[--watches->all.count];
        }
    }
}

void watches_settle(struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon)
        watch_drop_dead_lock(watch);

    bool some_are_over = false;
    const struct lock_fact *broker = snapshot_broker_lock(daemon->snapshot);
    FOR_EACH_WATCH (watch, daemon) {
        watch_update_history(watch, broker);
        some_are_over |= watch->is_former && !is_still_used(daemon, watch);
    }
    if (some_are_over)
        arrange(daemon);
    free_retired(daemon->watches);
}

bool watches_are_awaited(const struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon)
        if (watch->round == daemon->round && slot_is_working(&watch->slot))
            return true;
    return false;
}

bool watches_have_looked(const struct daemon *daemon, uint64_t since_ms, bool scanned)
{
    FOR_EACH_WATCH (watch, daemon) {
        const struct dir_facts *facts = watch->facts;
        if (facts->history.muted_until || facts->run.state == RUN_HUNG || facts->run.state == RUN_FAILED)
            continue;

        bool can_be_scanned = reading_is_known(facts->dir.reading) && !watch->is_former;
        if (watch->looked_ms < since_ms || (scanned && can_be_scanned && watch->scanned_ms < since_ms))
            return false;
    }
    return true;
}

bool watches_show_no_broker(const struct daemon *daemon)
{
    FOR_EACH_WATCH (watch, daemon)
        if (watch->facts->lock.held || watch->facts->history.muted_until || watch->facts->run.state == RUN_HUNG)
            return false;
    return true;
}

void watches_begin(struct daemon *daemon)
{
    daemon->watches = xcalloc(1, sizeof(*daemon->watches));
}

void watches_end(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->watches->all.count; i++)
        watch_free(daemon->watches->all.items[i]);
    free(daemon->watches->all.items);
    free(daemon->watches);
}
