#include "output/identities.h"
#include "output/json.h"
#include "output/terminal.h"

static const char *const field_names[FIELD_COUNT] = {"cluster_id", "node_id", "directory_id"};

/* `entry` is NULL unless the identity is that of its file. */
static void add_row(struct table *table, const char *from, const struct identity *identity,
                    const struct dir_identity *entry, const char *state)
{
    const char *cells[FIELD_COUNT];
    for (enum identity_field field = 0; field < FIELD_COUNT; field++) {
        const char *value = identity_field_text(&table->pool, identity, field);
        const char *quote = value && strchr(value, ' ') ? "\"" : "", *mark = entry && entry->differs[field] ? " *" : "";
        cells[field] = value ? pool_printf(&table->pool, "%s%s%s%s", quote, value, quote, mark) : "-";
    }
    const char *version = entry && entry->problem ? "-" : pool_printf(&table->pool, "%d", identity->version);
    table_add(table, entry ? entry->path : "", from, version, cells[FIELD_CLUSTER_ID], cells[FIELD_NODE_ID],
              cells[FIELD_DIRECTORY_ID], state);
}

static void print_text(const struct identities *identities)
{
    struct table table = {0};
    table_add(&table, "DIR", "FROM", "VERSION", "CLUSTER ID", "NODE ID", "DIRECTORY ID", "STATE");
    add_row(&table, "config", &identities->config, NULL, "-");
    for (size_t i = 0; i < identities->dirs.count; i++) {
        const struct dir_identity *entry = &identities->dirs.items[i];
        add_row(&table, "file", &entry->file, entry, entry->problem ? entry->problem : "intact");
        if (entry->is_pinned)
            add_row(&table, "pin", &entry->pin->identity, NULL,
                    pool_printf(&table.pool, "held %s", text_count(&table.pool, entry->pin->partitions, "partition")));
        else if (entry->pin)
            add_row(&table, "pin", &entry->pin->identity, NULL, "of another machine");
    }
    table_print(&table, "");
    if (identities->any_differs)
        puts("\n* differs from the pin, the config or another dir");
}

static json_t *json_of_pin(const struct pin *pin, bool counts)
{
    json_t *object = json_of_identity(&pin->identity);
    json_object_set_new(object, "foreign", json_boolean(!counts));
    json_object_set_new(object, "mount", json_of_text(pin->mount));
    json_object_set_new(object, "partitions", json_integer(pin->partitions));
    json_object_set_new(object, "metadata_log", json_boolean(pin->held_metadata));
    return object;
}

static void print_json(const struct identities *identities)
{
    json_t *dirs = json_array();
    for (size_t i = 0; i < identities->dirs.count; i++) {
        const struct dir_identity *entry = &identities->dirs.items[i];
        json_t *file = json_of_identity(&entry->file), *differences = json_array();
        if (entry->problem)
            json_object_set_new(file, "version", json_null());
        for (enum identity_field field = 0; field < FIELD_COUNT; field++)
            if (entry->differs[field])
                json_array_append_new(differences, json_string(field_names[field]));
        json_array_append_new(dirs, json_pack("{s:o, s:o, s:o, s:o, s:o}", "path", json_of_text(entry->path), "problem",
                                              json_of_text(entry->problem), "file", file, "pin",
                                              entry->pin ? json_of_pin(entry->pin, entry->is_pinned) : json_null(),
                                              "differences", differences));
    }
    json_print(json_pack("{s:i, s:o, s:o}", "schema", REPORT_SCHEMA, "config", json_of_identity(&identities->config),
                         "dirs", dirs));
}

void identities_print(const struct identities *identities, bool as_json)
{
    if (as_json)
        print_json(identities);
    else
        print_text(identities);
}
