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
            report_add(view->report, FINDING_FLEET_SHARED_DIRECTORY_ID, OUTCOME_NONE, dirs[i]->id,
                       "Both %s on node %" PRId64 " and %s on node %" PRId64 " have this directory id.",
                       dirs[i - 1]->path, dirs[i - 1]->node_id, dirs[i]->path, dirs[i]->node_id);
}

/* Every agent reports the cluster's troubles, so only a node's own set it apart. */
static enum fleet_state state_of(const struct member_fact *member, bool is_registered, int64_t now)
{
    if (member->muted_until > now)
        return FLEET_MUTED;
    if (member->own_severity == SEVERITY_CRITICAL)
        return FLEET_CRITICAL;
    if (member_is_silent(member, now))
        return FLEET_SILENT;
    if (text_equal(member->outcome, outcome_name(OUTCOME_UNKNOWN)))
        return FLEET_UNKNOWN;

    /* The last report of a host that has lost power stands until it has missed three. */
    return member->own_severity == SEVERITY_WARNING || (member->is_broker && !is_registered) ? FLEET_WARNING : FLEET_OK;
}

static int compare_nodes(const void *left, const void *right)
{
    const struct fleet_node *a = left, *b = right;
    return a->state != b->state ? COMPARE(a->state, b->state) : COMPARE(a->node_id, b->node_id);
}

/* A silent or missing agent is a finding of its own, which the settings can switch off, so it does not count here. */
void fleet_list(const struct cluster_facts *facts, int64_t now, struct fleet *out)
{
    for (size_t i = 0; i < facts->members.count; i++) {
        const struct member_fact *member = &facts->members.items[i];
        enum fleet_state state = state_of(member, cluster_find_broker(facts, member->node_id) != NULL, now);
        ARRAY_PUSH(out->nodes, (struct fleet_node){member->node_id, state, member_is_silent(member, now), member,
                                                   cluster_find_broker(facts, member->node_id)});
        if (state != FLEET_OK && state != FLEET_SILENT && state != FLEET_MUTED)
            out->status = status_worse(out->status, state == FLEET_CRITICAL ? STATUS_CRITICAL : STATUS_WARNING);
    }
    for (size_t i = 0; i < facts->links.count; i++) {
        const struct link_fact *broker = &facts->links.items[i];
        if (!cluster_find_member(facts, broker->node_id))
            ARRAY_PUSH(out->nodes, (struct fleet_node){broker->node_id, FLEET_NO_AGENT, false, NULL, broker});
    }
    array_sort(out->nodes.items, out->nodes.count, sizeof(struct fleet_node), compare_nodes);
}

void fleet_judge(const struct cluster_facts *facts, int64_t now, struct report *out)
{
    struct view view = {.facts = facts, .report = out, .pool = &out->pool};
    for (size_t i = 0; i < facts->members.count; i++) {
        const struct member_fact *member = &facts->members.items[i];
        if (member_is_silent(member, now) && member->muted_until <= now)
            report_add(view.report, FINDING_FLEET_SILENT, OUTCOME_NONE,
                       pool_printf(view.pool, "node %" PRId64, member->node_id),
                       "Its daemon has not reported since %s.", text_time(view.pool, member->time));
    }
    for (size_t i = 0; i < facts->links.count; i++) {
        const struct link_fact *broker = &facts->links.items[i];
        if (!cluster_find_member(facts, broker->node_id))
            report_add(view.report, FINDING_FLEET_NO_AGENT, OUTCOME_NONE,
                       pool_printf(view.pool, "node %d", broker->node_id),
                       "The broker at %s is registered, but the topic has no report from it.",
                       link_address(view.pool, broker));
    }
    rule_shared_ids(&view);
}
