#include "act/checkpoints.h"

#include <kwarden/path.h>

#include <unistd.h>

/* One of the four, while it is being changed. */
struct checkpoint {
    struct location at;
    struct checkpoint_lines lines;
    bool is_sound, is_changed;
};

static void checkpoint_done(struct checkpoint *checkpoint)
{
    checkpoint_lines_done(&checkpoint->lines);
}

static int load(struct site *site, size_t dir, enum checkpoint_kind kind, struct checkpoint *out)
{
    cleanup(buffer_done) struct buffer text = {0};
    *out = (struct checkpoint){.at = site_location(site, dir, checkpoint_file_name(kind))};
    int r = site_read(site, out->at, &text);
    out->is_sound =
        r == -ENOENT || (r == 0 && checkpoint_lines_parse((struct span){text.data, text.size}, &out->lines));
    return r == -ENOENT ? 0 : r;
}

static void set_line(struct checkpoint *checkpoint, const char *partition, int64_t offset)
{
    checkpoint->is_changed |= checkpoint_lines_get(&checkpoint->lines, partition) != offset;
    checkpoint_lines_set(&checkpoint->lines, partition, offset);
}

static int store(struct site *site, const struct checkpoint *checkpoint)
{
    cleanup(buffer_done) struct buffer text = {0};
    if (!checkpoint->is_changed || !checkpoint->is_sound)
        return 0;

    checkpoint_lines_format(&checkpoint->lines, &text);
    return change_write(site, checkpoint->at, (struct span){text.data, text.size});
}

int checkpoint_get(struct site *site, size_t dir, enum checkpoint_kind kind, const char *partition, int64_t *out)
{
    cleanup(checkpoint_done) struct checkpoint checkpoint;
    int r = load(site, dir, kind, &checkpoint);
    *out = checkpoint_lines_get(&checkpoint.lines, partition);
    return site_fail_at(site, r, "read", checkpoint.at);
}

int checkpoint_set(struct site *site, size_t dir, enum checkpoint_kind kind, const char *partition, int64_t offset)
{
    cleanup(checkpoint_done) struct checkpoint checkpoint;
    int r = load(site, dir, kind, &checkpoint);
    if (r < 0)
        return site_fail_at(site, r, "read", checkpoint.at);
    if (!checkpoint.is_sound && offset != NO_LINE)
        return site_fail(site, -EBADMSG, "%s is damaged. Run kwarden fix first", location_text(site, checkpoint.at));

    set_line(&checkpoint, partition, offset);
    return store(site, &checkpoint);
}

struct cap {
    const char *partition;
    int64_t end;
};

static int cap_lines(struct site *site, size_t dir, const struct cap *caps, size_t count)
{
    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_KIND_COUNT; kind++) {
        cleanup(checkpoint_done) struct checkpoint checkpoint;
        int r = load(site, dir, kind, &checkpoint);
        for (size_t i = 0; i < count; i++)
            if (checkpoint_lines_get(&checkpoint.lines, caps[i].partition) > caps[i].end)
                set_line(&checkpoint, caps[i].partition, caps[i].end);

        r = r < 0 ? site_fail_at(site, r, "read", checkpoint.at) : store(site, &checkpoint);
        if (r < 0)
            return r;
    }
    return 0;
}

int checkpoints_cap(struct site *site, size_t dir, const char *partition, int64_t end)
{
    return cap_lines(site, dir, &(struct cap){partition, end}, 1);
}

int markers_forget_epoch(struct site *site, const struct action *action)
{
    site->result.was_needless = action->kind == ACTION_FORGET_EPOCH;
    for (size_t dir = 0; dir < site->dir_count; dir++) {
        cleanup(buffer_done) struct buffer old = {0}, text = {0};
        struct location at = site_location(site, dir, MARKER_FILE);
        if (site_read(site, at, &old) < 0 || !marker_forget_epoch((struct span){old.data, old.size}, &text))
            continue;

        site->result.was_needless = false;
        int r = change_write(site, at, (struct span){text.data, text.size});
        if (r < 0)
            return r;
    }
    return 0;
}

/* A wiped dir has thousands of these, so the first writes the lines of all, and leaves the others nothing to do. */
int checkpoint_accept_loss(struct site *site, const struct action *action)
{
    const struct execution *execution = site->execution;
    cleanup(free_pointer) struct cap *caps = xcalloc(execution->actions.count, sizeof(*caps));
    size_t count = 0;
    if (site->dirs[action->dir].has_accepted_losses)
        return 0;

    for (const struct action *other = action; other < execution->actions.items + execution->actions.count; other++) {
        struct stat status;
        if (other->kind != ACTION_ACCEPT_LOSS || other->dir != action->dir)
            continue;

        bool is_gone = site_stat(site, site_location(site, other->dir, other->path), &status) == -ENOENT;
        caps[count++] =
            (struct cap){other->path, is_gone || other->stake.first_offset == 0 ? NO_LINE : other->stake.first_offset};
    }

    int r = markers_forget_epoch(site, action);
    if (r == 0)
        r = cap_lines(site, action->dir, caps, count);
    site->dirs[action->dir].has_accepted_losses = r == 0;
    return r;
}

/* After a clean stop all is flushed. After a crash, Kafka may not yet have flushed the segment that it rolled last. */
static int64_t recovery_point_of(const struct dir_facts *facts, const struct partition_fact *partition, int fd)
{
    cleanup(segment_list_done) struct segment_list segments = {0};
    if (facts->dir.has_marker)
        return partition->extent.end_offset;
    if (segments_list(fd, &segments) < 0 || segments.all.count == 0)
        return NO_LINE;
    return segments.all.items[segments.all.count - (segments.all.count > 1 ? 2 : 1)].offset;
}

static bool starts_beyond_end(const struct dir_facts *facts, const char *partition)
{
    for (size_t i = 0; facts->totals.anomalies[SCOPE_DATA][ANOMALY_START_BEYOND_END] && i < facts->examples.count; i++)
        if (facts->examples.items[i].kind == ANOMALY_START_BEYOND_END &&
            text_equal(facts->examples.items[i].path, partition))
            return true;
    return false;
}

/*
 * Without a line Kafka starts a log at its first segment, or with tiered storage below it. So a line is written only
 * where the leader epochs prove that DeleteRecords had moved the start.
 */
static int64_t log_start_of(struct site *site, const struct partition_fact *partition, int fd, int64_t old)
{
    if (old != NO_LINE && epochs_first_offset(fd) >= old)
        return partition->extent.end_offset;

    bool is_only_replica = snapshot_is_only_replica(site->execution->snapshot, partition->name);
    int64_t start = log_start_from_epochs(fd, is_only_replica, site->sink);
    return start > 0 ? start : NO_LINE;
}

/* The high watermarks and the cleaner's offsets may be left out: Kafka works them out again, and errs on the low side.
 */
static void complete_line(struct site *site, const struct action *action, const struct partition_fact *partition,
                          struct checkpoint *checkpoint)
{
    const struct dir_facts *facts = &site->execution->snapshot->dirs[action->dir];
    int64_t old = checkpoint_lines_get(&checkpoint->lines, partition->name);
    bool is_lost = old == NO_LINE && !checkpoint->is_sound;
    bool needs_point = action->checkpoint == CHECKPOINT_RECOVERY_POINT && is_lost;
    bool needs_start =
        action->checkpoint == CHECKPOINT_LOG_START && (is_lost || starts_beyond_end(facts, partition->name));
    if (!needs_point && !needs_start)
        return;

    probe_step(site->sink, "reading a partition");
    cleanup(close_fd) int fd = site_open_dir(site, site_location(site, action->dir, partition->name));
    int64_t offset = NO_LINE;
    if (fd >= 0)
        offset = needs_point ? recovery_point_of(facts, partition, fd) : log_start_of(site, partition, fd, old);
    set_line(checkpoint, partition->name, offset);
}

/*
 * The recovery points are what tells of records that have been removed. After a clean stop, the high watermarks tell
 * the same. They also keep the lines of deleted partitions, which only the metadata log can tell apart.
 */
static void keep_signs_of_loss(struct site *site, size_t dir, struct checkpoint *points)
{
    const struct snapshot *snapshot = site->execution->snapshot;
    cleanup(checkpoint_done) struct checkpoint marks = {0};
    if (snapshot->dirs[dir].dir.has_marker && load(site, dir, CHECKPOINT_REPLICATION, &marks) == 0 && marks.is_sound)
        checkpoint_lines_raise(&points->lines, &marks.lines, snapshot->node.kraft);
}

int checkpoint_rewrite(struct site *site, const struct action *action)
{
    const struct dir_facts *facts = &site->execution->snapshot->dirs[action->dir];
    cleanup(checkpoint_done) struct checkpoint checkpoint;
    cleanup(buffer_done) struct buffer text = {0};
    int r = load(site, action->dir, action->checkpoint, &checkpoint);
    if (r < 0 && r != -EISDIR && r != -ERROR_IS_FIFO && r != -ERROR_IS_DEVICE)
        return site_fail_at(site, r, "read", checkpoint.at);

    for (size_t i = 0; i < facts->partitions.count; i++)
        complete_line(site, action, facts->partitions.items[i], &checkpoint);
    if (action->checkpoint == CHECKPOINT_RECOVERY_POINT)
        keep_signs_of_loss(site, action->dir, &checkpoint);
    checkpoint_lines_format(&checkpoint.lines, &text);
    return aside_replace(site, action->dir, action->path, (struct span){text.data, text.size});
}

int checkpoint_rebuild_epochs(struct site *site, const struct action *action)
{
    cleanup(buffer_done) struct buffer text = {0};
    cleanup(dir_entry_done) struct dir_entry entry;
    struct location at = site_location(site, action->dir, action->path);
    int r = site_find(site, at, &entry);
    if (r == 0)
        r = epochs_from_segments(entry.dir_fd, site->sink, &text);
    if (r < 0)
        return site_fail_at(site, r, "rebuilt", at);
    return aside_replace(site, action->dir, action->path, (struct span){text.data, text.size});
}

int checkpoint_write_topic_id(struct site *site, const struct action *action)
{
    const char *text = pool_printf(&site->pool, "version: 0\ntopic_id: %s", uuid_to_text(&action->topic_id).text);
    return aside_replace(site, action->dir, action->path, span_of(text));
}
