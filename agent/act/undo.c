#include "act/undo.h"
#include "act/access.h"
#include "act/move.h"
#include "act/room.h"
#include "act/transfer.h"

#include <kwarden/clock.h>

#include <fcntl.h>
#include <sys/param.h>

static int pop(struct site *site)
{
    return intents_keep(site, site->intents->all.count - 1);
}

/* The journal and the lock may lie in it, so a log dir's own mode is put back last of all. */
static bool defer_mode(struct site *site, const struct intent *intent)
{
    for (struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++) {
        if (intent->kind == INTENT_MODE && !*intent->at.path && dir->path && text_equal(dir->path, intent->at.root)) {
            dir->old_mode = intent->mode;
            return true;
        }
    }
    return false;
}

/* Takes back the changes of the latest step. Returns 1 if it has stopped at a move whose copy has taken over. */
static int revert_step(struct site *site, bool moves_back)
{
    /* A line whose write has failed may be there all the same, and say that the step is whole. */
    if (site->intents->is_torn && intents_keep(site, site->intents->all.count) < 0)
        return -EIO;

    for (const struct intent *last; (last = intents_last(site->intents)) && !intent_is_mark(last);) {
        int r = 0;
        probe_step(site->sink, "putting files back");
        if (last->kind == INTENT_MOVE)
            r = transfer_settle(site, last);
        else if (!defer_mode(site, last))
            r = change_revert(site, last);
        if (r > 0 && moves_back)
            r = transfer_run(site, last, true);
        if (r == 0)
            r = pop(site);
        if (r != 0)
            return r;
    }
    return 0;
}

int undo_settle_step(struct site *site)
{
    struct intents *intents = site->intents;
    int r = revert_step(site, false);
    intents->is_in_step = r > 0;
    if (r <= 0)
        return r;

    struct intent move = *intents_last(intents);
    r = move_finish(site, &move);
    return r < 0 ? r : intents_push(site, (struct intent){.kind = INTENT_DONE});
}

/* Where the latest step or run starts, after or at the mark of that kind. */
static size_t start_of_latest(const struct intents *intents, bool is_run)
{
    size_t at = intents->all.count;
    while (at > 0 &&
           (is_run ? intents->all.items[at - 1].kind != INTENT_RUN : !intent_is_mark(&intents->all.items[at - 1])))
        at--;
    return at;
}

/* A log dir that is away would pass for one on which Kafka has run. */
static int require_places(struct site *site, size_t first)
{
    for (size_t i = first; i < site->intents->all.count; i++) {
        const struct intent *intent = &site->intents->all.items[i];
        const char *roots[] = {intent->at.root, intent->to.root};
        for (size_t j = 0; j < ARRAY_SIZE(roots) && !intent_is_mark(intent); j++) {
            struct stat status;
            if (roots[j] && *roots[j] && site_stat(site, (struct location){roots[j], ""}, &status) < 0)
                return site_fail(site, -ENOENT, "The journal names %s, which cannot be used now. Is it mounted?",
                                 roots[j]);
        }
    }
    return 0;
}

int undo_finish(struct site *site, const struct action *action)
{
    struct intents *intents = site->intents;
    if (intents->dir != &site->dirs[action->dir])
        return site_fail(site, -EPERM, "The journal is another user's, or a newer one has replaced it. Move it out");

    int r = require_places(site, start_of_latest(intents, false));
    if (r < 0 || !intents_are_stale(site))
        return r < 0 ? r : undo_settle_step(site);

    /* The next look judges the files as they are. What is being copied is never the only copy. */
    for (size_t dir = 0; r == 0 && dir < site->dir_count; dir++)
        if (site->dirs[dir].fd >= 0)
            r = tree_remove(site, site_location(site, dir, STAGING_DIR));
    return r < 0 ? r : intents_keep(site, 0);
}

/* Only what the whole steps have set aside must be there. Half an undo would be worse than none. */
static int require_kept_files(struct site *site, size_t first)
{
    const struct intents *intents = site->intents;
    for (size_t i = first; i < start_of_latest(intents, false); i++) {
        const struct intent *intent = &intents->all.items[i];
        struct stat status;
        bool is_aside =
            intent->kind == INTENT_CUT || (intent->kind == INTENT_RENAME && strstr(intent->to.path, ASIDE_MARK "-"));
        if (is_aside && site_stat(site, intent->to, &status) < 0)
            return site_fail(site, -ENOENT, "%s has been cleared away, so nothing was put back",
                             location_text(site, intent->to));
    }
    return 0;
}

static int require_no_change(struct site *site, size_t first)
{
    const struct intent *last = intents_last(site->intents);
    int r = require_places(site, first);
    if (r == 0 && intents_are_stale(site))
        r = site_fail(site, -ESTALE, "Kafka has run since, so nothing can be put back");
    if (r == 0 && last->kind == INTENT_END && last->number != stamp_of_all_files(site))
        r = site_fail(site, -ESTALE, "Kafka has run since, or its files have been changed, so nothing can be put back");
    return r < 0 ? r : require_kept_files(site, first);
}

static void restore_modes_of_dirs(struct site *site)
{
    site_unlock(site);
    for (const struct site_dir *dir = site->dirs; dir < site->dirs + site->dir_count; dir++)
        if (dir->fd >= 0 && dir->old_mode != NO_MODE)
            fchmod(dir->fd, dir->old_mode & 07777);
}

static int require_no_journal(struct site *site)
{
    const struct snapshot *snapshot = site->execution->snapshot;
    if (site->intents->unusable)
        return site_fail(site, -EACCES,
                         "%s/%s cannot be written, or is not this user's alone, so nothing can be put back",
                         site->intents->unusable->path, site->intents->name);
    for (size_t dir = 0; dir < site->dir_count; dir++)
        if (site->dirs[dir].problem && !snapshot_is_alias(snapshot, dir))
            return site_fail(site, -EIO, "%s may hold the journal, and cannot be used now. See kwarden check",
                             snapshot->node.dirs[dir].path);
    return 0;
}

/* Another user cannot read root's journal, but can tell whether the run has written to it. */
static bool has_changed_owners(const struct site *site, int64_t since_ms)
{
    for (size_t dir = 0; dir < site->dir_count; dir++) {
        struct stat status;
        int64_t last_run_ms = dir_facts_last_run_ms(&site->execution->snapshot->dirs[dir]);
        if (site->dirs[dir].fd >= 0 && fstatat(site->dirs[dir].fd, OWNERS_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_uid == 0 && clock_ms_of(status.st_mtim) >= MAX(since_ms, last_run_ms))
            return true;
    }
    return false;
}

int undo_run(struct site *site, struct undone_fact *out)
{
    struct intents *intents = site->intents;
    size_t first = start_of_latest(intents, true);
    int64_t since_ms = first > 1 ? clock_ms_of(intents->all.items[first - 2].time) : 0;
    if (site->execution->caller != 0 && has_changed_owners(site, since_ms))
        return site_fail(site, -EPERM, "That run has changed owners, which only root can put back. Run this as root");
    if (!intents->dir)
        return require_no_journal(site);
    if (intents->is_damaged)
        return site_fail(site, -EBADMSG, "%s/%s is damaged, so nothing can be put back", intents->dir->path,
                         intents->name);
    if (first == 0)
        return intents_keep(site, 0);

    int r = require_no_change(site, first);
    if (r < 0)
        return r;

    out->since_ms = since_ms;
    while (r == 0 && intents->all.count >= first) {
        if (intent_is_mark(intents_last(intents)))
            r = pop(site);
        else if ((r = revert_step(site, true)) == 0)
            out->steps++;
    }
    if (r < 0)
        undo_settle_step(site);
    else
        restore_modes_of_dirs(site);
    return r;
}

int undo_owners(struct site *site, struct undone_fact *out)
{
    struct intents *intents = site->intents;
    int r = 0;
    if (intents_are_stale(site))
        return 0;

    for (const struct intent *last;
         r == 0 && (last = intents_last(intents)) && clock_ms_of(last->time) >= out->since_ms;) {
        probe_step(site->sink, "putting owners back");
        out->owners += last->kind == INTENT_OWNER;
        r = last->kind == INTENT_OWNER ? owners_revert(site, last) : 0;
        if (r == 0)
            r = pop(site);
    }
    return r;
}
