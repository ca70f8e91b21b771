#include "cli/settings.h"
#include "cli/setting_values.h"

#include <stdlib.h>
#include <strings.h>

#define GIB (UINT64_C(1) << 30)
#define MAX_ERRORS 20
#define FINDINGS_PREFIX "findings."
#define SIGNATURES_PREFIX "signatures."

/* A later line of the same name replaces the earlier, as for any setting. */
static const char *parse_signature(struct settings *settings, const char *name, const char *value)
{
    struct signatures *site = &settings->connect.job.signatures;
    struct signature signature;
    if (!signature_parse(&settings->pool, name, value, &signature))
        return "of the form KIND | TEXT | REMEDY, with transient, permanent or unknown for KIND";

    for (size_t i = 0; i < site->all.count; i++) {
        if (text_equal(site->all.items[i].name, name)) {
            site->all.items[i] = signature;
            return NULL;
        }
    }
    ARRAY_PUSH(site->all, signature);
    return NULL;
}

static const char *parse_policy(const char *value, enum finding_policy *out)
{
    static const char *const names[] = {[POLICY_OFF] = "off", [POLICY_ALLOW] = "allow", [POLICY_BLOCK] = "block"};
    for (enum finding_policy policy = POLICY_OFF; policy <= POLICY_BLOCK; policy++) {
        if (strcasecmp(value, names[policy]) == 0) {
            *out = policy;
            return NULL;
        }
    }
    return "off, allow or block";
}

#define FIELD(name) offsetof(struct settings, name)

static const struct key {
    const char *name;
    value_parser parse;
    size_t offset;
} keys[] = {
    {"broker.properties", parse_text, FIELD(properties)},
    {"broker.user", parse_text, FIELD(user)},
    {"broker.unit", parse_text, FIELD(unit)},
    {"broker.override", parse_override, FIELD(overrides)},
    {"broker.version", parse_version, FIELD(version)},
    {"agent.state_dir", parse_text, FIELD(state_dir)},
    {"agent.io_timeout", parse_timeout, FIELD(io_timeout_ms)},
    {"agent.run_dir", parse_text, FIELD(run_dir)},
    {"agent.interval", parse_interval, FIELD(interval_ms)},
    {"agent.scan_interval", parse_interval, FIELD(scan_interval_ms)},
    {"agent.report_interval", parse_interval, FIELD(report_interval_ms)},
    {"agent.slow_write", parse_duration, FIELD(slow_write_ms)},
    {"gate.block", parse_outcomes, FIELD(gate_block)},
    {"gate.repair", parse_switch, FIELD(gate_repair)},
    {"gate.timeout", parse_timeout, FIELD(gate_timeout_ms)},
    {"space.warning", parse_space, FIELD(thresholds.space_warning)},
    {"space.critical", parse_space, FIELD(thresholds.space_critical)},
    {"space.warning_cap", parse_size, FIELD(thresholds.space_warning.bytes)},
    {"space.critical_cap", parse_size, FIELD(thresholds.space_critical.bytes)},
    {"inodes.warning", parse_percent, FIELD(thresholds.inodes_warning_percent)},
    {"inodes.critical", parse_percent, FIELD(thresholds.inodes_critical_percent)},
    {"forecast.warning", parse_duration, FIELD(thresholds.full_warning_ms)},
    {"forecast.critical", parse_duration, FIELD(thresholds.full_critical_ms)},
    {"report.controller_url", parse_url, FIELD(controller.url)},
    {"report.controller_socket", parse_absolute_path, FIELD(controller.socket)},
    {"report.controller_token_file", parse_absolute_path, FIELD(controller.token_file)},
    {"report.controller_ca_file", parse_absolute_path, FIELD(controller.ca_file)},
    {"report.controller_timeout", parse_timeout, FIELD(controller.timeout_ms)},
    {"report.prometheus_file", parse_absolute_path, FIELD(prometheus_file)},
    {"report.topic", parse_topic, FIELD(report_topic)},
    {"cluster.bootstrap_servers", parse_text, FIELD(cluster.bootstrap)},
    {"cluster.client_properties", parse_text, FIELD(cluster.client_file)},
    {"cluster.samza_system", parse_text, FIELD(cluster.samza_system)},
    {"cluster.interval", parse_interval, FIELD(cluster.interval_ms)},
    {"cluster.timeout", parse_network_timeout, FIELD(cluster.timeout_ms)},
    {"cluster.slow", parse_duration, FIELD(cluster.slow_ms)},
    {"connect.url", parse_url, FIELD(connect.job.url)},
    {"connect.user", parse_text, FIELD(connect.job.user)},
    {"connect.password_file", parse_absolute_path, FIELD(connect.job.password_file)},
    {"connect.ca_file", parse_absolute_path, FIELD(connect.job.ca_file)},
    {"connect.interval", parse_interval, FIELD(connect.interval_ms)},
    {"connect.timeout", parse_network_timeout, FIELD(connect.job.timeout_ms)},
    {"connect.worker_properties", parse_text, FIELD(connect.job.worker_file)},
    {"connect.webhdfs_url", parse_url, FIELD(connect.job.webhdfs_url)},
    {"connect.hdfs_user", parse_text, FIELD(connect.job.hdfs_user)},
    {"connect.restart", parse_healing, FIELD(connect.healing.mode)},
    {"connect.scope", parse_scope, FIELD(connect.healing.on_any_worker)},
    {"connect.worker_id", parse_text, FIELD(connect.job.worker_id)},
    {"connect.include", parse_text, FIELD(connect.healing.include)},
    {"connect.exclude", parse_text, FIELD(connect.healing.exclude)},
    {"connect.backoff", parse_interval, FIELD(connect.healing.backoff_ms)},
    {"connect.backoff_max", parse_interval, FIELD(connect.healing.backoff_max_ms)},
    {"connect.stable_after", parse_interval, FIELD(connect.healing.stable_ms)},
    {"connect.restarts_per_minute", parse_count, FIELD(connect.healing.per_minute)},
};

void settings_init(struct settings *settings)
{
    *settings = (struct settings){
        .io_timeout_ms = 10000,
        .gate_timeout_ms = 60000,
        .interval_ms = 10000,
        .scan_interval_ms = 600000,
        .report_interval_ms = 300000,
        .slow_write_ms = 2000,
        .controller = {.timeout_ms = 10000},
        .cluster = {.interval_ms = 60000, .timeout_ms = 10000, .slow_ms = 3000},
        .connect = {.job.timeout_ms = 10000,
                    .healing = {.backoff_ms = 10000, .backoff_max_ms = 600000, .stable_ms = 600000, .per_minute = 10},
                    .interval_ms = 10000},
        .gate_block = OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE),
        .thresholds = {{15, 500 * GIB, 0}, {5, 100 * GIB, 0}, 10, 3, 24 * HOUR_MS, 4 * HOUR_MS},
    };
}

void settings_add_error(struct settings *settings, const char *where, const char *format, ...)
{
    if (settings->errors.count == MAX_ERRORS)
        return;

    va_list arguments;
    va_start(arguments, format);
    struct settings_error error = {pool_printf(&settings->pool, "%s", where),
                                   pool_vprintf(&settings->pool, format, arguments)};
    va_end(arguments);
    ARRAY_PUSH(settings->errors, error);
}

/* A key that is right but stands in the wrong section is nearer than any misspelling. */
static const struct key *nearest_key(const char *name)
{
    const char *dot = strchr(name, '.');
    const struct key *nearest = keys;
    size_t least = SIZE_MAX;
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        size_t distance =
            text_distance(name, key->name) + 4 * text_distance(dot ? dot + 1 : name, strchr(key->name, '.') + 1);
        if (distance < least) {
            least = distance;
            nearest = key;
        }
    }
    return nearest;
}

bool settings_resembles_key(const char *name)
{
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++)
        if (strcasecmp(name, key->name) == 0 || strcasecmp(name, strchr(key->name, '.') + 1) == 0)
            return true;
    return text_starts_with(name, FINDINGS_PREFIX);
}

/* Returns false if there is no such setting. */
static bool store(struct settings *settings, const char *name, const char *value, const char **expected)
{
    enum finding_id id;
    if (text_starts_with(name, SIGNATURES_PREFIX)) {
        *expected = parse_signature(settings, name + strlen(SIGNATURES_PREFIX), value);
        return true;
    }
    if (text_starts_with(name, FINDINGS_PREFIX) && catalogue_find(name + strlen(FINDINGS_PREFIX), &id)) {
        *expected = parse_policy(value, &settings->policies[id]);
        return true;
    }
    for (const struct key *key = keys; key < keys + ARRAY_SIZE(keys); key++) {
        if (text_equal(name, key->name)) {
            *expected = key->parse(settings, value, (char *)settings + key->offset);
            settings->cluster.is_set |= text_starts_with(name, "cluster.") && *value;
            return true;
        }
    }
    return false;
}

void settings_set(struct settings *settings, const char *name, const char *value, const char *where)
{
    char lower[128];
    TEXT_COPY(lower, name);
    for (char *c = lower; *c; c++)
        *c = (char)(*c >= 'A' && *c <= 'Z' ? *c - 'A' + 'a' : *c);

    const char *expected = NULL;
    if (store(settings, lower, value, &expected)) {
        /* A URL may hold a password, and the key for a token's file may be given the token. */
        if (expected && (text_ends_with(lower, "url") || strstr(lower, "token") || strstr(lower, "password")))
            settings_add_error(settings, where, "%s must be %s.", lower, expected);
        else if (expected)
            settings_add_error(settings, where, "%s is \"%.80s\", and must be %s.", lower, value, expected);
    } else if (text_starts_with(lower, FINDINGS_PREFIX)) {
        const char *id = lower + strlen(FINDINGS_PREFIX);
        settings_add_error(settings, where, "There is no finding %s. Did you mean %s?", id, catalogue_nearest(id));
    } else {
        settings_add_error(settings, where, "There is no setting %s. Did you mean %s?", lower,
                           nearest_key(lower)->name);
    }
}

void settings_done(struct settings *settings)
{
    free(settings->connect.job.signatures.all.items);
    words_done(&settings->overrides);
    free(settings->errors.items);
    pool_done(&settings->pool);
}
