/* Getting each damaged dir's own id back. */
#include "node/repair/planner.h"

#include <kwarden/io.h>

#include <errno.h>

static const char *path_of(const struct planner *planner, const struct repair_step *step)
{
    return planner->node->dirs[step->dir].path;
}

static bool is_voters_dir(const struct planner *planner, const struct repair_step *step)
{
    return planner->node->controller && planner->node->dirs[step->dir].is_metadata;
}

static void add_id(struct planner *planner, struct evidence *evidence, bool has, const struct uuid *id,
                   const char *source)
{
    if (has && !uuid_is_reserved(id))
        evidence_add(planner, evidence, uuid_to_text(id).text, source);
}

static const char *assigned(struct planner *planner, uint32_t votes)
{
    return pool_printf(planner->pool, "the metadata log's assignment of %s here",
                       text_count(planner->pool, votes, "partition"));
}

static void gather(struct planner *planner, const struct repair_step *step, struct evidence *evidence)
{
    const struct dir_facts *facts = &planner->snapshot->dirs[step->dir];
    const struct history_fact *history = &planner->snapshot->history.log;
    const struct assignment *assignment = &history->assignments[step->dir];
    const struct quorum_state *vote = &facts->quorum_state.state;
    const struct pin *pin = planner->pins[step->dir];

    if (pin)
        add_id(planner, evidence, pin->identity.has_directory_id, &pin->identity.directory_id,
               pool_printf(planner->pool, "the pin of %s", pin->path));
    add_id(planner, evidence, facts->meta.remains.has_directory_id, &facts->meta.remains.directory_id,
           "what is left of the file");
    add_id(planner, evidence, facts->meta.leftover.has_directory_id, &facts->meta.leftover.directory_id,
           META_FILE ".tmp");
    add_id(planner, evidence, assignment->votes > 0, &assignment->id, assigned(planner, assignment->votes));
    add_id(planner, evidence, assignment->other_votes > 0, &assignment->other_id,
           assigned(planner, assignment->other_votes));

    if (is_voters_dir(planner, step)) {
        add_id(planner, evidence, history->is_voter, &history->voter_id, "the voter set in the metadata log");
        add_id(planner, evidence, vote->voted_id == planner->node->node_id, &vote->voted_directory_id,
               "this node's vote for itself in " QUORUM_STATE_FILE);
    }
}

/* The dir, other than the step's own, that has this id or is about to get it. Returns NULL if there is none. */
static const char *holder_of(const struct planner *planner, const struct repair_step *step, const struct uuid *id)
{
    for (size_t dir = 0; dir < planner->node->dir_count; dir++) {
        const struct meta *meta = &planner->snapshot->dirs[dir].meta.meta;
        if (!repair_damage(planner->snapshot, dir) && meta->has_directory_id && uuid_equal(&meta->directory_id, id))
            return planner->node->dirs[dir].path;
    }
    for (size_t i = 0; i < planner->plan->steps.count; i++) {
        const struct repair_step *other = &planner->plan->steps.items[i];
        if (other != step && other->identity.has_directory_id && uuid_equal(&other->identity.directory_id, id))
            return path_of(planner, other);
    }
    return NULL;
}

/* Without a pin, only the metadata log can say whether the partitions in the dir are this node's. */
static void refuse_strangers(struct planner *planner, const struct repair_step *step)
{
    const struct history_fact *history = &planner->snapshot->history.log;
    const struct assignment *assignment = &history->assignments[step->dir];
    if (assignment->own > 0 || planner->pins[step->dir])
        return;

    if (assignment->foreign > 0)
        plan_refuse(planner, path_of(planner, step),
                    "The sources conflict: the metadata log says that node %d is not a replica of any partition here. "
                    "It may be another node's disk, or the config may have the wrong id.",
                    planner->node->node_id);
    else if (assignment->unknown > 0 && history->registered_count > 0 && !planner->input->trusts_copy)
        plan_refuse(planner, path_of(planner, step),
                    "The sources conflict: the metadata log knows none of the partitions here, so it may be another "
                    "cluster's disk. If it is this node's own, add --force.");
}

static void take_from_sources(struct planner *planner, struct repair_step *step)
{
    refuse_strangers(planner, step);

    struct evidence evidence = {0};
    gather(planner, step, &evidence);
    const char *text = evidence_settle(planner, &evidence, path_of(planner, step), "its directory id");
    step->directory_source = evidence.claims[0].sources;
    step->identity.has_directory_id = text && uuid_from_text(span_of(text), &step->identity.directory_id);

    const char *holder = text ? holder_of(planner, step, &step->identity.directory_id) : NULL;
    if (holder)
        plan_refuse(planner, path_of(planner, step),
                    "The sources conflict: its directory id is %s according to %s, but %s already has that id.", text,
                    step->directory_source, holder);
}

/* The broker registers its dirs without their paths, so this works only where one dir and one id are left over. */
static void take_by_elimination(struct planner *planner)
{
    const struct history_fact *history = &planner->snapshot->history.log;
    struct repair_step *open = NULL;
    const struct uuid *left = NULL;
    size_t open_count = 0, left_count = 0;

    for (size_t i = 0; i < planner->plan->steps.count; i++) {
        struct repair_step *step = &planner->plan->steps.items[i];
        if (!step->directory_source && node_loads_dir(planner->node, &planner->node->dirs[step->dir])) {
            open = step;
            open_count++;
        }
    }
    for (size_t i = 0; i < history->registered_count; i++) {
        if (!uuid_is_reserved(&history->registered[i]) && !holder_of(planner, NULL, &history->registered[i])) {
            left = &history->registered[i];
            left_count++;
        }
    }
    if (open_count != 1 || left_count != 1 || planner->has_unread_dir)
        return;

    open->identity.has_directory_id = true;
    open->identity.directory_id = *left;
    open->directory_source = "the broker's registration in the metadata log, as the only id that no other dir has";
}

enum usage { IDS_UNUSED, IDS_MAYBE_USED, IDS_USED };

static enum usage usage_of_directory_ids(const struct planner *planner)
{
    struct behaviours rows[MAX_BEHAVIOUR_ROWS];
    size_t count = kafka_version_rows(&planner->input->version, planner->node->kraft, rows), with_ids = 0;
    for (size_t i = 0; i < count; i++)
        with_ids += behaviours_have(rows[i], KAFKA_HAS_DIRECTORY_IDS);
    if (!planner->node->kraft || with_ids == 0)
        return IDS_UNUSED;

    for (size_t dir = 0; dir < planner->node->dir_count; dir++)
        if (planner->snapshot->dirs[dir].meta.meta.has_directory_id)
            return IDS_USED;
    return with_ids == count ? IDS_USED : IDS_MAYBE_USED;
}

static void settle_without_source(struct planner *planner, struct repair_step *step, enum usage usage)
{
    const struct history_facts *history = &planner->snapshot->history;
    int error = history->log.reading.error;
    bool is_dynamic = snapshot_is_dynamic_voter(planner->snapshot, step->dir);

    /* A pin without an id means that the file had none, unless Kafka has added one since. */
    step->beyond_doubt &= usage != IDS_USED;
    if (usage == IDS_UNUSED || (usage == IDS_MAYBE_USED && planner->pins[step->dir] && !is_dynamic)) {
        step->directory_source = "the node has none";
    } else if (history->job.state > JOB_DONE || (error && error != ENOENT && error != EPROTO)) {
        planner->plan->cannot_tell = true;
        plan_refuse(planner, path_of(planner, step),
                    "The metadata log may have its directory id, but could not be read to the end.");
    } else if (is_voters_dir(planner, step)) {
        plan_refuse(planner, path_of(planner, step),
                    "It is a controller's metadata dir, and no source has its directory id. With a new id the "
                    "controller might no longer be a voter. Take the id from kafka-metadata-quorum.sh describe "
                    "--status, and pass it to kwarden meta write --directory-id.%s%s",
                    is_dynamic ? "" : " In a static quorum any id will do, so that option can be left out.",
                    usage == IDS_MAYBE_USED ? " If Kafka is older than 3.7, pass --kafka-version." : "");
    } else {
        if (usage == IDS_USED)
            ARRAY_PUSH(
                planner->plan->notes,
                (struct repair_remark){path_of(planner, step),
                                       "It gets a fresh directory id. No record is lost, but a partition with no other "
                                       "in-sync replica has no leader until the broker is restarted once more."});
        step->needs_new_directory_id = usage == IDS_USED;
        step->directory_source = usage == IDS_USED ? "no source has the old one; Kafka finds the partitions by name"
                                                   : "no source has one; Kafka adds a new one if it uses directory ids";
    }
}

void plan_directory_ids(struct planner *planner)
{
    struct repair_plan *plan = planner->plan;
    int error = planner->snapshot->history.log.reading.error;
    if (error && error != ENOENT)
        ARRAY_PUSH(plan->notes,
                   (struct repair_remark){"the metadata log",
                                          pool_printf(planner->pool, "It cannot be used as a source: %s.",
                                                      error == EPROTO ? "it holds a record that kwarden cannot read"
                                                                      : error_text(error))});

    for (size_t i = 0; i < plan->steps.count; i++)
        take_from_sources(planner, &plan->steps.items[i]);
    take_by_elimination(planner);

    enum usage usage = usage_of_directory_ids(planner);
    for (size_t i = 0; i < plan->steps.count; i++) {
        struct repair_step *step = &plan->steps.items[i];
        if (!step->directory_source)
            settle_without_source(planner, step, usage);
        else if (step->beyond_doubt)
            step->beyond_doubt = planner->pins[step->dir]->identity.has_directory_id;
    }
}
