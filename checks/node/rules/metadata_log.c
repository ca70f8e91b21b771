/* Where the KRaft metadata log lies, and its quorum-state. */
#include "node/rules/config_lines.h"
#include "node/rules/config_values.h"

#include <kwarden/buffer.h>
#include <kwarden/names.h>

#include <errno.h>

static void rule_misplaced(struct dir_view *view)
{
    struct judge *judge = view->judge;
    const struct dir_view *home = NULL;
    FOR_EACH_DIR (other, judge)
        if (other->dir->is_metadata)
            home = other;
    if (!home || home->is_alias)
        return;

    bool is_implied = !judge->snapshot->config.settings[SETTING_METADATA_LOG_DIR].value;
    struct finding *finding =
        found_in(view, FINDING_METADATA_MISPLACED, OUTCOME_FAILS, path_in(view, METADATA_LOG_NAME),
                 "The metadata log is here, but the metadata dir is %s%s%s.", home->dir->path,
                 is_implied ? ", the first of the log dirs" : "",
                 home->facts->dir.has_metadata_log ? ", which has one too" : "");
    finding->kafka_says = "Found unexpected metadata location";
    finding->remedy = home->facts->dir.has_metadata_log
                          ? "Read both with kafka-dump-log.sh --cluster-metadata-decoder. The real one has this "
                            "cluster's topics, even if it is the older one. Move the other out of the log dirs."
                          : words(judge, "Set metadata.log.dir=%s in %s.", view->dir->text, judge->input->config_path);
    finding->needs_stop = home->facts->dir.has_metadata_log;
    correct_metadata_dir(judge, finding);
}

static const char *show_voters(const struct judge *judge, const struct voter_ids *voters)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < voters->count && i < MAX_VOTERS; i++)
        buffer_printf(&text, "%s%d", i ? ", " : "", voters->ids[i]);
    return pool_adopt(judge->pool, buffer_take(&text));
}

/* A quorum that was made dynamic keeps its old quorum-state until the next election, so the log must agree. */
static bool lacks_static_voters(const struct dir_view *view)
{
    const struct history_fact *log = &view->judge->snapshot->history.log;
    return kafka_has(view->judge, KAFKA_HAS_DYNAMIC_QUORUM) &&
           !setting_is_empty(view->judge, SETTING_BOOTSTRAP_CONTROLLERS) &&
           snapshot_may_lack_voters(view->judge->snapshot, view->index) && reading_is_known(log->reading) &&
           log->voter_count == 0;
}

/* Only a sole voter has all of the log. The others may have made the quorum dynamic while this node was away. */
static void report_lacking_voters(struct dir_view *view)
{
    struct judge *judge = view->judge;
    const struct voter_ids *stored = &view->facts->quorum_state.state.voters;
    bool is_alone = judge->node->controller && stored->count == 1 && stored->ids[0] == judge->node->node_id;
    report_add(judge->report, FINDING_METADATA_VOTERS_UNSET, is_alone ? OUTCOME_FAILS : OUTCOME_UNKNOWN,
               setting_place(judge, SETTING_BOOTSTRAP_CONTROLLERS),
               "By this node's metadata log the quorum is static, and controller.quorum.voters is not set. %s",
               is_alone ? "No leader can be elected."
                        : "Unless the quorum was made dynamic since, this node will not find its controllers.");
}

static void rule_quorum_state(struct dir_view *view)
{
    const struct judge *judge = view->judge;
    const struct quorum_state_fact *fact = &view->facts->quorum_state;
    const char *path = path_in(view, METADATA_LOG_NAME "/" QUORUM_STATE_FILE);
    if (fact->reading.error == ENOENT && judge->node->controller && view->facts->totals.metadata_bytes > 0)
        found_in(view, FINDING_METADATA_QUORUM_STATE_MISSING, OUTCOME_STARTS, path,
                 "The file is missing, so this controller has forgotten its last vote.");
    if (!reading_is_known(fact->reading))
        return;

    bool strict = kafka_has(judge, fact->state.flaw == QUORUM_STATE_NOT_JSON ? KAFKA_BAD_QUORUM_STATE_IS_FATAL
                                                                             : KAFKA_CHECKS_QUORUM_STATE_VERSION);
    if (fact->state.flaw != QUORUM_STATE_SOUND) {
        const char *flaw = fact->state.flaw == QUORUM_STATE_NOT_JSON
                               ? "Its first line is not the JSON that Kafka writes"
                               : words(judge, "Its data_version is %d, not 0 or 1", fact->state.version);
        struct finding *finding = found_in(view, FINDING_METADATA_QUORUM_STATE_DAMAGED,
                                           strict ? OUTCOME_FAILS : OUTCOME_STARTS, path, "%s.", flaw);
        finding->remedy =
            judge->node->controller
                ? "Move the file out of the log dir. If there are other controllers, wait until they have a leader."
                : "Move the file out of the log dir. A broker has no vote to lose.";
        finding->needs_stop = true;

        /* A voter that forgets its vote can give it twice, unless there is nobody else to give it to. */
        if (!judge->node->controller || is_sole_voter(judge))
            propose(judge, finding,
                    (struct action){ACTION_SET_ASIDE, view->index, METADATA_LOG_NAME "/" QUORUM_STATE_FILE,
                                    .loss = LOSS_NONE});
    } else if (kafka_has(judge, KAFKA_COMPARES_STORED_VOTERS) && judge->node->voters_known &&
               fact->state.voters.count > 0 && judge->node->voters.count > 0 &&
               !voter_ids_equal(&fact->state.voters, &judge->node->voters)) {
        found_in(view, FINDING_METADATA_VOTERS_CHANGED, OUTCOME_FAILS, path, "It has the voters %s, but %s has %s.",
                 show_voters(judge, &fact->state.voters), setting_place(judge, SETTING_VOTERS),
                 show_voters(judge, &judge->node->voters))
            ->kafka_says = "Configured voter set";
    } else if (lacks_static_voters(view)) {
        report_lacking_voters(view);
    }
}

void rule_metadata_log(struct dir_view *view)
{
    if (view->dir->is_metadata)
        rule_quorum_state(view);
    else if (view->judge->node->kraft && view->facts->dir.has_metadata_log && !view->left_out)
        rule_misplaced(view);
}
