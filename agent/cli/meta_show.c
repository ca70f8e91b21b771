/* kwarden meta show: each dir's identity beside the config's and its pin's. */
#include "cli/commands.h"
#include "output/json.h"
#include "output/log.h"
#include "output/terminal.h"
#include "survey/survey.h"

#include <kwarden/io.h>
#include <kwarden/repair.h>

#include <errno.h>
#include <stdlib.h>

#define COLUMNS 7

enum field { FIELD_CLUSTER_ID, FIELD_NODE_ID, FIELD_DIRECTORY_ID, FIELD_COUNT };

static const char *const field_names[FIELD_COUNT] = {"cluster_id", "node_id", "directory_id"};

struct entry {
    const char *path;
    const char *problem; /* In words that follow "the file", or NULL. */
    bool was_examined;
    struct identity file; /* Of a damaged one, what is left. */
    const struct pin *pin;
    bool is_pinned; /* If not, any pin is one that does not count. */
    bool differs[FIELD_COUNT];
};

static const char *field_of(struct pool *pool, const struct identity *identity, enum field field)
{
    if (field == FIELD_CLUSTER_ID)
        return identity->has_cluster_id ? identity->cluster_id : NULL;
    if (field == FIELD_NODE_ID)
        return identity->has_node_id ? pool_printf(pool, "%d", identity->node_id) : NULL;
    return identity->has_directory_id ? pool_printf(pool, "%s", uuid_to_text(&identity->directory_id).text) : NULL;
}

static bool differ(const struct identity *a, const struct identity *b, enum field field)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *left = field_of(&pool, a, field), *right = field_of(&pool, b, field);
    return left && right && !text_equal(left, right);
}

static struct identity identity_of_config(const struct node_config *node)
{
    return (struct identity){.version = node->kraft, .has_node_id = node->has_node_id, .node_id = node->node_id};
}

static struct entry describe(struct pool *pool, const struct snapshot *snapshot, size_t dir)
{
    const struct dir_facts *facts = &snapshot->dirs[dir];
    int error = facts->dir.reading.error ? facts->dir.reading.error : facts->meta.reading.error;
    struct entry entry = {.path = snapshot->node.dirs[dir].path, .problem = repair_damage(snapshot, dir)};
    entry.was_examined = error || facts->meta.reading.reached;
    entry.file = entry.problem ? facts->meta.remains : identity_of_meta(&facts->meta.meta);
    entry.pin = snapshot_pin_of(snapshot, dir);
    entry.is_pinned = entry.pin != NULL;
    if (!entry.pin)
        entry.pin = snapshot_foreign_pin_of(snapshot, dir);
    if (!entry.problem && !reading_is_known(facts->meta.reading))
        entry.problem = error ? pool_printf(pool, "cannot be read: %s", read_error_text(pool, error, META_MAX_BYTES))
                              : "could not be examined";
    return entry;
}

/* A value differs if its pin or the config has another. Where they have none, it is held against the other dirs. */
static void mark_differences(const struct node_config *node, struct entry *entries)
{
    struct identity config = identity_of_config(node);
    for (struct entry *entry = entries; entry < entries + node->dir_count; entry++) {
        bool is_pinned = entry->is_pinned;
        for (enum field field = 0; field < FIELD_COUNT; field++) {
            bool has_reference = is_pinned || (field == FIELD_NODE_ID && config.has_node_id);
            entry->differs[field] = differ(&entry->file, &config, field) ||
                                    (is_pinned && differ(&entry->file, &entry->pin->identity, field));
            for (size_t other = 0; !has_reference && field != FIELD_DIRECTORY_ID && other < node->dir_count; other++)
                entry->differs[field] |= differ(&entry->file, &entries[other].file, field);
        }
    }
}

static void fill_row(struct pool *pool, const char **row, const struct identity *identity, const bool *differs)
{
    row[2] = pool_printf(pool, "%d", identity->version);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        const char *value = field_of(pool, identity, field);
        const char *quote = value && strchr(value, ' ') ? "\"" : "";
        row[3 + field] =
            value ? pool_printf(pool, "%s%s%s%s", quote, value, quote, differs && differs[field] ? " *" : "") : "-";
    }
}

static void print_text(const struct node_config *node, const struct entry *entries, bool any_differs)
{
    static const char *const head[2][COLUMNS] = {
        {"DIR", "FROM", "VERSION", "CLUSTER ID", "NODE ID", "DIRECTORY ID", "STATE"},
        {"", "config", "", "", "", "", "-"},
    };
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) const char **cells = xcalloc(2 + 2 * node->dir_count, sizeof(head[0]));
    struct identity config = identity_of_config(node);
    memcpy(cells, head, sizeof(head));
    fill_row(&pool, cells + COLUMNS, &config, NULL);

    size_t rows = 2;
    for (const struct entry *entry = entries; entry < entries + node->dir_count; entry++) {
        const char **row = cells + COLUMNS * rows++;
        row[0] = entry->path;
        row[1] = "file";
        fill_row(&pool, row, &entry->file, entry->differs);
        row[2] = entry->problem ? "-" : row[2];
        row[6] = entry->problem ? entry->problem : "sound";
        if (!entry->pin)
            continue;

        row = cells + COLUMNS * rows++;
        row[0] = "";
        row[1] = "pin";
        fill_row(&pool, row, &entry->pin->identity, NULL);
        row[6] = !entry->is_pinned
                     ? "of another machine"
                     : pool_printf(&pool, "held %s", text_count(&pool, entry->pin->partitions, "partition"));
    }
    terminal_print_table("", cells, rows, COLUMNS);
    if (any_differs)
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

static void print_json(const struct node_config *node, const struct entry *entries)
{
    json_t *dirs = json_array();
    for (const struct entry *entry = entries; entry < entries + node->dir_count; entry++) {
        json_t *file = json_of_identity(&entry->file), *differences = json_array();
        if (entry->problem)
            json_object_set_new(file, "version", json_null());
        for (enum field field = 0; field < FIELD_COUNT; field++)
            if (entry->differs[field])
                json_array_append_new(differences, json_string(field_names[field]));
        json_array_append_new(dirs, json_pack("{s:o, s:o, s:o, s:o, s:o}", "path", json_of_text(entry->path), "problem",
                                              json_of_text(entry->problem), "file", file, "pin",
                                              entry->pin ? json_of_pin(entry->pin, entry->is_pinned) : json_null(),
                                              "differences", differences));
    }
    struct identity config = identity_of_config(node);
    json_print(
        json_pack("{s:i, s:o, s:o}", "schema", REPORT_SCHEMA, "config", json_of_identity(&config), "dirs", dirs));
}

static int show(const struct snapshot *snapshot, bool json)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(free_pointer) struct entry *entries = xcalloc(snapshot->node.dir_count, sizeof(*entries));
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++)
        entries[dir] = describe(&pool, snapshot, dir);
    mark_differences(&snapshot->node, entries);

    bool any_differs = false, any_problem = false, all_examined = true;
    for (size_t dir = 0; dir < snapshot->node.dir_count; dir++) {
        for (enum field field = 0; field < FIELD_COUNT; field++)
            any_differs |= entries[dir].differs[field];
        any_problem |= entries[dir].problem != NULL;
        all_examined &= entries[dir].was_examined;
    }

    if (json)
        print_json(&snapshot->node, entries);
    else
        print_text(&snapshot->node, entries, any_differs);
    return !all_examined ? STATUS_UNKNOWN : any_differs || any_problem ? STATUS_WARNING : STATUS_OK;
}

int command_meta_show(struct options *options)
{
    struct target target;
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(survey_end) struct survey survey;
    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    survey_node(&survey, snapshot);
    if (snapshot->node.dir_count == 0) {
        log_error("%s gives no log dirs; kwarden check says why", target.config.path);
        return STATUS_UNKNOWN;
    }

    if (pin_facts_problem(&snapshot->pins))
        log_error("%s: %s", target.state_dir, pin_facts_problem(&snapshot->pins));
    return show(snapshot, options->json);
}
