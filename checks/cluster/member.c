/* Reads another node's report. That node may run a newer kwarden, so its ids need not be in this catalogue. */
#include <kwarden/cluster.h>
#include <kwarden/json_bytes.h>

#include <sys/param.h>

#define DEFAULT_INTERVAL_S 300

static bool is_shared(const json_t *finding)
{
    enum finding_id id;
    if (catalogue_find(text_in(finding, "id"), &id))
        return finding_is_shared(id);
    return json_is_true(json_object_get(finding, "shared"));
}

static void take_finding(const json_t *finding, struct member_fact *member)
{
    const char *severity = text_in(finding, "severity");
    enum severity rank = text_equal(severity, "critical")  ? SEVERITY_CRITICAL
                         : text_equal(severity, "warning") ? SEVERITY_WARNING
                                                           : SEVERITY_INFO;
    if (rank == SEVERITY_INFO || is_shared(finding))
        return;

    member->own_count++;
    if (rank <= member->own_severity)
        return;
    member->own_severity = rank;
    TEXT_COPY(member->finding, text_in(finding, "id"));
    TEXT_COPY(member->subject, text_in(finding, "subject"));
    TEXT_COPY(member->message, text_in(finding, "message"));
}

/* Kafka keeps a level in 16 bits. Anything else counts as not known. */
static int32_t level_in(const json_t *object, const char *key)
{
    json_int_t level = json_integer_value(json_object_get(object, key));
    return level > 0 && level <= INT16_MAX ? (int32_t)level : 0;
}

/* Each stays all zeros if its text is no version. */
static void take_versions(const json_t *report, struct member_fact *member)
{
    const json_t *metadata = json_object_get(report, "metadata");
    member->levels = (struct upgrade_levels){
        .finalized = level_in(metadata, "level"),
        .lowest_supported = level_in(metadata, "lowest_supported"),
        .highest_supported = level_in(metadata, "highest_supported"),
        .covers_all_nodes = json_is_true(json_object_get(metadata, "covers_all_nodes")),
    };
    kafka_version_parse(text_in(metadata, "rollback_to"), &member->levels.rollback_to);
    kafka_version_parse(text_in(report, "running_version"), &member->running_version);

    /* An older kwarden reports only kafka_version. */
    if (!kafka_version_parse(text_in(report, "installed_version"), &member->installed_version))
        kafka_version_parse(text_in(report, "kafka_version"), &member->installed_version);
}

bool member_parse(int64_t node_id, struct span json, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *report = json_loadb(json.data, json.size, 0, NULL);
    const json_t *findings = json_object_get(report, "findings"), *dirs = json_object_get(report, "dirs");
    json_int_t interval_s = json_integer_value(json_object_get(json_object_get(report, "agent"), "report_seconds"));
    struct member_fact member = {
        .node_id = node_id,
        .time = text_parse_time(text_in(report, "time")),
        .interval_s = interval_s > 0 ? (uint32_t)MIN(interval_s, INT32_MAX) : DEFAULT_INTERVAL_S,
        .broker_running = json_is_true(json_object_get(report, "broker_running")),
        .is_broker = strstr(text_in(report, "role"), "broker") != NULL,
        .muted_until = text_parse_time(text_in(report, "muted_until")),
    };
    if (json_integer_value(json_object_get(report, "schema")) < 1 || !member.time || !json_is_array(findings) ||
        !*text_in(report, "status"))
        return false;

    TEXT_COPY(member.host, text_in(report, "host"));
    TEXT_COPY(member.outcome, text_in(report, "outcome"));
    TEXT_COPY(member.broker_state, text_in(report, "broker_state"));
    take_versions(report, &member);
    for (size_t i = 0; i < json_array_size(findings); i++)
        take_finding(json_array_get(findings, i), &member);
    FACT_SEND(sink, FACT_MEMBER, &member);

    for (size_t i = 0; i < json_array_size(dirs) && i < MAX_DIRS; i++) {
        struct member_dir_fact dir = {.node_id = node_id};
        TEXT_COPY(dir.id, text_in(json_array_get(dirs, i), "directory_id"));
        TEXT_COPY(dir.path, text_in(json_array_get(dirs, i), "path"));
        if (dir.id[0])
            FACT_SEND(sink, FACT_MEMBER_DIR, &dir);
    }
    return true;
}
