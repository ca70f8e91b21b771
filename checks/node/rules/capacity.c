/* How much room the filesystem under a log dir has left, and whether it is of a kind that suits Kafka. */
#include "node/rules/judge.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

/* A finding that stands clears only this far above its threshold, so that a value that hovers does not flap. */
#define MARGIN_SHARE 0.2
#define MOST_MARGIN_PERCENT 2.0

static double with_margin(double percent)
{
    return percent + MIN(percent * MARGIN_SHARE, MOST_MARGIN_PERCENT);
}

static bool lacks_space(const struct dir_view *view, struct threshold limit, enum severity severity)
{
    const struct space_fact *space = &view->facts->space;
    double bytes = (double)space->free_bytes, total = (double)space->total_bytes;
    double cap = (double)limit.bytes, amount = (double)limit.amount;
    if (stands(view->judge, FINDING_SPACE_LOW, mount_of(view), severity)) {
        limit.percent = with_margin(limit.percent);
        cap = with_margin(100 * cap / total) * total / 100;
        amount = with_margin(100 * amount / total) * total / 100;
    }
    return (100 * bytes / total < limit.percent && bytes < cap) || bytes < amount;
}

static void rule_space(struct dir_view *view, const struct space_fact *space, const struct thresholds *limit)
{
    struct pool *pool = view->judge->pool;
    if (space->total_bytes == 0)
        return;

    bool critical = lacks_space(view, limit->space_critical, SEVERITY_CRITICAL);
    if (critical || lacks_space(view, limit->space_warning, SEVERITY_WARNING))
        found_in(view, FINDING_SPACE_LOW, OUTCOME_STARTS, mount_of(view), "Only %s of %s is free (%.1f%%).",
                 text_bytes(pool, space->free_bytes), text_bytes(pool, space->total_bytes),
                 100.0 * (double)space->free_bytes / (double)space->total_bytes)
            ->severity = critical ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static bool lacks_inodes(const struct dir_view *view, double free_percent, double limit, enum severity severity)
{
    return free_percent <
           (stands(view->judge, FINDING_INODES_LOW, mount_of(view), severity) ? with_margin(limit) : limit);
}

/* btrfs allocates inodes on demand and reports a total of 0. */
static void rule_inodes(struct dir_view *view, const struct space_fact *space, const struct thresholds *limit)
{
    if (space->total_inodes == 0)
        return;

    double free_percent = 100.0 * (double)space->free_inodes / (double)space->total_inodes;
    bool critical = lacks_inodes(view, free_percent, limit->inodes_critical_percent, SEVERITY_CRITICAL);
    if (critical || lacks_inodes(view, free_percent, limit->inodes_warning_percent, SEVERITY_WARNING))
        found_in(view, FINDING_INODES_LOW, OUTCOME_STARTS, mount_of(view),
                 "Only %" PRIu64 " of %" PRIu64 " inodes are free (%.1f%%).", space->free_inodes, space->total_inodes,
                 free_percent)
            ->severity = critical ? SEVERITY_CRITICAL : SEVERITY_WARNING;
}

static void rule_type(struct dir_view *view)
{
    static const struct {
        const char *type;
        enum finding_id id;
    } unfit[] = {
        {"nfs", FINDING_FS_NETWORK},  {"nfs4", FINDING_FS_NETWORK},   {"cifs", FINDING_FS_NETWORK},
        {"smb3", FINDING_FS_NETWORK}, {"tmpfs", FINDING_FS_VOLATILE}, {"ramfs", FINDING_FS_VOLATILE},
    };
    for (size_t i = 0; i < ARRAY_SIZE(unfit); i++)
        if (text_equal(view->facts->place.fs_type, unfit[i].type))
            found_in(view, unfit[i].id, OUTCOME_STARTS, mount_of(view), "%s is on %s, %s.", view->dir->path,
                     unfit[i].type,
                     unfit[i].id == FINDING_FS_NETWORK ? "where Kafka's renames of open files can fail"
                                                       : "which is emptied at every reboot");
}

void rule_capacity(struct dir_view *view)
{
    const struct dir_facts *facts = view->facts;
    rule_type(view);
    if (!dir_facts_tell_space(facts) || facts->write.reading.error == ENOSPC)
        return;

    rule_space(view, &facts->space, &view->judge->input->thresholds);
    rule_inodes(view, &facts->space, &view->judge->input->thresholds);
}
