/*
 * XML, YAML and JSON are all read as one run of keys and values. That is enough for the few keys that matter, and a
 * config that it misreads costs only the fallback to server.log in Kafka's directory for logs.
 */
#include "format/log4j.h"
#include "format/properties.h"

#include <kwarden/buffer.h>

#include <ctype.h>
#include <limits.h>
#include <strings.h>

#define MAX_REFERENCES 32
#define MAX_ITEMS 256

/* Each list has names as its keys. */
struct config {
    struct properties files;  /* Of the appenders. */
    struct properties values; /* That the config defines itself. */
    struct words of_kafka, of_root;
    struct pool *pool;
};

static void config_done(struct config *config)
{
    properties_done(&config->files);
    properties_done(&config->values);
    words_done(&config->of_kafka);
    words_done(&config->of_root);
}

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static void define(struct properties *list, const char *name, const char *value)
{
    if (name && value && list->all.count < MAX_ITEMS)
        properties_add(list, span_of(name), span_of(value));
}

/* A level among them does no harm, since no appender has its name. */
static void add_appenders(struct config *config, struct words *appenders, const char *list)
{
    char *rest = NULL, *copy = pool_printf(config->pool, "%s", list);
    for (char *name = strtok_r(copy, ", \t", &rest); name && appenders->all.count < MAX_ITEMS;
         name = strtok_r(NULL, ", \t", &rest))
        ARRAY_PUSH(appenders->all, name);
}

/* For "appender.a.fileName", the value of "appender.a.name". */
static const char *name_beside(struct config *config, const struct properties *all, const char *key)
{
    const char *id = strchr(key, '.') + 1;
    return properties_get(all,
                          pool_printf(config->pool, "%.*s.name", (int)((size_t)(id - key) + strcspn(id, ".")), key));
}

static void take_property(struct config *config, const struct properties *all, const char *key, const char *value)
{
    const char *dot = strrchr(key, '.'), *last = dot ? dot + 1 : key;
    if (text_starts_with(key, "log4j.appender.") && is_word(last, "file") && dot >= key + strlen("log4j.appender.")) {
        const char *name = key + strlen("log4j.appender.");
        define(&config->files, pool_printf(config->pool, "%.*s", (int)(dot - name), name), value);
    } else if (text_starts_with(key, "appender.") && is_word(last, "fileName")) {
        define(&config->files, name_beside(config, all, key), value);
    } else if (text_equal(key, "log4j.logger.kafka")) {
        add_appenders(config, &config->of_kafka, value);
    } else if (text_starts_with(key, "logger.") && is_word(last, "ref")) {
        const char *logger = name_beside(config, all, key);
        if (logger && text_equal(logger, "kafka"))
            add_appenders(config, &config->of_kafka, value);
    } else if (is_word(last, "rootLogger") || text_equal(key, "log4j.rootCategory") ||
               (text_starts_with(key, "rootLogger.") && is_word(last, "ref"))) {
        add_appenders(config, &config->of_root, value);
    } else if (!text_starts_with(key, "log4j.")) {
        define(&config->values, key + (text_starts_with(key, "property.") ? strlen("property.") : 0), value);
    }
}

static void read_properties(struct config *config, const char *text)
{
    cleanup(properties_done) struct properties all = {0};
    properties_parse(span_of(text), PROPERTIES_LATIN1, &all);
    for (size_t i = 0; i < all.all.count && i < (size_t)8 * MAX_ITEMS; i++) {
        char *value = all.all.items[i].value;
        for (size_t size = strlen(value); size > 0 && isspace((unsigned char)value[size - 1]); size--)
            value[size - 1] = '\0';
        take_property(config, &all, all.all.items[i].key, value);
    }
}

/* Where a run of keys and values has got to. */
struct reader {
    struct config *config;
    const char *name, *file, *value; /* Of the element or list item that is open. */
    const char *latest_name;
    bool in_root;
};

static void close_item(struct reader *reader)
{
    /* In YAML, a nested layout may stand between an appender's name and its file. */
    define(&reader->config->files, reader->name ? reader->name : reader->latest_name, reader->file);
    define(&reader->config->values, reader->name, reader->value);
    reader->name = reader->file = reader->value = NULL;
}

static void open_item(struct reader *reader, const char *kind)
{
    close_item(reader);
    if (is_word(kind, "Root") || is_word(kind, "AsyncRoot"))
        reader->in_root = true;
    else if (strcasestr(kind, "Logger") || is_word(kind, "Appenders"))
        reader->in_root = false;
}

static void take_pair(struct reader *reader, const char *key, const char *value)
{
    if (is_word(key, "name"))
        reader->latest_name = reader->name = value;
    else if (is_word(key, "fileName"))
        reader->file = value;
    else if (is_word(key, "value"))
        reader->value = value;
    else if (is_word(key, "ref") && reader->in_root)
        add_appenders(reader->config, &reader->config->of_root, value);
    else if (is_word(key, "ref") && reader->latest_name && text_equal(reader->latest_name, "kafka"))
        add_appenders(reader->config, &reader->config->of_kafka, value);
}

/* A text in quotes, or one that runs up to any of `ends`. */
static const char *take_scalar(struct pool *pool, const char **at, const char *ends)
{
    char quote[2] = {**at};
    bool is_quoted = **at == '"' || **at == '\'';
    const char *start = *at + is_quoted;
    size_t size = strcspn(start, is_quoted ? quote : ends);
    *at = start + size + (is_quoted && start[size]);
    while (!is_quoted && size > 0 && isspace((unsigned char)start[size - 1]))
        size--;
    return pool_adopt(pool, xstrndup(start, size));
}

/* At a key, which a colon or an equals sign follows. Without a value on its line, it opens an item. */
static const char *take_key(struct reader *reader, const char *at)
{
    struct pool *pool = reader->config->pool;
    const char *key = take_scalar(pool, &at, " \t\r\n:=/<>");
    at += strspn(at, " \t");
    if (*at != ':' && *at != '=')
        return at;

    at += 1 + strspn(at + 1, " \t");
    if (strchr("\r\n#{[", *at))
        open_item(reader, key);
    else
        take_pair(reader, key, take_scalar(pool, &at, "\n#,"));
    return at;
}

static void read_nested(struct config *config, const char *at)
{
    struct reader reader = {.config = config};
    while (*at) {
        if (text_starts_with(at, "<!--")) {
            at = strstr(at, "-->") ? strstr(at, "-->") : "";
        } else if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at == '<') {
            at++;
            open_item(&reader, take_scalar(config->pool, &at, " \t\r\n/>"));
        } else if (*at == '>' && reader.name && !reader.value) {
            at += 1 + strspn(at + 1, " \t\r\n");
            reader.value = take_scalar(config->pool, &at, "<");
        } else if (isalpha((unsigned char)*at) || *at == '"') {
            at = take_key(&reader, at);
        } else if (strchr("-{", *at++)) {
            close_item(&reader);
        }
    }
    close_item(&reader);
}

/* NAME, sys:NAME or env:NAME, each perhaps with :-DEFAULT. */
static const char *look_up(const struct config *config, char *name, struct log4j_lookup lookup)
{
    char *fallback = strstr(name, ":-");
    if (fallback)
        *fallback = '\0';

    bool is_variable = text_starts_with(name, "env:");
    if (is_variable || text_starts_with(name, "sys:"))
        name += strlen("sys:");
    const char *value = lookup.find(lookup.context, name, is_variable);
    if (!value)
        value = properties_get(&config->values, name);
    return value || !fallback ? value : fallback + strlen(":-");
}

/* The last reference has no other within it. */
static const char *resolve(const struct config *config, const char *text, struct log4j_lookup lookup)
{
    for (unsigned count = 0; count < MAX_REFERENCES && strlen(text) < PATH_MAX; count++) {
        const char *open = NULL;
        for (const char *at = text; (at = strstr(at, "${")); at++)
            open = at;
        if (!open)
            return *text ? pool_printf(config->pool, "%s", text) : NULL;

        size_t size = strcspn(open, "}");
        const char *value = look_up(config, pool_adopt(config->pool, xstrndup(open + 2, size - 2)), lookup);
        if (!value || !open[size])
            return NULL;
        text = pool_printf(config->pool, "%.*s%s%s", (int)(open - text), text, value, open + size + 1);
    }
    return NULL;
}

static const char *first_file(const struct config *config, const struct words *appenders)
{
    const char *file = NULL;
    for (size_t i = 0; !file && i < appenders->all.count; i++)
        file = properties_get(&config->files, appenders->all.items[i]);
    return file;
}

const char *log4j_server_log(struct pool *pool, const char *name, const char *text, struct log4j_lookup lookup)
{
    cleanup(config_done) struct config config = {.pool = pool};
    if (text_ends_with(name, ".xml") || text_ends_with(name, ".yaml") || text_ends_with(name, ".yml") ||
        text_ends_with(name, ".json"))
        read_nested(&config, text);
    else
        read_properties(&config, text);

    const char *file = first_file(&config, &config.of_kafka);
    if (!file)
        file = first_file(&config, &config.of_root);
    return file ? resolve(&config, file, lookup) : NULL;
}
