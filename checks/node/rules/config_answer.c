/* What Kafka's own classes say of the config's values, of its keys, and of the plugins that it names. */
#include "node/rules/config_lines.h"
#include "node/rules/config_values.h"
#include "node/rules/jvm_faults.h"

#define ACL_AUTHORIZER "kafka.security.authorizer.AclAuthorizer"
#define STANDARD_AUTHORIZER "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

enum loader { BY_EVERY_NODE, BY_BROKER, BY_CONTROLLER };

/* The plugins that a node makes as it starts. In ZooKeeper mode a broker also does what a controller does. */
static const struct plugin {
    const char *key;
    enum loader loader;
    bool can_change; /* At run time. */
} plugins[] = {
    {"authorizer.class.name", BY_EVERY_NODE, false},
    {"kafka.metrics.reporters", BY_EVERY_NODE, false},
    {"principal.builder.class", BY_EVERY_NODE, false},
    {"client.quota.callback.class", BY_EVERY_NODE, false},
    {"metric.reporters", BY_EVERY_NODE, true},
    {"replica.selector.class", BY_BROKER, false},
    {"remote.log.storage.manager.class.name", BY_BROKER, false},
    {"remote.log.metadata.manager.class.name", BY_BROKER, false},
    {"create.topic.policy.class.name", BY_CONTROLLER, false},
    {"alter.config.policy.class.name", BY_CONTROLLER, false},
};

static bool is_loaded(const struct node_config *node, enum loader loader)
{
    if (loader == BY_BROKER)
        return node->broker;
    return loader == BY_EVERY_NODE || node->controller || !node->kraft;
}

static void rule_class(struct judge *judge, const struct jvm_note_fact *note, enum finding_id id)
{
    const struct plugin *plugin = plugins;
    while (plugin < plugins + ARRAY_SIZE(plugins) && !text_equal(plugin->key, note->key))
        plugin++;

    bool is_listed = plugin < plugins + ARRAY_SIZE(plugins), is_parsed = id == FINDING_PLUGIN_MISSING && note->number;
    bool can_change = is_listed ? plugin->can_change : text_starts_with(note->key, "listener.name.");
    const char *doubt = doubt_about(judge, ON_CLASS_PATH | (can_change ? ON_STATIC_VALUE : 0));
    const char *message = words(judge, "For %s, %s.", note->key, text_of_note(judge, note));
    if (is_listed && !is_parsed && !is_loaded(judge->node, plugin->loader)) {
        report_add(judge->report, id, OUTCOME_STARTS, place_of_note(judge, note),
                   "%s A node of this role does not use it.", message);
        return;
    }
    if (!doubt && !is_listed && !is_parsed && !text_starts_with(note->key, "config.providers."))
        doubt = "it does not use such a class in every setup";
    found_refusal(judge, id, doubt, place_of_note(judge, note), "%s", message);
}

/* A vendor's class that extends one of these two may do without its store, and so is not judged. */
static void rule_authorizer(struct judge *judge, const struct jvm_note_fact *note)
{
    const char *doubt = doubt_about(judge, ON_CONFIG_ALONE), *place = place_of_note(judge, note);
    if (text_equal(note->text, ACL_AUTHORIZER) && judge->node->kraft &&
        setting_is_empty(judge, SETTING_ZOOKEEPER_CONNECT))
        found_refusal(judge, FINDING_PLUGIN_UNFIT, doubt, place,
                      "AclAuthorizer keeps its rules in ZooKeeper, and this is a KRaft node.")
            ->remedy = "Use " STANDARD_AUTHORIZER ".";
    if (text_equal(note->text, STANDARD_AUTHORIZER) && judge->node->mode_known && !judge->node->kraft)
        found_refusal(judge, FINDING_PLUGIN_UNFIT, doubt, place,
                      "StandardAuthorizer waits for its rules from a metadata log, and a broker in ZooKeeper mode has "
                      "none, so it never serves.")
            ->remedy = "Use " ACL_AUTHORIZER ".";
}

static void rule_plugins(struct judge *judge)
{
    FOR_EACH_JVM_NOTE (note, judge, JVM_MISSING_CLASS)
        rule_class(judge, note, FINDING_PLUGIN_MISSING);
    FOR_EACH_JVM_NOTE (note, judge, JVM_UNFIT_CLASS)
        rule_class(judge, note, FINDING_PLUGIN_UNFIT);
    FOR_EACH_JVM_NOTE (note, judge, JVM_AUTHORIZER)
        rule_authorizer(judge, note);
}

static void rule_value(struct judge *judge, const struct jvm_note_fact *note)
{
    const char *doubt = doubt_about_value(judge, note);
    struct finding *finding = found_refusal(judge, FINDING_CONFIG_INVALID, doubt, place_of_note(judge, note),
                                            "Kafka says: \"%s\".", text_of_note(judge, note));
    finding->remedy = note->is_in_config
                          ? words(judge, "Correct %s, or the setting that it must agree with.", note->key)
                          : "Set or correct what Kafka names.";
    correct_refused_key(judge, finding, note->key);
}

/* kwarden's own reading of the providers has named the line, if it has met the same fault. */
static void rule_provider(struct judge *judge, const struct jvm_note_fact *note)
{
    const char *place = place_of_note(judge, note);
    for (size_t i = judge->report->findings.count; i-- > 0;) {
        if (judge->report->findings.items[i]->id == FINDING_CONFIG_PROVIDER_FAILED) {
            place = judge->report->findings.items[i]->subject;
            report_remove(judge->report, i);
        }
    }
    found_refusal(judge, FINDING_CONFIG_PROVIDER_FAILED, doubt_about(judge, ON_ENVIRONMENT), place,
                  "A config provider fails: %s.", text_of_note(judge, note));
}

static void rule_unknown_key(struct judge *judge, const struct jvm_note_fact *note)
{
    const char *version = judge->snapshot->jvm.jvm.version.text;
    struct finding *finding =
        report_add(judge->report, FINDING_CONFIG_UNKNOWN_KEY, OUTCOME_STARTS, place_of_note(judge, note),
                   "Kafka%s%s does not know %s, and ignores it.%s", *version ? " " : "", version, note->key,
                   note->text[0] ? words(judge, " The nearest key is %s.", note->text) : "");
    if (note->text[0])
        finding->remedy = words(judge, "Write %s if you mean that, and remove the line if not.", note->text);
}

void rule_config_answer(struct judge *judge)
{
    FOR_EACH_JVM_NOTE (note, judge, JVM_BAD_CONFIG)
        rule_value(judge, note);
    FOR_EACH_JVM_NOTE (note, judge, JVM_BAD_DEFAULT)
        rule_value(judge, note);
    FOR_EACH_JVM_NOTE (note, judge, JVM_BAD_PROVIDER)
        rule_provider(judge, note);
    FOR_EACH_JVM_NOTE (note, judge, JVM_UNKNOWN_KEY)
        if (!doubt_about(judge, ON_CONFIG_ALONE))
            rule_unknown_key(judge, note);
    rule_plugins(judge);
}
