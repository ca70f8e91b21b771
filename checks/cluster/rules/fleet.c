/* What only all the nodes' reports together show. */
#include "cluster/rules/view.h"

#include <inttypes.h>

static int compare_dirs(const void *left, const void *right)
{
    const struct member_dir_fact *a = *(const struct member_dir_fact *const *)left;
    const struct member_dir_fact *b = *(const struct member_dir_fact *const *)right;
    int order = strcmp(a->id, b->id);
    return order ? order : COMPARE(a->node_id, b->node_id);
}

static void rule_shared_ids(const struct view *view)
{
    size_t count = view->facts->member_dirs.count;
    cleanup(free_pointer) const struct member_dir_fact **dirs = xcalloc(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        dirs[i] = &view->facts->member_dirs.items[i];
    array_sort(dirs, count, sizeof(void *), compare_dirs);

    for (size_t i = 1; i < count; i++)
        if (text_equal(dirs[i]->id, dirs[i - 1]->id) && dirs[i]->node_id != dirs[i - 1]->node_id)
            noted(view, FINDING_FLEET_SHARED_DIRECTORY_ID, dirs[i]->id,
                  "Both %s on node %" PRId64 " and %s on node %" PRId64 " have this directory id.", dirs[i - 1]->path,
                  dirs[i - 1]->node_id, dirs[i]->path, dirs[i]->node_id);
}

void fleet_judge(const struct cluster_facts *facts, int64_t now, struct report *out)
{
    struct view view = {.facts = facts, .report = out, .pool = &out->pool};
    for (size_t i = 0; i < facts->members.count; i++) {
        const struct member_fact *member = &facts->members.items[i];
        if (member_is_silent(member, now))
            noted(&view, FINDING_FLEET_SILENT, pool_printf(view.pool, "node %" PRId64, member->node_id),
                  "Its agent has not reported since %s.", text_time(view.pool, member->time));
    }
    for (size_t i = 0; i < facts->links.count; i++) {
        const struct link_fact *broker = &facts->links.items[i];
        if (!cluster_find_member(facts, broker->node_id))
            noted(&view, FINDING_FLEET_NO_AGENT, pool_printf(view.pool, "node %d", broker->node_id),
                  "The broker at %s is registered, and has no report.", link_address(view.pool, broker));
    }
    rule_shared_ids(&view);
}
