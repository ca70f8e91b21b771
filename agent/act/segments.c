#include "act/segments.h"
#include "act/checkpoints.h"
#include "act/rescue.h"

#include <kwarden/fix_plan.h>
#include <kwarden/path.h>
#include <kwarden/salvage.h>

#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>

struct mending {
    struct site *site;
    const struct action *action;
    const char *partition;
    struct location at, save_to;
    int fd;
    struct segment_verdict verdict;
};

/* Kafka recovers a segment that has no .index, and no other. That goes first, so that the others are never missed. */
static int set_files_aside(const struct mending *mending, int64_t offset, bool with_log)
{
    static const enum file_kind kinds[] = {FILE_INDEX, FILE_TIME_INDEX, FILE_TXN_INDEX, FILE_LOG};
    struct site *site = mending->site;
    for (size_t i = 0; i < ARRAY_SIZE(kinds) - !with_log; i++) {
        const char *path = path_join(&site->pool, mending->partition, file_name_format(kinds[i], offset).text);
        struct stat status;
        if (site_stat(site, site_location(site, mending->action->dir, path), &status) == -ENOENT)
            continue;

        probe_step(site->sink, "setting files aside");
        int r = aside_move(site, mending->action->dir, path);
        if (r < 0)
            return r;
    }
    return 0;
}

static int list_segments(const struct mending *mending, struct segment_list *out)
{
    struct location partition = site_location(mending->site, mending->action->dir, mending->partition);
    return site_list_segments(mending->site, partition, out);
}

/* The newest goes first, so that the log never has a gap. */
static int set_later_segments_aside(const struct mending *mending)
{
    cleanup(segment_list_done) struct segment_list segments = {0};
    int r = list_segments(mending, &segments);
    for (size_t i = segments.all.count;
         r == 0 && i-- > 0 && segments.all.items[i].offset > mending->action->cut.segment;)
        r = set_files_aside(mending, segments.all.items[i].offset, true);
    return r;
}

static int announce_saving(void *context, const char *name)
{
    const struct mending *mending = context;
    struct location at = location_below(mending->site, mending->save_to, name);
    aside_note(mending->site, at);
    return change_announce_write(mending->site, at);
}

static int save_sound_records(struct mending *mending, struct cut cut)
{
    struct site *site = mending->site;
    const struct execution *execution = site->execution;
    size_t dir = mending->action->dir;
    cleanup(close_fd) int to_fd = site_open_dir(site, mending->save_to);
    struct saving saving = {site->sink,
                            site->dirs[dir].fd,
                            mending->partition,
                            to_fd,
                            .spare_bytes =
                                execution->save_to ? 0 : dir_facts_ample_room(&execution->snapshot->dirs[dir]),
                            .announce = announce_saving,
                            .context = mending};
    int r = to_fd < 0 ? to_fd : rescue_partition(&saving, &cut);
    if (r < 0)
        site_fail(site, r, "The sound records cannot be saved in %s: %s", mending->save_to.root, error_text(-r));
    return r;
}

static int cut(const struct mending *mending, uint64_t byte, const struct salvage *keep)
{
    struct site *site = mending->site;
    struct location saved;
    int r = aside_find_place(site, mending->action->dir, mending->action->path, &saved);
    return r < 0 ? r : change_cut(site, mending->at, byte, saved, keep->ranges.items, keep->ranges.count);
}

/* Returns 1 if the next segment does not start where the sound batches of this one end, 0, or an error. */
static int leaves_gap(const struct mending *mending)
{
    cleanup(segment_list_done) struct segment_list segments = {0};
    int r = list_segments(mending, &segments);
    for (size_t i = 0; r == 0 && i < segments.all.count; i++)
        if (segments.all.items[i].offset > mending->action->cut.segment)
            return segments.all.items[i].offset > mending->verdict.end_offset;
    return r;
}

/* A tail that held records of an old segment is a loss. The next look finds it, once the indexes are gone. */
static int cut_tail(const struct mending *mending)
{
    const struct segment_verdict *verdict = &mending->verdict;
    const char *path = location_text(mending->site, mending->at);
    if (verdict->has_sound_after_cut)
        return site_fail(mending->site, -EBADMSG,
                         "%s is damaged at byte %" PRIu64 " too, and Kafka would cut off the sound records behind that",
                         path, verdict->cut_byte);
    if (verdict->cut_byte > INT32_MAX)
        return site_fail(mending->site, -EFBIG, "%s has more than 2 GiB of sound records", path);

    int r = verdict->is_cut ? leaves_gap(mending) : 1;
    return r == 0 ? cut(mending, verdict->cut_byte, &(struct salvage){0}) : MIN(r, 0);
}

static int cut_log(struct mending *mending)
{
    const struct action *action = mending->action;
    bool is_refetched = action->loss == LOSS_REFETCHED;

    /* The leader has the later segments, and kafka-dump-log reads them where they are set aside. */
    struct cut saved = action->cut;
    saved.risks_later_segments &= !is_refetched;

    int r = save_sound_records(mending, saved);
    if (r == 0 && (is_refetched || action->cut.ends_log))
        r = set_later_segments_aside(mending);
    if (r == 0)
        r = cut(mending, action->cut.byte, &(struct salvage){0});
    if (r == 0 && is_refetched)
        r = checkpoints_cap(mending->site, action->dir, mending->partition, mending->verdict.end_offset);
    return r;
}

static int take_damage_out(const struct mending *mending)
{
    const struct cut *at = &mending->action->cut;
    cleanup(salvage_done) struct salvage sound = {0};
    int r = salvage_find(mending->fd, at->segment, at->byte, 0, mending->site->sink, &sound);
    return r < 0 ? site_fail_at(mending->site, r, "read", mending->at) : cut(mending, at->byte, &sound);
}

static int mend(struct mending *mending)
{
    struct site *site = mending->site;
    const struct action *action = mending->action;
    const struct segment_verdict *verdict = &mending->verdict;
    if (verdict->is_out_of_order && action->loss != LOSS_UNFLUSHED)
        return site_fail(site, -EBADMSG,
                         "The offsets in %s are out of order, which no cut mends. See kwarden verify --all",
                         location_text(site, mending->at));
    if (action->loss == LOSS_NONE)
        return cut_tail(mending);
    if (!verdict->is_out_of_order && (!verdict->is_cut || verdict->cut_byte != action->cut.byte))
        return site_fail(site, -ESTALE, "%s has changed since it was examined", location_text(site, mending->at));

    int r = action->loss == LOSS_UNFLUSHED ? 0 : markers_forget_epoch(site, action);
    if (r < 0)
        return r;
    return action->loss == LOSS_FINAL ? take_damage_out(mending) : cut_log(mending);
}

int segment_mend(struct site *site, const struct action *action)
{
    const char *save_to = site->execution->save_to;
    struct location at = site_location(site, action->dir, action->path);
    cleanup(close_fd) int fd = site_open_file(site, at, O_RDONLY);
    struct mending mending = {
        site, action, path_first_name(&site->pool, action->path), at, {save_to ? save_to : at.root, ""}, .fd = fd};

    int r = fd < 0 ? fd : segment_examine(fd, action->cut.segment, site->sink, &mending.verdict);
    r = r < 0 ? site_fail_at(site, r, "read", at) : mend(&mending);
    if (r == -ENOSPC || r == -EDQUOT)
        TEXT_COPY(site->result.failure, pool_printf(&site->pool, "%s. Name a directory on another disk with --save-to",
                                                    site->result.failure));
    return r < 0 ? r : set_files_aside(&mending, action->cut.segment, false);
}

int copy_check(struct site *site, const struct action *action)
{
    if (!uuid_is_zero(&action->topic_id))
        return 0;

    struct location other = site_location(site, action->dir, action->path);
    struct location kept = site_location(site, action->other_dir, action->other_path);
    cleanup(close_fd) int other_fd = site_open_dir(site, other), kept_fd = site_open_dir(site, kept);
    if (other_fd < 0 || kept_fd < 0)
        return site_fail_at(site, other_fd < 0 ? other_fd : kept_fd, "opened", other_fd < 0 ? other : kept);

    int64_t lacking;
    int r = log_find_lacking(kept_fd, other_fd, site->sink, &lacking);
    if (r == -ENOTSUP)
        return site_fail(site, r, "The copies have records in a format from before Kafka 0.11, which are not compared");
    if (r == -EBADMSG)
        return site_fail(site, r, "%s is damaged, and the sound records behind the damage cannot be compared",
                         location_text(site, other));
    if (r == 0 && lacking >= 0)
        return site_fail(site, -EBADMSG,
                         "The copies have diverged: at offset %" PRId64 ", %s has a sound batch that %s lacks, or has "
                         "otherwise",
                         lacking, location_text(site, other), location_text(site, kept));
    return site_fail_at(site, r, "compared with its copy", other);
}

/* Sets the line of the copy that is kept to that of the other, if that is higher and within these offsets. */
static int carry_line(struct site *site, const struct action *action, enum checkpoint_kind kind, int64_t least,
                      int64_t most)
{
    int64_t offset, own = NO_LINE;
    int r = checkpoint_get(site, action->dir, kind, action->path, &offset);
    if (r == 0)
        r = checkpoint_get(site, action->other_dir, kind, action->other_path, &own);
    if (r < 0 || offset <= own || offset < least || offset > most)
        return r;
    return checkpoint_set(site, action->other_dir, kind, action->other_path, offset);
}

/*
 * What DeleteRecords has removed from one copy is not to come back in the other, if an id or a batch proves that both
 * are one log. And a recovery point beyond both ends is all that tells of records that neither has.
 */
static int carry_lines(struct site *site, const struct action *action)
{
    const struct dir_facts *dirs = site->execution->snapshot->dirs;
    const struct partition_fact *kept = dir_facts_find_partition(&dirs[action->other_dir], action->other_path);
    const struct partition_fact *other = dir_facts_find_partition(&dirs[action->dir], action->path);
    int r = 0;
    if (other->extent.bytes > 0 || !uuid_is_zero(&other->topic_id))
        r = carry_line(site, action, CHECKPOINT_LOG_START, 0, kept->extent.end_offset);
    if (r == 0 && kept->extent.end_is_exact && kept->extent.end_offset < INT64_MAX)
        r = carry_line(site, action, CHECKPOINT_RECOVERY_POINT, kept->extent.end_offset + 1, INT64_MAX);
    return r;
}

int copy_drop(struct site *site, const struct action *action)
{
    struct partition_name name;
    bool has_own_lines =
        action->dir != action->other_dir && partition_name_parse(action->path, &name) && name.state == LOG_CURRENT;
    int r = has_own_lines && uuid_is_zero(&action->topic_id) ? carry_lines(site, action) : 0;
    if (r == 0)
        r = aside_move(site, action->dir, action->path);
    return r == 0 && has_own_lines ? checkpoints_cap(site, action->dir, action->path, NO_LINE) : r;
}

int misnamed_log_check(struct site *site, const struct action *action)
{
    cleanup(dir_entry_done) struct dir_entry entry = {.dir_fd = -1};
    struct location at = site_location(site, action->dir, action->path);
    int64_t lacking = -1;
    if (action_may_hold_records(action) && site_find(site, at, &entry) == 0)
        log_find_lacking_in_file(entry.dir_fd, entry.name, site->sink, &lacking);
    if (lacking < 0)
        return 0;
    return site_fail(site, -EBADMSG,
                     "It has a sound batch at offset %" PRId64 " that the partition lacks. If it is one of its "
                     "segments, name it %s. If not, move it out of the log dir",
                     lacking, file_name_format(FILE_LOG, lacking).text);
}

int snapshot_check(struct site *site, const struct action *action)
{
    if (metadata_log_is_whole_without(site->execution->snapshot, path_last_name(action->path), site->sink))
        return 0;
    return site_fail(site, -EBADMSG,
                     "This node is a voter, and the rest of its metadata log does not have all that the snapshot held. "
                     "Copy the newest snapshot from another controller");
}
