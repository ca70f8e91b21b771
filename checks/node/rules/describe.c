/* The part of the report that describes the node and judges nothing. */
#include "node/rules/judge.h"

#include <errno.h>
#include <math.h>

static const char *role_of(const struct node_config *node)
{
    if (!node->kraft)
        return "ZooKeeper-mode broker";
    return !node->controller ? "KRaft broker" : node->broker ? "KRaft broker and controller" : "KRaft controller";
}

static const char *text_or_null(const struct judge *judge, const char *text)
{
    return *text ? words(judge, "%s", text) : NULL;
}

static int64_t number_if(bool known, uint64_t number)
{
    return known && number <= INT64_MAX ? (int64_t)number : NOT_KNOWN;
}

static int64_t seconds_left(const struct forecast *forecast)
{
    return number_if(forecast->loss_per_second > 0, (uint64_t)forecast->seconds_left);
}

static unsigned known_sections(const struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    if (facts->job.state != JOB_DONE)
        return 0;
    if (facts->dir.reading.error == ENOENT)
        return SECTION_MOUNT | SECTION_DIR | SECTION_FILES;
    if (!reading_is_known(facts->dir.reading))
        return SECTION_MOUNT;
    return SECTION_MOUNT | SECTION_DIR | (facts->totals.complete && !view->disk_failed ? SECTION_FILES : 0);
}

static struct report_dir describe_dir(const struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct dir_facts *facts = view->facts;
    bool has_space = dir_facts_tell_space(facts), has_inodes = has_space && facts->space.total_inodes > 0;
    bool counted = facts->totals.complete && !view->disk_failed;
    return (struct report_dir){
        .path = words(judge, "%s", view->dir->path),
        .directory_id = facts->meta.meta.has_directory_id
                            ? words(judge, "%s", uuid_to_text(&facts->meta.meta.directory_id).text)
                            : NULL,
        .mount = text_or_null(judge, facts->place.mount),
        .fs_type = text_or_null(judge, facts->place.fs_type),
        .shutdown = shutdown_state(view),
        .is_metadata = view->dir->is_metadata,
        .read_only = dir_facts_are_read_only(facts),
        .free_bytes = number_if(has_space, facts->space.free_bytes),
        .total_bytes = number_if(has_space, facts->space.total_bytes),
        .free_inodes = number_if(has_inodes, facts->space.free_inodes),
        .total_inodes = number_if(has_inodes, facts->space.total_inodes),
        .partitions = number_if(counted, facts->totals.partitions),
        .segments = number_if(counted, facts->totals.segments),
        .recovery_bytes = number_if(counted && !facts->lock.held, facts->totals.recovery_bytes),
        .recovery_seconds = recovery_forecast_of(view),
        .recovery = judge->report->is_recovering ? recovery_of_dir(&judge->snapshot->recovery, view->dir->path)
                                                 : (struct recovery_progress){0},
        .is_configured = view->index < judge->node->dir_count,
        .write_latency_us = number_if(reading_is_known(facts->write.reading), facts->write.latency_us),
        .full_in_seconds = seconds_left(&facts->history.bytes),
        .inodes_full_in_seconds = seconds_left(&facts->history.inodes),
        .muted_until = facts->history.muted_until,
        .known = known_sections(view),
    };
}

/* A stored id is reported only where all dirs that have one agree. */
static void describe_identity(struct judge *judge)
{
    struct report *report = judge->report;
    bool clusters_differ = false, nodes_differ = false;
    int64_t stored_node_id = NOT_KNOWN;
    FOR_EACH_DIR (view, judge) {
        const struct meta *meta = view->meta;
        if (meta && meta->has_cluster_id) {
            clusters_differ |= report->cluster_id && !text_equal(report->cluster_id, meta->cluster_id);
            report->cluster_id = words(judge, "%s", meta->cluster_id);
        }
        if (meta && meta->has_node_id) {
            nodes_differ |= stored_node_id != NOT_KNOWN && stored_node_id != meta->node_id;
            stored_node_id = meta->node_id;
        }
    }
    if (clusters_differ)
        report->cluster_id = NULL;
    report->node_id = judge->node->has_node_id ? judge->node->node_id : nodes_differ ? NOT_KNOWN : stored_node_id;
}

#define DIR_FIELD(name) offsetof(struct report_dir, name)

static const struct {
    struct metric metric;
    size_t field;
    double divisor;
} dir_metrics[] = {
    {{"dir_free_bytes", "Space that the broker's user may still use.", "dir"}, DIR_FIELD(free_bytes), 1},
    {{"dir_size_bytes", "Space, free or used.", "dir"}, DIR_FIELD(total_bytes), 1},
    {{"dir_free_inodes", "Inodes that are left.", "dir"}, DIR_FIELD(free_inodes), 1},
    {{"dir_inodes", "Inodes, free or used.", "dir"}, DIR_FIELD(total_inodes), 1},
    {{"dir_partitions", "Partitions in the log dir.", "dir"}, DIR_FIELD(partitions), 1},
    {{"dir_segments", "Segments at the latest scan.", "dir"}, DIR_FIELD(segments), 1},
    {{"dir_recovery_bytes", "What the next start reads to recover, while the broker is stopped.", "dir"},
     DIR_FIELD(recovery_bytes),
     1},
    {{"dir_recovery_forecast_seconds", "How long that takes, going by the last recovery.", "dir"},
     DIR_FIELD(recovery_seconds),
     1},
    {{"dir_write_latency_seconds", "How long the latest test write took, with its fsync.", "dir"},
     DIR_FIELD(write_latency_us),
     1e6},
    {{"dir_full_in_seconds", "Time until no space is left, while its use climbs.", "dir"},
     DIR_FIELD(full_in_seconds),
     1},
    {{"dir_inodes_full_in_seconds", "Time until no inode is left, while their use climbs.", "dir"},
     DIR_FIELD(inodes_full_in_seconds),
     1},
    {{"dir_muted_until_timestamp_seconds", "When the mute ends, or 0.", "dir"}, DIR_FIELD(muted_until), 1},
};

static void add_recovery_samples(struct report *report, const struct report_dir *dir)
{
    static const struct metric done = {"dir_recovered_bytes", "What the recovery under way has read.", "dir"};
    static const struct metric total = {"dir_recovery_total_bytes", "What it reads in all.", "dir"};
    static const struct metric left = {"dir_recovery_remaining_seconds", "Its time left, unless it has stalled.",
                                       "dir"};
    const struct recovery_progress *progress = &dir->recovery;
    bool is_on = progress->state != RECOVERY_NONE;
    report_add_sample(report, &done, dir->path, is_on ? (double)progress->done_bytes : NAN);
    report_add_sample(report, &total, dir->path, is_on ? (double)progress->total_bytes : NAN);
    report_add_sample(report, &left, dir->path,
                      recovery_has_time_left(progress) ? (double)progress->seconds_left : NAN);
}

static void add_samples(struct report *report, const struct report_dir *dir)
{
    static const struct metric read_only = {"dir_read_only", "1 if its filesystem takes no writes.", "dir"};
    for (size_t i = 0; i < ARRAY_SIZE(dir_metrics); i++) {
        int64_t value = *(const int64_t *)((const char *)dir + dir_metrics[i].field);
        report_add_sample(report, &dir_metrics[i].metric, dir->path,
                          value == NOT_KNOWN ? NAN : (double)value / dir_metrics[i].divisor);
    }
    report_add_sample(report, &read_only, dir->path, dir->mount ? (double)dir->read_only : NAN);
    add_recovery_samples(report, dir);
}

void describe_node(struct judge *judge)
{
    describe_identity(judge);
    if (judge->node->mode_known && judge->mode_is_valid)
        judge->report->role = role_of(judge->node);
    for (size_t i = 0; i < judge->node->dir_count + (judge->input->watch ? judge->snapshot->former_count : 0); i++)
        if (!judge->dirs[i].is_alias)
            ARRAY_PUSH(judge->report->dirs, describe_dir(&judge->dirs[i]));
    for (size_t i = 0; i < judge->report->dirs.count; i++)
        add_samples(judge->report, &judge->report->dirs.items[i]);

    const struct config_file_fact *file = &judge->snapshot->config.file;
    if (reading_is_known(file->reading) && !file->syntax_error_line)
        judge->report->known |= SECTION_CONFIG;
    if (!pin_facts_problem(&judge->snapshot->pins))
        judge->report->known |= SECTION_PINS;
}
