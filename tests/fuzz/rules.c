#include "format/java.h"
#include "format/properties.h"
#include "fuzz.h"

#include <kwarden/rules.h>

#include <errno.h>

/* The input is the end of a sound server.properties, in which "version" is Kafka's. It also picks faults and pins. */
static const char sound_config[] = "process.roles=broker\nnode.id=1\nlog.dirs=/a,/b\n"
                                   "controller.quorum.voters=9@c:9093\ncontroller.listener.names=C\n";

/* Each takes a character of `faults`, and the harmless choice once they are used up. */
static unsigned pick(const char **faults, size_t choices)
{
    return **faults ? (unsigned)((unsigned char)*(*faults)++ % choices) : 0;
}

static struct reading pick_reading(const char **faults)
{
    static const int errors[] = {0, 0, 0, ENOENT, EACCES, EIO, ENOSPC, EROFS, EDQUOT, EMFILE, EFBIG, ESPIPE};
    return reading_of(-errors[pick(faults, ARRAY_SIZE(errors))]);
}

static void fill_dir(struct dir_facts *facts, size_t index, bool kraft, const char **faults)
{
    facts->dir = (struct dir_fact){.reading = pick_reading(faults), .inode = index, .has_marker = true};
    facts->dir.creatable = pick(faults, 2);
    facts->meta.reading = pick_reading(faults);
    facts->meta.meta = (struct meta){.version = kraft, .has_node_id = true, .has_cluster_id = true, .cluster_id = "a"};
    facts->meta.meta.node_id = 1 + (int32_t)pick(faults, 3);
    facts->meta.meta.cluster_id[1] = "\0 b"[pick(faults, 3)];
    facts->meta.meta.flaw = pick(faults, 2) ? META_BAD_VERSION : META_SOUND;
    facts->write.reading = pick_reading(faults);
    facts->lock.reading = pick_reading(faults);
    facts->lock.held = pick(faults, 2);
    facts->checkpoints[CHECKPOINT_RECOVERY_POINT].reading = pick_reading(faults);
    facts->job.state = pick(faults, 2) ? JOB_HUNG : JOB_DONE;
    TEXT_COPY(facts->place.mount, pick(faults, 2) ? "/" : "");
    TEXT_COPY(facts->place.missing_mount, pick(faults, 2) ? "/m" : "");

    struct anomaly_fact example = {.path = "t-0/00000000000000000000.log"};
    example.kind = pick(faults, ANOMALY_KIND_COUNT);
    example.scope = pick(faults, SCOPE_COUNT);
    if (pick(faults, 2))
        REQUIRE(facts_add(&dir_table, facts, FACT_ANOMALY, &example, sizeof(example)));
}

static void add_pin(struct snapshot *snapshot, size_t dir, const char **faults)
{
    struct pin pin = {.identity = identity_of_meta(&snapshot->dirs[dir].meta.meta)};
    TEXT_COPY(pin.path, snapshot->node.dirs[dir].path);
    TEXT_COPY(pin.mount, pick(faults, 2) ? pin.path : "/");
    pin.identity.node_id += (int32_t)pick(faults, 2);
    pin.identity.has_directory_id = pick(faults, 2);
    pin.identity.directory_id.bytes[0] = 1;
    pin.is_foreign = pick(faults, 2);
    pin.partitions = pick(faults, 2);
    pin.held_metadata = pick(faults, 2);
    pin.is_voter = pick(faults, 2);
    pin.is_dynamic = pick(faults, 2);
    ARRAY_PUSH(snapshot->pins.all, pin);
}

static void fill_snapshot(struct snapshot *snapshot, const struct properties *config, const char *faults)
{
    for (enum setting_key key = 0; key < SETTING_COUNT; key++) {
        const struct property *property = properties_find(config, setting_name(key));
        if (!property)
            continue;

        struct span value = java_trim(span_of(property->value));
        snapshot->config.settings[key] = (struct setting){.value = xstrndup(value.data, value.size),
                                                          .line = property->line,
                                                          .unresolved = strstr(property->value, "${")};
    }
    snapshot->config.file.reading = reading_of(0);
    snapshot_resolve(snapshot, "/srv");

    for (size_t i = 0; i < snapshot->node.dir_count; i++)
        fill_dir(&snapshot->dirs[i], i, snapshot->node.kraft, &faults);
    for (size_t i = 0; i < snapshot->node.dir_count; i++)
        if (pick(&faults, 2))
            add_pin(snapshot, i, &faults);
}

static void check_report(const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        REQUIRE(*finding->message && *finding->remedy);
        REQUIRE(finding->effect <= report->outcome);
        REQUIRE(i == 0 || finding->severity <= report->findings.items[i - 1]->severity);
        REQUIRE(finding->effect != OUTCOME_FAILS || report->status == STATUS_CRITICAL);
    }
}

static bool blocks(const struct snapshot *snapshot, const char *version, bool before_start)
{
    static const enum finding_policy policies[FINDING_COUNT];
    cleanup(report_done) struct report report = {0};
    struct rules_input input = {.config_path = "server.properties", .policies = policies, .before_start = before_start};
    kafka_version_parse(version, &input.version);
    rules_judge(snapshot, &input, &report);
    check_report(&report);
    return report_blocker(&report, OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE), policies);
}

static void fuzz(struct span input, const char *text, struct pool *pool)
{
    (void)pool;

    cleanup(properties_done) struct properties config = {0};
    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    properties_parse(span_of(sound_config), PROPERTIES_LATIN1, &config);
    properties_parse(input, PROPERTIES_LATIN1, &config);
    fill_snapshot(snapshot, &config, text);

    const char *version = properties_get(&config, "version");
    blocks(snapshot, version ? version : "4.1.0", false);

    /* What blocks an unknown release must block a known one. These two have both modes. */
    if (blocks(snapshot, "", true))
        REQUIRE(blocks(snapshot, "3.3.2", true) && blocks(snapshot, "3.9.1", true));
}
