#include <kwarden/report_reader.h>

#include <sys/param.h>

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) && json_integer_value(value) >= 0 ? json_integer_value(value) : NOT_KNOWN;
}

int64_t time_from_json(const json_t *value)
{
    return json_is_string(value) ? text_parse_time(json_string_value(value)) : 0;
}

static bool is_named(const json_t *object, const char *key, const char *name)
{
    const char *text = text_at(object, key);
    return text && text_equal(text, name);
}

static uint64_t amount_at(const json_t *object, const char *key, uint64_t most)
{
    int64_t number = number_at(object, key);
    return number == NOT_KNOWN ? 0 : MIN((uint64_t)number, most);
}

static struct recovery_progress read_recovery(const json_t *object)
{
    struct recovery_progress progress = {
        .is_coarse = json_is_true(json_object_get(object, "whole_segments_only")),
        .total_bytes = amount_at(object, "total_bytes", INT64_MAX),
        .seconds_left = (uint32_t)amount_at(object, "remaining_seconds", UINT32_MAX),
        .stalled_seconds = (uint32_t)amount_at(object, "stalled_seconds", UINT32_MAX),
    };
    progress.done_bytes = amount_at(object, "done_bytes", progress.total_bytes);
    for (enum recovery_state state = RECOVERY_RUNNING; state < RECOVERY_STATE_COUNT; state++)
        if (is_named(object, "state", recovery_state_name(state)))
            progress.state = state;
    return progress;
}

static bool read_dir(const json_t *object, struct report *out)
{
    struct report_dir dir = {
        .path = text_at(object, "path"),
        .fs_type = text_at(object, "fs_type"),
        .shutdown = text_at(object, "shutdown"),
        .read_only = json_is_true(json_object_get(object, "read_only")),
        .is_configured = !json_is_false(json_object_get(object, "configured")),
        .free_bytes = number_at(object, "free_bytes"),
        .total_bytes = number_at(object, "total_bytes"),
        .free_inodes = number_at(object, "free_inodes"),
        .total_inodes = number_at(object, "total_inodes"),
        .partitions = number_at(object, "partitions"),
        .recovery_bytes = number_at(object, "recovery_bytes"),
        .recovery_seconds = number_at(object, "recovery_seconds"),
        .recovery = read_recovery(json_object_get(object, "recovery")),
        .muted_until = time_from_json(json_object_get(object, "muted_until")),
    };
    ARRAY_PUSH(out->dirs, dir);
    return dir.path != NULL;
}

const char *text_without_labels(struct pool *pool, const char *text)
{
    char *copy = pool_adopt(pool, xstrdup(text));
    for (char *c = copy; *c; c++)
        if (text_starts_with(c, "Run:") || text_starts_with(c, "Fix:"))
            c[strlen("Run")] = ',';
    return copy;
}

/* The command that makes a finding of that area from what it sees itself. */
static const char *const commands[] = {[AREA_NODE] = "check",
                                       [AREA_MEMBERSHIP] = "cluster",
                                       [AREA_CLUSTER] = "cluster",
                                       [AREA_WORKER] = "connect",
                                       [AREA_CONNECT] = "connect"};

static void read_evidence(const json_t *object, struct finding *finding, struct pool *pool)
{
    enum finding_id cause;
    const json_t *lines = json_object_get(object, "evidence");
    if (text_at(object, "cause") && catalogue_find(text_at(object, "cause"), &cause)) {
        finding->cause = catalogue_entry(cause);
        finding->remedy = finding->cause->action;
    }
    if (text_at(object, "log"))
        finding->log = text_without_labels(pool, text_at(object, "log"));
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i)))
            ARRAY_PUSH(finding->evidence, text_without_labels(pool, json_string_value(json_array_get(lines, i))));
}

static bool read_finding(const json_t *object, struct report *out)
{
    enum finding_id id;
    const char *name = text_at(object, "id"), *subject = text_at(object, "subject");
    const char *message = text_at(object, "message"), *remedy = text_at(object, "remedy");
    if (!name || !subject || !message || !remedy || !catalogue_find(name, &id))
        return false;

    struct finding *finding = report_add(out, id, OUTCOME_NONE, text_without_labels(&out->pool, subject), "%s",
                                         text_without_labels(&out->pool, message));
    for (enum severity severity = SEVERITY_INFO; severity <= SEVERITY_CRITICAL; severity++)
        if (is_named(object, "severity", severity_name(severity)))
            finding->severity = severity;
    finding->since = time_from_json(json_object_get(object, "since"));
    finding->is_held = json_is_true(json_object_get(object, "held"));
    read_evidence(object, finding, &out->pool);
    if (id == FINDING_BROKER_NOT_SERVING)
        finding->remedy = broker_state_advice(out->broker_state, finding->severity == SEVERITY_CRITICAL);
    else if (!text_equal(remedy, finding->remedy) && (id != FINDING_BROKER_DIED || finding->cause))
        finding->remedy = pool_printf(&out->pool, "%s kwarden %s gives the steps for this case.", finding->remedy,
                                      finding->cause ? "why" : commands[catalogue_entry(id)->area]);
    finding->needs_stop = json_is_true(json_object_get(object, "needs_stop"));
    if (finding->needs_stop && out->broker_running)
        finding->remedy = pool_printf(&out->pool, STOP_THE_BROKER "%s", finding->remedy);
    return true;
}

void report_replace_advice(json_t *document, const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        json_t *object = json_array_get(json_object_get(document, "findings"), i);
        json_object_set_new(object, "subject", json_string(finding->subject));
        json_object_set_new(object, "message", json_string(finding->message));
        json_object_set_new(object, "remedy", json_string(finding->remedy));
        json_object_set_new(object, "command", json_null());
    }
}

bool report_from_json(const json_t *document, struct report *out)
{
    const json_t *dirs = json_object_get(document, "dirs"), *findings = json_object_get(document, "findings");
    out->time = time_from_json(json_object_get(document, "time"));
    out->node_id = number_at(document, "node_id");
    out->role = text_at(document, "role");
    out->kafka_version = text_at(document, "kafka_version");
    out->running_version = text_at(document, "running_version");
    out->installed_version = text_at(document, "installed_version");
    if (text_at(document, "unchecked"))
        out->unchecked = text_without_labels(&out->pool, text_at(document, "unchecked"));
    for (enum coverage coverage = COVERAGE_STORAGE; coverage <= COVERAGE_ALL; coverage++)
        if (is_named(document, "checked", coverage_name(coverage)))
            out->coverage = coverage;
    out->broker_running = json_is_true(json_object_get(document, "broker_running"));
    out->muted_until = time_from_json(json_object_get(document, "muted_until"));
    out->broker_state = broker_state_named(text_at(document, "broker_state"));
    if (text_at(document, "broker_state_reason"))
        out->state_reason = text_without_labels(&out->pool, text_at(document, "broker_state_reason"));

    out->status = STATUS_UNKNOWN;
    for (enum status status = STATUS_OK; status < STATUS_UNKNOWN; status++)
        if (is_named(document, "status", status_name(status)))
            out->status = status;
    for (enum outcome outcome = OUTCOME_STARTS; outcome <= OUTCOME_FAILS; outcome++)
        if (is_named(document, "outcome", outcome_name(outcome)))
            out->outcome = outcome;

    out->has_no_node = json_is_null(json_object_get(document, "outcome")) && json_array_size(dirs) == 0;
    bool is_sound = out->time && (out->outcome != OUTCOME_NONE || out->has_no_node) && json_is_array(dirs) &&
                    json_is_array(findings);
    for (size_t i = 0; is_sound && i < json_array_size(dirs); i++)
        is_sound = read_dir(json_array_get(dirs, i), out);
    for (size_t i = 0; is_sound && i < json_array_size(findings); i++)
        is_sound = read_finding(json_array_get(findings, i), out);
    return is_sound;
}
