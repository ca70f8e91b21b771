/* What `fix` and `setup` have left in a log dir: a step that is under way, things set aside, and a spent ballast. */
#include "node/rules/judge.h"

#include <kwarden/room.h>

static void rule_unfinished(struct dir_view *view)
{
    if (!dir_facts_have_unfinished_step(view->facts) || view->facts->lock.held || view->judge->running)
        return;

    struct finding *finding = found_in(view, FINDING_FIX_UNFINISHED, OUTCOME_UNSAFE, path_in(view, INTENTS_FILE),
                                       "kwarden fix or kwarden move was interrupted in the middle of a step, at %s.",
                                       text_time(view->judge->pool, view->facts->own_files.unfinished_ms / 1000));
    propose(view->judge, finding, (struct action){ACTION_FINISH, view->index, INTENTS_FILE, .loss = LOSS_NONE});
}

static void rule_set_aside(struct dir_view *view)
{
    const struct own_files_fact *own = &view->facts->own_files;
    struct pool *pool = view->judge->pool;
    if (own->aside_beside > 0)
        found_in(view, FINDING_FIX_SET_ASIDE, OUTCOME_NONE,
                 words(view->judge, "%s" ASIDE_MARK, view->facts->place.real_path),
                 "It holds %s that kwarden fix has taken out of %s.", text_count(pool, own->aside_beside, "item"),
                 view->dir->path);
    if (own->aside_inside > 0)
        found_in(view, FINDING_FIX_SET_ASIDE, OUTCOME_NONE, view->dir->path,
                 "It holds %s that kwarden fix has set aside, with " ASIDE_MARK " in the name, such as %s.",
                 text_count(pool, own->aside_inside, "file"), own->aside_example);
}

static void rule_ballast(struct dir_view *view)
{
    struct judge *judge = view->judge;
    const struct own_files_fact *own = &view->facts->own_files;
    uint64_t size = ballast_size(&view->facts->space, &judge->input->thresholds);
    if (!own->has_ballast || own->ballast_bytes > 0 || size == 0)
        return;

    bool has_room = ballast_has_room(judge->snapshot, view->index, &judge->input->thresholds);
    struct finding *finding =
        found_in(view, FINDING_BALLAST_SPENT, OUTCOME_NONE, path_in(view, BALLAST_FILE),
                 "It is spent, so %s has no reserve. There is %s for a new one of %s.", mount_of(view),
                 has_room ? "room" : "no room yet", text_bytes(judge->pool, size));
    if (has_room)
        propose(judge, finding, (struct action){ACTION_MAKE_BALLAST, view->index, BALLAST_FILE, .bytes = size});
}

void rule_own_files(struct dir_view *view)
{
    rule_unfinished(view);
    rule_set_aside(view);
    rule_ballast(view);
}

bool has_unfinished_step(const struct judge *judge)
{
    for (size_t i = 0; i < judge->node->dir_count; i++)
        if (dir_facts_have_unfinished_step(judge->dirs[i].facts))
            return true;
    return false;
}
