/* Whether Kafka survives the log dirs that go offline. */
#include "node/rules/judge.h"

static bool all_dirs_go_offline(const struct judge *judge, bool for_certain)
{
    bool offline[MAX_DIRS] = {0};
    for (size_t dir = 0; dir < judge->node->dir_count; dir++)
        offline[dir] = !for_certain && judge->dirs[dir].facts->history.muted_until;
    for (size_t i = 0; i < judge->report->findings.count; i++) {
        const struct finding *finding = judge->report->findings.items[i];
        if (finding->effect == OUTCOME_DEGRADED && !(for_certain && finding->may_pass))
            for (size_t dir = 0; dir < judge->node->dir_count; dir++)
                offline[dir] |= finding->dirs[dir];
    }
    for (size_t dir = 0; dir < judge->node->dir_count; dir++)
        if (judge->dirs[dir].loaded && !judge->dirs[dir].is_alias && !offline[dir])
            return false;
    return true;
}

/* Why Kafka stops once this finding has taken its dirs offline, or NULL if only the other dirs decide that. */
static const char *reason_to_halt(const struct judge *judge, const struct finding *finding)
{
    for (size_t dir = 0; dir < judge->node->dir_count; dir++)
        if (finding->dirs[dir] && judge->node->dirs[dir].is_metadata &&
            kafka_has(judge, KAFKA_OFFLINE_METADATA_DIR_HALTS))
            return "it is the metadata dir";
    if (!judge->node->kraft && judge->node->migrating && !finding->before_load &&
        kafka_has(judge, KAFKA_OFFLINE_DIR_HALTS_MIGRATION))
        return "the broker is being migrated";
    return NULL;
}

void fold_offline_dirs(struct judge *judge)
{
    bool none_left = all_dirs_go_offline(judge, false), surely_none_left = all_dirs_go_offline(judge, true);
    for (size_t i = 0; i < judge->report->findings.count; i++) {
        struct finding *finding = judge->report->findings.items[i];
        if (finding->effect != OUTCOME_DEGRADED)
            continue;

        const char *reason = reason_to_halt(judge, finding);
        bool certain = !finding->may_pass && (reason || surely_none_left);
        if (!reason && !none_left)
            continue;

        finding->effect = certain ? OUTCOME_FAILS : OUTCOME_UNKNOWN;
        finding->message = words(judge, "%s Kafka cannot run without this log dir, because %s%s.", finding->message,
                                 reason ? reason : "no other log dir is left",
                                 certain ? "" : ", although the start may still succeed");
    }
}
