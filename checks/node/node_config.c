#include "format/java.h"

#include <kwarden/node_config.h>
#include <kwarden/path.h>

#include <strings.h>

#define DEFAULT_LOG_DIR "/tmp/kafka-logs"
#define DEFAULT_LISTENERS "PLAINTEXT://:9092"

static const char *const names[SETTING_COUNT] = {
    [SETTING_LOG_DIRS] = "log.dirs",
    [SETTING_LOG_DIR] = "log.dir",
    [SETTING_METADATA_LOG_DIR] = "metadata.log.dir",
    [SETTING_CORDONED_DIRS] = "cordoned.log.dirs",
    [SETTING_REMOTE_STORAGE] = "remote.log.storage.system.enable",
    [SETTING_PROCESS_ROLES] = "process.roles",
    [SETTING_NODE_ID] = "node.id",
    [SETTING_BROKER_ID] = "broker.id",
    [SETTING_ID_GENERATION] = "broker.id.generation.enable",
    [SETTING_MAX_BROKER_ID] = "reserved.broker.max.id",
    [SETTING_ZOOKEEPER_CONNECT] = "zookeeper.connect",
    [SETTING_MIGRATION] = "zookeeper.metadata.migration.enable",
    [SETTING_VOTERS] = "controller.quorum.voters",
    [SETTING_BOOTSTRAP_CONTROLLERS] = "controller.quorum.bootstrap.servers",
    [SETTING_CONTROLLER_LISTENERS] = "controller.listener.names",
    [SETTING_LISTENERS] = "listeners",
    [SETTING_ADVERTISED_LISTENERS] = "advertised.listeners",
    [SETTING_INTER_BROKER_LISTENER] = "inter.broker.listener.name",
    [SETTING_INTER_BROKER_PROTOCOL] = "security.inter.broker.protocol",
    [SETTING_PROTOCOL_MAP] = "listener.security.protocol.map",
};

const char *setting_name(enum setting_key key)
{
    return names[key];
}

bool override_bears_on_start(const char *override)
{
    for (enum setting_key key = 0; key < SETTING_COUNT; key++)
        if (span_is((struct span){override, strcspn(override, "=")}, setting_name(key)))
            return true;
    return false;
}

const char *override_shell_word(struct pool *pool, const char *override)
{
    int key_size = (int)strcspn(override, "=");
    const char *value = override + key_size + (override[key_size] == '=');
    return text_shell_word(pool, pool_printf(pool, "%.*s=%s", key_size, override, text_without_secrets(pool, value)));
}

static struct span value_or(const struct setting *setting, const char *fallback)
{
    return span_of(setting->value ? setting->value : fallback);
}

static const char *keep(struct node_config *node, struct span text)
{
    return pool_adopt(&node->pool, xstrndup(text.data, text.size));
}

static void resolve_roles(const struct setting *settings, struct node_config *node)
{
    struct span rest = value_or(&settings[SETTING_PROCESS_ROLES], ""), role;
    node->kraft = rest.size > 0;
    node->broker = !node->kraft;
    while (java_next_item(&rest, &role)) {
        bool *has = span_is(role, "broker") ? &node->broker : span_is(role, "controller") ? &node->controller : NULL;
        if (!has) {
            node->bad_role = keep(node, role);
            continue;
        }
        node->has_repeated_role |= *has;
        *has = true;
    }
    node->mode_known = !settings[SETTING_PROCESS_ROLES].unresolved && !node->bad_role;

    const char *migration = settings[SETTING_MIGRATION].value;
    node->migrating = migration && strcasecmp(migration, "true") == 0;
}

static void resolve_node_id(const struct setting *settings, struct node_config *node)
{
    enum setting_key own = node->kraft ? SETTING_NODE_ID : SETTING_BROKER_ID;
    enum setting_key synonym = node->kraft ? SETTING_BROKER_ID : SETTING_NODE_ID;
    node->node_id_source = settings[own].value || !settings[synonym].value ? own : synonym;
    node->has_node_id =
        java_parse_int(value_or(&settings[node->node_id_source], "-1"), &node->node_id) && node->node_id >= 0;
}

static struct log_dir *find_dir(struct node_config *node, struct span text)
{
    for (size_t i = 0; i < node->dir_count; i++)
        if (span_is(text, node->dirs[i].text))
            return &node->dirs[i];
    return NULL;
}

static struct log_dir *add_dir(struct node_config *node, struct span text, enum setting_key source, const char *base)
{
    struct log_dir *dir = &node->dirs[node->dir_count++];
    dir->text = keep(node, text);
    dir->path = path_absolute(&node->pool, base, dir->text);
    dir->source = source;
    return dir;
}

static void resolve_listed_dirs(struct span list, const char *base, struct node_config *node)
{
    for (struct span item; java_next_item(&list, &item);) {
        struct log_dir *earlier = find_dir(node, item);
        if (item.size == 0)
            node->has_empty_dir_item = true;
        else if (earlier)
            earlier->is_repeated = true;
        else if (node->dir_count == MAX_LOG_DIRS)
            node->too_many_dirs = true;
        else
            add_dir(node, item, node->dirs_source, base)->is_listed = true;
    }
    node->listed_count = node->dir_count;
}

static void resolve_dirs(const struct setting *settings, const char *base, struct node_config *node)
{
    const struct setting *metadata = &settings[SETTING_METADATA_LOG_DIR];
    node->dirs_source = settings[SETTING_LOG_DIRS].value ? SETTING_LOG_DIRS : SETTING_LOG_DIR;
    if (!node->mode_known || settings[node->dirs_source].unresolved || (node->kraft && metadata->unresolved))
        return;

    resolve_listed_dirs(value_or(&settings[node->dirs_source], DEFAULT_LOG_DIR), base, node);
    if (node->too_many_dirs) {
        node->dir_count = node->listed_count = 0;
        return;
    }

    node->dirs_known = true;
    if (!node->kraft || node->dir_count == 0 || (metadata->value && !*metadata->value))
        return;

    struct span text = value_or(metadata, node->dirs[0].text);
    struct log_dir *dir = find_dir(node, text);
    if (!dir)
        dir = add_dir(node, text, SETTING_METADATA_LOG_DIR, base);
    dir->is_metadata = true;
}

static void resolve_voters(const struct setting *setting, struct node_config *node)
{
    struct span rest = value_or(setting, ""), item;
    node->voters_known = !setting->unresolved;
    while (node->voters_known && java_next_item(&rest, &item)) {
        int32_t id;
        const char *at = memchr(item.data, '@', item.size);
        if (!at || !java_parse_int((struct span){item.data, (size_t)(at - item.data)}, &id))
            node->bad_voter = keep(node, item);
        else if (node->voters.count < MAX_VOTERS)
            node->voters.ids[node->voters.count++] = id;
        node->voters_known = !node->bad_voter && node->voters.count < MAX_VOTERS;
    }
}

static void resolve_endpoints(const struct setting *setting, struct node_config *node, struct endpoints *out)
{
    struct span rest = value_or(setting, DEFAULT_LISTENERS), item;
    out->known = !setting->unresolved;
    while (out->known && java_next_item(&rest, &item)) {
        if (item.size == 0)
            continue;
        if (endpoint_parse(item, &out->items[out->count]))
            out->count++;
        else
            out->bad_item = keep(node, item);
        out->known = !out->bad_item && out->count < MAX_LISTENERS;
    }
}

static bool is_word(struct span text, const char *word)
{
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

/* Without a map, a listener is named after its protocol, or is a controller's and plain. */
static struct span protocol_of(const struct setting *map, const struct endpoint *listener)
{
    if (!map->value)
        return span_of(listener->is_for_controllers && !strstr(listener->name, "SSL") ? "PLAINTEXT" : listener->name);

    for (struct span rest = span_of(map->value), item; !map->unresolved && java_next_item(&rest, &item);) {
        const char *colon = memchr(item.data, ':', item.size);
        size_t name_size = colon ? (size_t)(colon - item.data) : 0;
        if (colon && is_word(java_trim((struct span){item.data, name_size}), listener->name))
            return java_trim((struct span){colon + 1, item.size - name_size - 1});
    }
    return span_of("");
}

static void describe_listener(const struct setting settings[static SETTING_COUNT], struct endpoint *listener)
{
    for (struct span rest = value_or(&settings[SETTING_CONTROLLER_LISTENERS], ""), item; java_next_item(&rest, &item);)
        listener->is_for_controllers |= is_word(item, listener->name);

    struct span protocol = protocol_of(&settings[SETTING_PROTOCOL_MAP], listener);
    listener->security = ENDPOINT_MAY_SPEAK_TLS;
    if (is_word(protocol, "PLAINTEXT"))
        listener->security = ENDPOINT_PLAIN;
    else if (is_word(protocol, "SASL_PLAINTEXT"))
        listener->security = ENDPOINT_WANTS_LOGIN;
}

void node_config_resolve(const struct setting settings[static SETTING_COUNT], const char *working_dir,
                         struct node_config *out)
{
    node_config_done(out);
    resolve_roles(settings, out);
    resolve_node_id(settings, out);
    resolve_dirs(settings, working_dir, out);
    resolve_voters(&settings[SETTING_VOTERS], out);
    resolve_endpoints(&settings[SETTING_LISTENERS], out, &out->listeners);
    for (size_t i = 0; i < out->listeners.count; i++)
        describe_listener(settings, &out->listeners.items[i]);

    bool has_advertised = settings[SETTING_ADVERTISED_LISTENERS].value != NULL;
    resolve_endpoints(&settings[has_advertised ? SETTING_ADVERTISED_LISTENERS : SETTING_LISTENERS], out,
                      &out->advertised);
}

void node_config_done(struct node_config *node)
{
    pool_done(&node->pool);
    memset(node, 0, sizeof(*node));
}
