/* Which files to restore, and whether that is safe. */
#include "node/repair/planner.h"

#include <kwarden/io.h>

#include <errno.h>
#include <stdlib.h>

static bool any_damage(const struct snapshot *snapshot)
{
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        if (repair_damage(snapshot, dir))
            return true;
    return false;
}

bool repair_wants_history(const struct snapshot *snapshot)
{
    return snapshot->node.kraft && snapshot->node.has_node_id && any_damage(snapshot);
}

static bool node_is_fit(struct planner *planner)
{
    const struct snapshot *snapshot = planner->snapshot;
    const struct node_config *node = planner->node;
    if (node->dir_count == 0 ||
        (node->kraft ? !node->has_node_id : !snapshot->config.settings[SETTING_ZOOKEEPER_CONNECT].value)) {
        planner->plan->cannot_tell = true;
        plan_refuse(planner, "server.properties",
                    "It does not give the node's mode, id and log dirs. kwarden check says why.");
        return false;
    }

    for (size_t dir = 0; dir < node->dir_count; dir++) {
        if (snapshot->dirs[dir].lock.held) {
            plan_refuse(planner, node->dirs[dir].path,
                        "Process %d holds its lock, so the broker is running. Stop it first.",
                        snapshot->dirs[dir].lock.pid);
            return false;
        }
    }
    return true;
}

/* Returns whether the dir is one whose file may be restored. */
static bool holds_real_data(struct planner *planner, size_t dir, const char *damage)
{
    const struct dir_facts *facts = &planner->snapshot->dirs[dir];
    const char *path = planner->node->dirs[dir].path, *mount = snapshot_missing_mount(planner->snapshot, dir);
    if (mount)
        plan_refuse(planner, path,
                    "It looks unmounted: nothing is mounted at %s. Mount the volume. If it is gone for good, %s.",
                    mount,
                    facts->place.missing_mount[0] ? "remove its line from fstab"
                                                  : "retire the pin with kwarden accept --force");
    else if (!dir_facts_hold_data(facts))
        plan_refuse(planner, path,
                    "Its meta.properties %s, and it holds no data. Make sure that the right volume is mounted. If the "
                    "dir is new or was drained, create the file with kwarden meta write, and run this again. Do not "
                    "format while a dir that holds data is missing its meta.properties.",
                    damage);
    else if (facts->meta.is_link)
        plan_refuse(planner, path, "Its meta.properties is a symbolic link. Remove the link first.");
    else
        return true;
    return false;
}

static void look_at_unread_dir(struct planner *planner, size_t dir)
{
    const struct dir_facts *facts = &planner->snapshot->dirs[dir];
    const char *path = planner->node->dirs[dir].path;
    int error = facts->dir.reading.error ? facts->dir.reading.error : facts->meta.reading.error;
    planner->has_unread_dir = true;

    /* A dead disk must not keep the others from being mended. */
    if (error == EIO && !planner->node->dirs[dir].is_metadata)
        ARRAY_PUSH(planner->plan->notes,
                   (struct repair_remark){path, "Its disk returns an I/O error, so it is skipped."});
    else
        plan_refuse(planner, path, "Its meta.properties cannot be read: %s. kwarden check says what to do.",
                    error_text(error));
}

static void look_at_dir(struct planner *planner, size_t dir)
{
    const struct dir_facts *facts = &planner->snapshot->dirs[dir];
    const char *path = planner->node->dirs[dir].path, *damage = repair_damage(planner->snapshot, dir);
    if (facts->job.state != JOB_DONE) {
        planner->plan->cannot_tell = true;
        plan_refuse(planner, path, "It could not be checked. kwarden check says why.");
    } else if (!damage && !reading_is_known(facts->meta.reading)) {
        look_at_unread_dir(planner, dir);
    } else if (!damage) {
        planner->pins[dir] = snapshot_pin_of(planner->snapshot, dir);
        if (facts->meta.meta.version == 1 && !planner->node->kraft && !planner->node->migrating)
            plan_refuse(planner, path, "Its meta.properties is for KRaft mode, but the config is for ZooKeeper mode.");
    } else if (holds_real_data(planner, dir, damage)) {
        const struct pin *pin = planner->pins[dir] = pin_for_damaged_dir(planner, dir);
        struct repair_step step = {.dir = dir, .damage = damage};

        /* Every replica of a partition has the same name and topic id, so those cannot tell a copy from a peer's disk.
         */
        if (pin && !dir_facts_on_pinned_filesystem(facts, pin) && !planner->input->trusts_copy)
            plan_refuse(planner, path,
                        "Its partitions match its pin, but its filesystem does not, so it may be another broker's "
                        "disk. If the data was copied here from this node's own disk, add --force.");
        step.beyond_doubt = pin && pin == snapshot_pin_of(planner->snapshot, dir) && pin->fs_id[0] &&
                            dir_facts_on_pinned_filesystem(facts, pin) &&
                            pin->held_metadata == dir_facts_hold_metadata(facts) &&
                            (pin->partitions == 0 ? facts->partitions.count == 0 : shared_partitions(pin, facts) > 0);
        ARRAY_PUSH(planner->plan->steps, step);
    }
}

static void note_pins(struct planner *planner)
{
    const char *problem = pin_facts_problem(&planner->snapshot->pins);
    if (problem)
        ARRAY_PUSH(planner->plan->notes,
                   (struct repair_remark){"pins",
                                          pool_printf(planner->pool, "They cannot be used as a source: %s.", problem)});
    if (planner->snapshot->pins.state.used_copy)
        ARRAY_PUSH(
            planner->plan->notes,
            (struct repair_remark){"pins", pool_printf(planner->pool, "Their backup copy is used as the source: %s.",
                                                       planner->snapshot->pins.state.problem)});
    if (snapshot_foreign_pin(planner->snapshot))
        ARRAY_PUSH(planner->plan->notes,
                   (struct repair_remark){"pins", "Pins from another machine are not used as a source."});
}

void repair_plan(const struct snapshot *snapshot, const struct repair_input *input, struct repair_plan *out)
{
    struct planner planner = {snapshot, &snapshot->node, input, out, .pool = &out->pool};
    if (!node_is_fit(&planner))
        return;

    note_pins(&planner);
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        if (!snapshot_is_alias(snapshot, dir))
            look_at_dir(&planner, dir);
    plan_shared_ids(&planner);
    plan_directory_ids(&planner);
}

void repair_plan_done(struct repair_plan *plan)
{
    free(plan->steps.items);
    free(plan->refusals.items);
    free(plan->notes.items);
    pool_done(&plan->pool);
    *plan = (struct repair_plan){0};
}

/* The check after a repair may run out of time, and must not be needed to find such a thing again. */
static bool has_other_blocker(const struct report *report, unsigned block, const enum finding_policy *policies)
{
    static const enum finding_id cured[] = {FINDING_META_MISSING, FINDING_META_EMPTY, FINDING_META_MALFORMED,
                                            FINDING_META_DIRECTORY_ID_INVALID, FINDING_META_KEYS_DIFFER};
    enum finding_policy afterwards[FINDING_COUNT];
    memcpy(afterwards, policies, sizeof(afterwards));
    for (size_t i = 0; i < ARRAY_SIZE(cured); i++)
        afterwards[cured[i]] = POLICY_ALLOW;
    return report_blocker(report, block, afterwards) != NULL;
}

const char *repair_doubt(const struct repair_plan *plan, const struct report *report, unsigned block,
                         const enum finding_policy *policies)
{
    if (plan->refusals.count > 0)
        return plan->refusals.items[0].text;
    for (size_t i = 0; i < plan->steps.count; i++)
        if (!plan->steps.items[i].beyond_doubt)
            return "No pin of this machine is a certain match for the dir's filesystem, data and directory id.";
    return has_other_blocker(report, block, policies) ? "The start is blocked for another reason too." : NULL;
}
