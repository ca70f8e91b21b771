#include "node/rules/config_lines.h"
#include "format/java.h"

#include <kwarden/buffer.h>

static const struct setting *setting_in(const struct judge *judge, enum setting_key key)
{
    return &judge->snapshot->config.settings[key];
}

/* Kafka trims a value, and which file a name beyond ASCII means depends on the JVM's locale. */
static bool can_be_written(struct pool *pool, const char *value)
{
    for (const unsigned char *c = (const unsigned char *)value; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '\\')
            return false;
    return *value && span_is(java_trim(span_of(value)), value) && text_equal(text_without_secrets(pool, value), value);
}

/* The value in a finding's line for that key, or NULL. Nothing in it is escaped. */
static const char *value_in(const struct finding *finding, enum setting_key key)
{
    const char *line = finding->correction, *name = setting_name(key);
    return line && text_starts_with(line, name) && line[strlen(name)] == '=' ? line + strlen(name) + 1 : NULL;
}

void correct_setting(struct judge *judge, struct finding *finding, enum setting_key key, const char *value)
{
    const struct setting *setting = setting_in(judge, key);
    bool is_override = setting->value && setting->line == 0;
    if (is_override || setting->unresolved || !can_be_written(judge->pool, value))
        return;

    finding->correction = words(judge, "%s=%s", setting_name(key), value);
    for (size_t i = 0; i < judge->report->findings.count; i++)
        if (value_in(judge->report->findings.items[i], key))
            judge->report->findings.items[i]->correction = finding->correction;
}

/* The list as the earlier findings have left it, or NULL if what Kafka reads may be only a part of what is meant. */
static const char *dir_list_so_far(const struct judge *judge)
{
    const struct config_facts *config = &judge->snapshot->config;
    enum setting_key key = judge->node->dirs_source;
    for (size_t i = 0; i < config->notes.count; i++) {
        const struct config_note_fact *note = &config->notes.items[i];
        if ((note->kind == NOTE_BROKEN_CONTINUATION || note->kind == NOTE_INLINE_COMMENT) &&
            text_equal(note->key, setting_name(key)))
            return NULL;
    }
    for (size_t i = 0; i < judge->report->findings.count; i++)
        if (value_in(judge->report->findings.items[i], key))
            return value_in(judge->report->findings.items[i], key);
    return setting_in(judge, key)->value;
}

static void correct_list(struct judge *judge, struct finding *finding, const char *list, const char *old,
                         const char *text)
{
    cleanup(words_done) struct words dirs = {0};
    cleanup(buffer_done) struct buffer value = {0};
    if (!list || (text && (strchr(text, ',') || !can_be_written(judge->pool, text))))
        return;

    for (struct span rest = span_of(list), item; java_next_item(&rest, &item);) {
        const char *dir = old && span_is(item, old) ? text : words(judge, "%.*s", (int)item.size, item.data);
        if (!dir || !*dir || words_contain(&dirs, dir))
            continue;
        ARRAY_PUSH(dirs.all, dir);
        buffer_printf(&value, "%s%s", value.size ? "," : "", dir);
    }
    if (value.size > 0)
        correct_setting(judge, finding, judge->node->dirs_source, value.data);
}

void correct_dir_list(struct judge *judge, struct finding *finding)
{
    correct_list(judge, finding, dir_list_so_far(judge), NULL, NULL);
}

void correct_by_replacing_dir(struct judge *judge, struct finding *finding, const char *old, const char *text)
{
    correct_list(judge, finding, dir_list_so_far(judge), old, text);
}

void correct_by_adding_dir(struct judge *judge, struct finding *finding, const char *text, bool is_first)
{
    const char *list = dir_list_so_far(judge);
    if (list)
        correct_list(judge, finding, words(judge, "%s,%s", is_first ? text : list, is_first ? list : text), NULL, text);
}

void correct_metadata_dir(struct judge *judge, struct finding *finding)
{
    const struct dir_view *home = NULL;
    FOR_EACH_DIR (view, judge) {
        if (!view->facts->dir.has_metadata_log ||
            (home && snapshot_is_same_dir(judge->snapshot, home->index, view->index)))
            continue;
        if (home)
            return;
        home = view;
    }
    if (home)
        correct_setting(judge, finding, SETTING_METADATA_LOG_DIR, home->dir->text);
}

/* With ZooKeeper, Kafka makes a dir that has the comment in its name, and stores partitions in it. */
static bool comment_names_data(struct judge *judge, enum setting_key key)
{
    FOR_EACH_DIR (view, judge)
        if (view->dir->source == key && strchr(view->dir->text, '#') && holds_data(view))
            return true;
    return false;
}

/* On a continued line, what follows a comma may be further items and no part of the comment. */
static void correct_comment(struct judge *judge, struct finding *finding, enum setting_key key)
{
    const char *value = setting_in(judge, key)->value, *comment = strchr(value, '#');
    if (!comment || comment == value || !strchr(" \t", comment[-1]) || strchr(comment, ',') ||
        comment_names_data(judge, key))
        return;

    struct span meant = java_trim((struct span){value, (size_t)(comment - value)});
    if (meant.size > 0 && meant.data[meant.size - 1] != ',')
        correct_setting(judge, finding, key, words(judge, "%.*s", (int)meant.size, meant.data));
}

/* Only after a comma is it certain that the list goes on. */
static void correct_continuation(struct judge *judge, struct finding *finding, enum setting_key key)
{
    const char *value = setting_in(judge, key)->value;
    if (text_ends_with(value, ",") && !strchr(value, '#'))
        correct_setting(judge, finding, key, value);
    if (finding->correction)
        finding->correction = words(judge, "%s\\", finding->correction);
}

void correct_slip(struct judge *judge, struct finding *finding, const struct config_note_fact *note)
{
    for (enum setting_key key = 0; key < SETTING_COUNT; key++) {
        const struct setting *setting = setting_in(judge, key);
        if (!setting->value || setting->line != note->line || !text_equal(note->key, setting_name(key)))
            continue;
        if (note->kind == NOTE_INLINE_COMMENT)
            correct_comment(judge, finding, key);
        else
            correct_continuation(judge, finding, key);
    }
}

/* Whether some dir has that node id, and none has another. */
static bool dirs_have_node_id(struct judge *judge, int32_t id)
{
    bool has_it = false;
    FOR_EACH_DIR (view, judge) {
        const struct meta *meta = &view->facts->meta.meta;
        if (meta->has_node_id && meta->node_id != id)
            return false;
        has_it |= meta->has_node_id;
    }
    return has_it;
}

/* Of two ids, the right one is that on the disks. */
static void correct_second_id(struct judge *judge, struct finding *finding)
{
    const char *node_text = setting_in(judge, SETTING_NODE_ID)->value;
    const char *broker_text = setting_in(judge, SETTING_BROKER_ID)->value;
    int32_t node_id, broker_id;
    if (!node_text || !broker_text || !java_parse_int(span_of(node_text), &node_id) ||
        !java_parse_int(span_of(broker_text), &broker_id) || node_id == broker_id)
        return;

    if (dirs_have_node_id(judge, node_id))
        correct_setting(judge, finding, SETTING_BROKER_ID, node_text);
    else if (dirs_have_node_id(judge, broker_id))
        correct_setting(judge, finding, SETTING_NODE_ID, broker_text);
    if (finding->correction)
        finding->remedy = "Give node.id and broker.id the id that the log dirs have.";
}

void correct_refused_key(struct judge *judge, struct finding *finding, const char *key)
{
    const char *metadata_dir = setting_in(judge, SETTING_METADATA_LOG_DIR)->value;
    if (text_equal(key, setting_name(SETTING_NODE_ID)) || text_equal(key, setting_name(SETTING_BROKER_ID)))
        correct_second_id(judge, finding);
    else if (text_equal(key, setting_name(judge->node->dirs_source)) && judge->node->has_empty_dir_item)
        correct_dir_list(judge, finding);
    else if (text_equal(key, setting_name(SETTING_METADATA_LOG_DIR)) && metadata_dir && !*metadata_dir)
        correct_metadata_dir(judge, finding);
}
