/* The roles, ids, log dirs and voters that Kafka refuses. */
#include "node/rules/config_values.h"
#include "format/java.h"
#include "node/rules/config_lines.h"

#include <strings.h>

#define DEFAULT_MAX_BROKER_ID 1000

const struct setting *setting_of(const struct judge *judge, enum setting_key key)
{
    return &judge->snapshot->config.settings[key];
}

static void report_refusal(struct judge *judge, enum setting_key key, const char *message)
{
    struct finding *finding =
        report_add(judge->report, FINDING_CONFIG_INVALID, OUTCOME_FAILS, setting_place(judge, key), "%s", message);
    finding->remedy = words(judge, "%s %s.", setting_of(judge, key)->value ? "Correct" : "Set", setting_name(key));
    correct_refused_key(judge, finding, setting_name(key));
}

void refuse_setting(struct judge *judge, enum setting_key key, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = pool_vprintf(judge->pool, format, arguments);
    va_end(arguments);
    if (!kafka_has_judged_config(judge))
        report_refusal(judge, key, message);
}

bool setting_is_empty(const struct judge *judge, enum setting_key key)
{
    return !setting_of(judge, key)->value || !*setting_of(judge, key)->value;
}

/* Returns false if the value is not known, or is no number, which has a finding of its own. */
static bool number_of(const struct judge *judge, enum setting_key key, int32_t fallback, int32_t *out)
{
    const struct setting *setting = setting_of(judge, key);
    *out = fallback;
    return !setting->value || java_parse_int(span_of(setting->value), out);
}

static void rule_mode(struct judge *judge)
{
    const struct node_config *node = judge->node;
    judge->mode_is_valid = false;
    if (node->bad_role && !setting_of(judge, SETTING_PROCESS_ROLES)->unresolved)
        refuse_setting(judge, SETTING_PROCESS_ROLES, "\"%s\" is not a role. The roles are broker and controller.",
                       node->bad_role);
    else if (!node->mode_known)
        return;
    else if (!node->kraft && !kafka_has(judge, KAFKA_HAS_ZOOKEEPER))
        refuse_setting(judge, SETTING_PROCESS_ROLES,
                       "process.roles is not set, and this Kafka release has no ZooKeeper mode.");
    else if (!node->kraft && !setting_of(judge, SETTING_ZOOKEEPER_CONNECT)->value)
        refuse_setting(judge, SETTING_PROCESS_ROLES, "Neither process.roles nor zookeeper.connect is set.");
    else
        judge->mode_is_valid = true;

    if (node->has_repeated_role && !kafka_has(judge, KAFKA_LISTS_ARE_VALIDATED))
        refuse_setting(judge, SETTING_PROCESS_ROLES, "A role is listed twice.");
}

static void rule_zookeeper_id(struct judge *judge, int32_t id)
{
    const struct setting *generation = setting_of(judge, SETTING_ID_GENERATION);
    int32_t most;
    if (generation->unresolved || !number_of(judge, SETTING_MAX_BROKER_ID, DEFAULT_MAX_BROKER_ID, &most))
        return;

    bool generated = !generation->value || strcasecmp(generation->value, "true") == 0;
    if (generated && id > most)
        refuse_setting(judge, judge->node->node_id_source,
                       "The id %d is above reserved.broker.max.id, which is %d. Raise that setting, and keep the id.",
                       id, most);
    else if (id < (generated ? -1 : 0))
        refuse_setting(judge, judge->node->node_id_source,
                       "The broker has no id of 0 or more, and cannot generate one.");
}

static void rule_ids(struct judge *judge)
{
    int32_t node_id, broker_id;
    if (!number_of(judge, SETTING_NODE_ID, -1, &node_id) || !number_of(judge, SETTING_BROKER_ID, -1, &broker_id))
        return;

    int32_t id = judge->node->node_id_source == SETTING_NODE_ID ? node_id : broker_id;
    if (setting_of(judge, SETTING_NODE_ID)->value && setting_of(judge, SETTING_BROKER_ID)->value &&
        node_id != broker_id && kafka_has(judge, KAFKA_ID_KEYS_ARE_SYNONYMS))
        refuse_setting(judge, SETTING_BROKER_ID, "broker.id is %d, but node.id is %d.", broker_id, node_id);
    else if (!judge->node->kraft)
        rule_zookeeper_id(judge, id);
    else if (id < 0)
        refuse_setting(judge, judge->node->node_id_source, "A KRaft node needs a node.id of 0 or more.");
}

static bool is_listed_dir(const struct node_config *node, struct span text)
{
    for (size_t i = 0; i < node->listed_count; i++)
        if (span_is(text, node->dirs[i].text))
            return true;
    return false;
}

/* Kafka drops the repeats from a list before it looks at it. */
static bool cordons_all(const char *value)
{
    for (struct span rest = span_of(value), item; java_next_item(&rest, &item);)
        if (!span_is(item, "*"))
            return false;
    return true;
}

static void rule_cordoned_dirs(struct judge *judge)
{
    const struct setting *cordoned = setting_of(judge, SETTING_CORDONED_DIRS);
    if (!cordoned->value || cordoned->unresolved || cordons_all(cordoned->value) ||
        !kafka_has(judge, KAFKA_HAS_CORDONED_DIRS) || !judge->node->broker)
        return;

    for (struct span rest = span_of(cordoned->value), item; java_next_item(&rest, &item);) {
        if (!is_listed_dir(judge->node, item)) {
            refuse_setting(judge, SETTING_CORDONED_DIRS,
                           "\"%.*s\" is cordoned, but no entry of %s is spelled exactly like that.", (int)item.size,
                           item.data, setting_name(judge->node->dirs_source));
            return;
        }
    }
}

static void rule_dir_list(struct judge *judge)
{
    const struct node_config *node = judge->node;
    if (node->too_many_dirs)
        report_add(judge->report, FINDING_CONFIG_TOO_MANY_DIRS, OUTCOME_UNKNOWN,
                   setting_place(judge, node->dirs_source), "More than %d log dirs are listed, so none was checked.",
                   MAX_LOG_DIRS);
    if (!node->dirs_known)
        return;

    if (node->listed_count == 0)
        refuse_setting(judge, node->dirs_source, "%s is empty%s.", setting_name(node->dirs_source),
                       node->dirs_source == SETTING_LOG_DIRS ? ", and still overrides log.dir" : "");
    else if (node->has_empty_dir_item && kafka_has(judge, KAFKA_LISTS_ARE_VALIDATED))
        refuse_setting(judge, node->dirs_source, "%s has an empty item. Look for an extra comma.",
                       setting_name(node->dirs_source));

    /* Kafka's check of the config lets this one pass. */
    if (node->kraft && setting_of(judge, SETTING_METADATA_LOG_DIR)->value &&
        setting_is_empty(judge, SETTING_METADATA_LOG_DIR))
        report_refusal(judge, SETTING_METADATA_LOG_DIR,
                       "metadata.log.dir is empty, which Kafka does not treat as unset.");
    rule_cordoned_dirs(judge);
}

static void rule_voters(struct judge *judge)
{
    const struct node_config *node = judge->node;
    if (node->bad_voter)
        refuse_setting(judge, SETTING_VOTERS, "The voter \"%s\" is not of the form id@host:port.", node->bad_voter);
    if (!node->voters_known)
        return;

    bool is_voter = voter_ids_contain(&node->voters, node->node_id);
    if (node->voters.count == 0) {
        if (!kafka_has(judge, KAFKA_HAS_DYNAMIC_QUORUM) || setting_is_empty(judge, SETTING_BOOTSTRAP_CONTROLLERS))
            refuse_setting(judge, SETTING_VOTERS, "A KRaft node needs controller.quorum.voters%s.",
                           kafka_has(judge, KAFKA_HAS_DYNAMIC_QUORUM) ? " or controller.quorum.bootstrap.servers" : "");
    } else if (node->has_node_id && node->controller && !is_voter) {
        refuse_setting(judge, SETTING_VOTERS, "Node %d is a controller, but is not among the voters.", node->node_id);
    } else if (node->has_node_id && !node->controller && is_voter) {
        refuse_setting(judge, SETTING_VOTERS, "Node %d is among the voters, but is not a controller.", node->node_id);
    }
}

void rule_config_values(struct judge *judge)
{
    rule_mode(judge);
    if (!judge->mode_is_valid)
        return;

    rule_ids(judge);
    rule_dir_list(judge);
    if (judge->node->kraft)
        rule_voters(judge);
}
