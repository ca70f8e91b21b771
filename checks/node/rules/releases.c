/*
 * Narrows an unknown version down by what the node uses. A release that lacks one of these things would fail on it, so
 * leaving that release out can never block a broker that would have started.
 */
#include "node/rules/judge.h"

static uint64_t bit_if(bool used, enum behaviour behaviour)
{
    return (uint64_t)used << behaviour;
}

static uint64_t needs_of_config(const struct snapshot *snapshot)
{
    const struct node_config *node = &snapshot->node;
    bool has_only_bootstrap = node->kraft && node->voters_known && node->voters.count == 0 &&
                              snapshot->config.settings[SETTING_BOOTSTRAP_CONTROLLERS].value;
    uint64_t needs = bit_if(has_only_bootstrap, KAFKA_HAS_DYNAMIC_QUORUM);
    for (size_t i = 0; i < snapshot->config.notes.count; i++)
        needs |= bit_if(snapshot->config.notes.items[i].kind == NOTE_ENV_PROVIDER, KAFKA_HAS_ENV_PROVIDER);
    return needs;
}

static uint64_t needs_of_dirs(const struct snapshot *snapshot)
{
    enum behaviour compares_only_ids = snapshot->node.kraft ? KAFKA_KRAFT_READS_V0_META : KAFKA_BAD_META_IS_OFFLINE;
    uint64_t needs = 0;
    size_t directory_ids = 0;
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        const struct meta *meta = &snapshot->dirs[i].meta.meta;
        const uint64_t *anomalies = snapshot->dirs[i].totals.anomalies[SCOPE_DATA];
        directory_ids += meta->has_directory_id;
        needs |= bit_if(anomalies[ANOMALY_REMOTE_CACHE] > 0, KAFKA_SKIPS_REMOTE_CACHE) |
                 bit_if(anomalies[ANOMALY_STRAY_DIR] > 0, KAFKA_KNOWS_STRAY_SUFFIX) |
                 bit_if(snapshot->node.kraft && meta->version == 0 && meta->has_node_id, KAFKA_KRAFT_READS_V0_META);
    }
    return needs | bit_if(directory_ids > 1, compares_only_ids);
}

static size_t keep_fitting(const struct snapshot *snapshot, struct behaviours *rows, size_t count)
{
    uint64_t needs = needs_of_config(snapshot) | needs_of_dirs(snapshot);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if ((rows[i].bits & needs) == needs)
            rows[kept++] = rows[i];
    return kept;
}

size_t releases_that_fit(const struct snapshot *snapshot, const struct kafka_version *version,
                         struct behaviours rows[static MAX_BEHAVIOUR_ROWS])
{
    size_t count = kafka_version_rows(version, snapshot->node.kraft, rows), kept = keep_fitting(snapshot, rows, count);
    return kept > 0 ? kept : count;
}

bool release_could_run(const struct snapshot *snapshot, const struct kafka_version *version)
{
    struct behaviours rows[MAX_BEHAVIOUR_ROWS];
    return keep_fitting(snapshot, rows, kafka_version_rows(version, snapshot->node.kraft, rows)) > 0;
}
