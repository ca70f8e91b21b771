#include "node.h"
#include "config/settings.h"

#include <kwarden/names.h>
#include <kwarden/path.h>

#include <stdio.h>

const char UNSET[] = "(unset)";

static const char *const kraft_settings[SETTING_COUNT] = {
    [SETTING_LOG_DIRS] = "/d0/kafka,/d1/kafka",
    [SETTING_PROCESS_ROLES] = "broker",
    [SETTING_NODE_ID] = "1",
    [SETTING_VOTERS] = "9@controller:9093",
    [SETTING_CONTROLLER_LISTENERS] = "CONTROLLER",
};

static const char *const zookeeper_settings[SETTING_COUNT] = {
    [SETTING_LOG_DIRS] = "/d0/kafka,/d1/kafka",
    [SETTING_BROKER_ID] = "1",
    [SETTING_ZOOKEEPER_CONNECT] = "zookeeper:2181",
};

static void node_done(void *node)
{
    snapshot_free(&((struct node *)node)->snapshot);
}

static void make_healthy(struct dir_facts *facts, const struct log_dir *dir, size_t index, bool kraft)
{
    const struct reading known = reading_of(0);
    *facts = (struct dir_facts){
        .job.state = JOB_DONE,
        .place = {.reading = known, .fs_type = "ext4"},
        .dir = {.reading = known,
                .device = index + 1,
                .inode = 2,
                .uid = 1000,
                .mode = 0755,
                .has_marker = true,
                .has_metadata_log = dir->is_metadata},
        .space = {.reading = known,
                  .free_bytes = 50 * GIB,
                  .total_bytes = 100 * GIB,
                  .free_inodes = 500,
                  .total_inodes = 1000},
        .health.reading = known,
        .meta = {.reading = known,
                 .meta = {.version = kraft,
                          .has_node_id = true,
                          .node_id = 1,
                          .has_cluster_id = true,
                          .cluster_id = "one",
                          .has_directory_id = kraft,
                          .directory_id.bytes = {1, (uint8_t)index}}},
        .lock.reading = known,
        .write.reading = known,
        .totals.complete = true,
    };
    TEXT_COPY(facts->place.real_path, dir->path);
    TEXT_COPY(facts->place.mount, path_parent(scratch, dir->path));
    snprintf(facts->place.source, sizeof(facts->place.source), "/dev/sd%c1", (int)('a' + index));
    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_KIND_COUNT; kind++)
        facts->checkpoints[kind] = (struct checkpoint_fact){.reading = known, .kind = kind};
}

struct node *node_new(struct node_plan plan)
{
    struct node *node = scratch_object(sizeof(*node), node_done);
    struct snapshot *snapshot = node->snapshot = snapshot_new();
    for (enum setting_key key = 0; key < SETTING_COUNT; key++) {
        const char *value =
            plan.settings[key] ? plan.settings[key] : (plan.zookeeper ? zookeeper_settings : kraft_settings)[key];
        if (value && value != UNSET)
            snapshot->config.settings[key] =
                (struct setting){.value = xstrdup(value), .line = 1, .unresolved = plan.unresolved >> key & 1};
    }
    snapshot->config.file.reading = reading_of(0);
    snapshot->user.viewpoint = VIEW_BROKER;
    snapshot->user.user = (struct user_fact){.reading = reading_of(0), .uid = 1000, .name = "kafka"};
    snapshot_resolve(snapshot, "/srv");
    node->config = &snapshot->node;
    node->dirs = snapshot->dirs;
    for (size_t i = 0; i < node->config->dir_count; i++)
        make_healthy(&node->dirs[i], &node->config->dirs[i], i, node->config->kraft);

    cleanup(settings_done) struct settings defaults;
    settings_init(&defaults);
    settings_set(&defaults, "broker.version", plan.version ? plan.version : "3.9.1", "the test");
    assert_int_equal(defaults.errors.count, 0);
    node->input = (struct rules_input){.config_path = "server.properties",
                                       .version = defaults.version,
                                       .thresholds = defaults.thresholds,
                                       .policies = node->policies,
                                       .before_start = true};
    return node;
}

void node_set_running(struct node *node)
{
    node->input.before_start = false;
    for (size_t i = 0; i < node->config->dir_count; i++) {
        node->dirs[i].lock = (struct lock_fact){.reading = reading_of(0), .held = true, .pid = 77};
        node->dirs[i].dir.has_marker = false;
    }
}

struct partition_fact *dir_add_partition(struct dir_facts *dir, const char *name, uint8_t topic_id)
{
    struct partition_name parsed;
    assert_true(partition_name_parse(name, &parsed));
    struct partition_fact *partition = xcalloc(1, sizeof(*partition) + strlen(name) + 1);
    *partition = (struct partition_fact){.topic_id.bytes = {topic_id},
                                         .number = parsed.partition,
                                         .is_future = parsed.state == LOG_FUTURE,
                                         .loads = true,
                                         .topic_size = (uint8_t)parsed.topic.size};
    text_copy(partition->name, strlen(name) + 1, name);
    ARRAY_PUSH(dir->partitions, partition); /* NOLINT(bugprone-sizeof-expression): the items are pointers. */
    dir->totals.partitions++;
    return partition;
}

void dir_add_anomaly(struct dir_facts *dir, enum anomaly_kind kind, enum anomaly_scope scope, const char *path)
{
    struct anomaly_fact example = {.kind = kind, .scope = scope};
    TEXT_COPY(example.path, path);
    assert_true(facts_add(&dir_table, dir, FACT_ANOMALY, &example, sizeof(example)));
    dir->totals.anomalies[scope][kind]++;
}

void dir_damage_checkpoint(struct dir_facts *dir)
{
    dir->checkpoints[CHECKPOINT_RECOVERY_POINT].malformed = true;
}

static void done_with_report(void *report)
{
    report_done(report);
}

const struct report *judged(const struct node *node)
{
    struct report *report = scratch_object(sizeof(*report), done_with_report);
    rules_judge(node->snapshot, &node->input, report);
    return report;
}

const char *findings_of(const struct node *node)
{
    const struct report *report = judged(node);
    const char *all = "";
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        all = pool_printf(scratch, "%s%s%s:%s", all, i ? " " : "", catalogue_entry(finding->id)->id,
                          finding->effect == OUTCOME_NONE ? "none" : outcome_name(finding->effect));
    }
    return all;
}

const struct finding *finding_of(const struct node *node, enum finding_id id)
{
    const struct report *report = judged(node);
    const struct finding *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        if (report->findings.items[i]->id == id) {
            found = report->findings.items[i];
            count++;
        }
    }
    if (count != 1)
        FAIL("There is not exactly one %s in \"%s\".", catalogue_entry(id)->id, findings_of(node));
    return found;
}

const char *blocker_of(const struct node *node)
{
    const struct finding *blocker =
        report_blocker(judged(node), OUTCOME_BIT(OUTCOME_FAILS) | OUTCOME_BIT(OUTCOME_UNSAFE), node->policies);
    return blocker ? catalogue_entry(blocker->id)->id : "nothing";
}
