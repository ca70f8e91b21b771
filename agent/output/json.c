#include "output/json.h"
#include "output/summary.h"

#include <config.h>

#include <signal.h>

#define STALE_AFTER_INTERVALS 3
#define STALE_AFTER_EXTRA_S 3

static volatile sig_atomic_t was_printed;

json_t *json_of_text(const char *text)
{
    cleanup(pool_done) struct pool pool = {0};
    return text ? json_string(text_printable(&pool, text)) : json_null();
}

static void put_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_of_text(text));
}

json_t *json_of_number(int64_t number)
{
    return number == NOT_KNOWN ? json_null() : json_integer(number);
}

static void put_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_of_number(number));
}

json_t *json_of_time(int64_t seconds)
{
    cleanup(pool_done) struct pool pool = {0};
    return seconds ? json_string(text_time(&pool, seconds)) : json_null();
}

static json_t *json_of_recovery(const struct recovery_progress *progress)
{
    if (progress->state == RECOVERY_NONE)
        return json_null();

    json_t *object = json_object();
    put_text(object, "state", recovery_state_name(progress->state));
    put_number(object, "done_bytes", (int64_t)progress->done_bytes);
    put_number(object, "total_bytes", (int64_t)progress->total_bytes);
    put_number(object, "remaining_seconds",
               recovery_has_time_left(progress) ? (int64_t)progress->seconds_left : NOT_KNOWN);
    put_number(object, "stalled_seconds", progress->stalled_seconds);
    json_object_set_new(object, "whole_segments_only", json_boolean(progress->is_coarse));
    return object;
}

static json_t *json_of_dir(const struct report_dir *dir)
{
    json_t *object = json_object();
    put_text(object, "path", dir->path);
    put_text(object, "directory_id", dir->directory_id);
    json_object_set_new(object, "metadata", json_boolean(dir->is_metadata));
    put_text(object, "mount", dir->mount);
    put_text(object, "fs_type", dir->fs_type);
    json_object_set_new(object, "read_only", dir->mount ? json_boolean(dir->read_only) : json_null());
    put_number(object, "free_bytes", dir->free_bytes);
    put_number(object, "total_bytes", dir->total_bytes);
    put_number(object, "free_inodes", dir->free_inodes);
    put_number(object, "total_inodes", dir->total_inodes);
    put_number(object, "partitions", dir->partitions);
    put_number(object, "segments", dir->segments);
    put_text(object, "shutdown", dir->shutdown);
    put_number(object, "recovery_bytes", dir->recovery_bytes);
    put_number(object, "recovery_seconds", dir->recovery_seconds);
    json_object_set_new(object, "recovery", json_of_recovery(&dir->recovery));
    json_object_set_new(object, "configured", json_boolean(dir->is_configured));
    put_number(object, "write_latency_us", dir->write_latency_us);
    put_number(object, "full_in_seconds", dir->full_in_seconds);
    put_number(object, "inodes_full_in_seconds", dir->inodes_full_in_seconds);
    json_object_set_new(object, "muted_until", json_of_time(dir->muted_until));
    return object;
}

static void put_evidence(json_t *object, const struct finding *finding)
{
    json_t *lines = json_array();
    for (size_t i = 0; i < finding->evidence.count; i++)
        json_array_append_new(lines, json_of_text(finding->evidence.items[i]));
    put_text(object, "cause", finding->cause ? finding->cause->id : NULL);
    put_text(object, "log", finding->log);
    json_object_set_new(object, "evidence", lines);
}

json_t *json_of_finding(const struct finding *finding)
{
    cleanup(pool_done) struct pool pool = {0};
    json_t *object = json_object();
    put_text(object, "id", catalogue_entry(finding->id)->id);
    put_text(object, "severity", severity_name(finding->severity));
    put_text(object, "effect", outcome_name(finding->effect));
    put_text(object, "subject", finding->subject);
    put_text(object, "message", finding->message);
    put_text(object, "remedy", summary_of_remedy(&pool, finding));
    put_text(object, "command", finding->command);
    if (finding->correction)
        put_text(object, "correction", finding->correction);

    json_t *dirs = json_array();
    for (size_t i = 0; i < finding->paths.count; i++)
        json_array_append_new(dirs, json_of_text(finding->paths.items[i]));
    json_object_set_new(object, "dirs", dirs);
    json_object_set_new(object, "since", json_of_time(finding->since));
    json_object_set_new(object, "held", json_boolean(finding->is_held));
    json_object_set_new(object, "shared", json_boolean(finding_is_shared(finding->id)));
    put_number(object, "cause_node", finding->has_cause_node ? finding->cause_node : NOT_KNOWN);
    json_object_set_new(object, "needs_stop", json_boolean(finding->needs_stop));
    if (finding->cause || finding->id == FINDING_BROKER_DIED)
        put_evidence(object, finding);
    if (finding->place.is_known) {
        put_number(object, "byte", finding->place.byte);
        json_object_set_new(object, "last_good_offset",
                            finding->place.has_offsets ? json_integer(finding->place.last_good_offset) : json_null());
        put_number(object, "log_end_offset", finding->place.log_end_offset);
    }
    return object;
}

json_t *json_of_report(const struct report *report)
{
    json_t *object = json_object(), *dirs = json_array(), *findings = json_array();
    put_number(object, "schema", REPORT_SCHEMA);
    json_object_set_new(object, "time", json_of_time(report->time));
    put_text(object, "host", report->host);
    put_number(object, "node_id", report->node_id);
    put_text(object, "cluster_id", report->cluster_id);
    put_text(object, "role", report->role);
    put_text(object, "kafka_version", report->kafka_version);
    put_text(object, "running_version", report->running_version);
    put_text(object, "installed_version", report->installed_version);
    json_object_set_new(object, "broker_running", json_boolean(report->broker_running));
    put_text(object, "broker_state", broker_state_name(report->broker_state));
    put_text(object, "broker_state_reason", report->state_reason);
    put_text(object, "status", status_name(report->status));
    put_text(object, "outcome", outcome_name(report->outcome));
    put_text(object, "checked", coverage_name(report->coverage));
    put_text(object, "unchecked", report->unchecked);

    for (size_t i = 0; i < report->dirs.count; i++)
        json_array_append_new(dirs, json_of_dir(&report->dirs.items[i]));
    for (size_t i = 0; i < report->findings.count; i++)
        json_array_append_new(findings, json_of_finding(report->findings.items[i]));
    json_object_set_new(object, "dirs", dirs);
    json_object_set_new(object, "findings", findings);
    return object;
}

static json_t *json_of_levels(const struct upgrade_levels *levels)
{
    json_t *object = json_object();
    put_text(object, "version", metadata_level_name(levels->finalized));
    put_number(object, "level", levels->finalized);
    put_text(object, "rollback_to", levels->rollback_to.text[0] ? levels->rollback_to.text : NULL);
    put_number(object, "lowest_supported", levels->lowest_supported ? levels->lowest_supported : NOT_KNOWN);
    put_number(object, "highest_supported", levels->highest_supported ? levels->highest_supported : NOT_KNOWN);
    json_object_set_new(object, "covers_all_nodes", json_boolean(levels->covers_all_nodes));
    return object;
}

uint64_t daemon_report_lifetime_s(const struct daemon_info *daemon)
{
    return STALE_AFTER_INTERVALS * daemon->interval_ms / 1000 + STALE_AFTER_EXTRA_S;
}

json_t *json_of_daemon_report(const struct report *report, const struct daemon_info *daemon)
{
    int64_t lifetime_s = (int64_t)daemon_report_lifetime_s(daemon);
    json_t *document = json_of_report(report);
    json_object_set_new(document, "muted_until", json_of_time(report->muted_until));
    if (report->levels.finalized > 0)
        json_object_set_new(document, "metadata", json_of_levels(&report->levels));
    json_object_set_new(document, "agent",
                        json_pack("{s:s, s:s, s:o, s:I, s:o, s:I}", "version", PACKAGE_VERSION, "run_id",
                                  daemon->run_id, "started", json_of_time(daemon->started), "round",
                                  (json_int_t)daemon->round, "stale_after", json_of_time(report->time + lifetime_s),
                                  "report_seconds", (json_int_t)((daemon->report_interval_ms + 999) / 1000)));
    return document;
}

void json_format_daemon_report(const struct report *report, const struct daemon_info *daemon, struct buffer *out)
{
    cleanup(json_decrefp) json_t *document = json_of_daemon_report(report, daemon);
    cleanup(free_pointer) char *json = json_dumps(document, JSON_COMPACT);
    buffer_append_text(out, json ? json : "");
    buffer_append_char(out, '\n');
}

json_t *json_of_error(enum status status, const char *message)
{
    return json_pack("{s:i, s:s, s:o}", "schema", REPORT_SCHEMA, "status", status_name(status), "error",
                     json_of_text(message));
}

json_t *json_of_identity(const struct identity *identity)
{
    json_t *object = json_object();
    put_number(object, "version", identity->version);
    put_text(object, "cluster_id", identity->has_cluster_id ? identity->cluster_id : NULL);
    put_number(object, "node_id", identity->has_node_id ? identity->node_id : NOT_KNOWN);
    put_text(object, "directory_id", identity->has_directory_id ? uuid_to_text(&identity->directory_id).text : NULL);
    return object;
}

json_t *json_of_catalogue_entry(const struct catalogue_entry *entry)
{
    json_t *object = json_object();
    put_text(object, "id", entry->id);
    put_text(object, "severity", severity_name(entry->severity));
    put_text(object, "summary", entry->summary);
    put_text(object, "meaning", entry->meaning);
    put_text(object, "action", entry->action);
    put_text(object, "avoid", *entry->avoid ? entry->avoid : NULL);

    json_t *errors = json_array();
    for (size_t i = 0; i < ARRAY_SIZE(entry->kafka_errors) && entry->kafka_errors[i]; i++)
        json_array_append_new(errors, json_string(entry->kafka_errors[i]));
    json_object_set_new(object, "kafka_errors", errors);
    return object;
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
    fflush(stdout);
    was_printed = true;
    json_decref(value);
}

bool json_was_printed(void)
{
    return was_printed;
}
