#include "act/move.h"
#include "act/checkpoints.h"
#include "act/transfer.h"

#include <kwarden/path.h>

#define NO_SEGMENT INT64_MAX

/* Without its line in log-start-offset-checkpoint, the records that DeleteRecords had removed would come back. */
static int carry_lines(struct site *site, const struct action *action)
{
    int r = 0;
    for (enum checkpoint_kind kind = 0; r == 0 && kind < CHECKPOINT_KIND_COUNT; kind++) {
        int64_t offset;
        r = checkpoint_get(site, action->dir, kind, action->path, &offset);
        if (r == 0)
            r = checkpoint_set(site, action->other_dir, kind, action->path, offset);
    }
    return r;
}

/*
 * A dir without logs has no marker, and all that it is about to hold was closed cleanly. But it may be a disk that was
 * replaced, and the controller is still to distrust the node, as it would for want of that marker.
 */
static int carry_marker(struct site *site, const struct action *action)
{
    const struct dir_facts *to = &site->execution->snapshot->dirs[action->other_dir];
    struct location marker = site_location(site, action->other_dir, MARKER_FILE);
    cleanup(buffer_done) struct buffer text = {0};
    struct stat status;
    if (to->totals.partitions_listed > 0 || site->dirs[action->other_dir].got_unclean_log ||
        site_stat(site, marker, &status) != -ENOENT ||
        site_read(site, site_location(site, action->dir, MARKER_FILE), &text) < 0)
        return 0;

    int r = change_write(site, marker, (struct span){text.data, text.size});
    return r < 0 ? r : markers_forget_epoch(site, action);
}

/*
 * The dir that has filled up has no marker, and the others often have. There Kafka would skip the recovery that this
 * log needs, unless the segments from its recovery point on come without their indexes.
 */
static int find_unrecovered(struct site *site, const struct action *action, const struct segment_list *segments,
                            int64_t *out)
{
    struct stat status;
    int64_t point;
    bool is_clean = site_stat(site, site_location(site, action->dir, MARKER_FILE), &status) == 0;
    site->dirs[action->other_dir].got_unclean_log |= !is_clean;
    *out = NO_SEGMENT;
    if (is_clean || site_stat(site, site_location(site, action->other_dir, MARKER_FILE), &status) < 0)
        return 0;

    int r = checkpoint_get(site, action->dir, CHECKPOINT_RECOVERY_POINT, action->path, &point);
    for (size_t i = 0; i < segments->all.count && (i == 0 || segments->all.items[i].offset <= point); i++)
        *out = segments->all.items[i].offset;
    return r;
}

static int rename_partition(struct site *site, const struct action *action, const struct intent *move,
                            const struct segment_list *segments)
{
    int r = 0;
    for (size_t i = 0; i < segments->all.count; i++) {
        for (enum file_kind kind = FILE_INDEX; r == 0 && kind <= FILE_TIME_INDEX; kind++) {
            struct stat status;
            struct location index =
                location_below(site, move->at, file_name_format(kind, segments->all.items[i].offset).text);
            if (segments->all.items[i].offset >= move->number && site_stat(site, index, &status) == 0)
                r = aside_move(site, action->dir, index.path);
        }
    }
    return r < 0 ? r : change_rename(site, move->at, move->to);
}

/* Kafka passes over the lines of a log that a dir does not have. A source that is still full must not hold up the next
 * move. */
int move_finish(struct site *site, const struct intent *move)
{
    int r = 0;
    for (size_t dir = 0; dir < site->dir_count; dir++)
        if (site->dirs[dir].path && text_equal(site->dirs[dir].path, move->at.root))
            r = checkpoints_cap(site, dir, move->at.path, NO_LINE);
    return r == -ENOSPC || r == -EDQUOT ? 0 : r;
}

/* rename(2) does not cross from one mount of a filesystem to another. */
static bool can_rename(const struct snapshot *snapshot, const struct action *action)
{
    return snapshot_shares_filesystem(snapshot, action->dir, action->other_dir) &&
           text_equal(snapshot->dirs[action->dir].place.mount, snapshot->dirs[action->other_dir].place.mount);
}

int move_partition(struct site *site, const struct action *action)
{
    struct intent move = {INTENT_MOVE, site_location(site, action->dir, action->path),
                          .to = site_location(site, action->other_dir, action->path)};
    cleanup(segment_list_done) struct segment_list segments = {0};
    cleanup(close_fd) int fd = site_open_dir(site, move.at);
    struct stat status;
    int r = site_fail_at(site, fd < 0 ? fd : segments_list(fd, &segments), "moved", move.at);
    if (r == 0 && site_stat(site, move.to, &status) != -ENOENT)
        r = site_fail_at(site, -EEXIST, "made", move.to);
    if (r == 0)
        r = find_unrecovered(site, action, &segments, &move.number);
    if (r == 0)
        r = carry_lines(site, action);
    if (r == 0)
        r = carry_marker(site, action);
    if (r < 0)
        return r;

    if (can_rename(site->execution->snapshot, action))
        r = rename_partition(site, action, &move, &segments);
    else if ((r = intents_push(site, move)) == 0)
        r = transfer_run(site, &move, false);
    return r < 0 ? r : move_finish(site, &move);
}
