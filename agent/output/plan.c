#include "output/plan.h"
#include "output/json.h"
#include "output/terminal.h"

#include <kwarden/path.h>

static void print_step(struct pool *pool, const struct snapshot *snapshot, const struct repair_plan *plan,
                       const struct repair_step *step)
{
    const struct identity *identity = &step->identity;
    const char *directory_id = step->needs_new_directory_id ? "(a fresh one)" : "(left out)";
    if (identity->has_directory_id)
        directory_id = pool_printf(pool, "%s", uuid_to_text(&identity->directory_id).text);
    const char *mode = identity->version ? "the node is in KRaft mode" : "the node has kept it since its migration";

    struct table table = {0};
    table_add(&table, "KEY", "VALUE", "SOURCE");
    table_add(&table, "version", identity->version ? "1" : "0",
              snapshot->node.kraft ? mode : "the node is in ZooKeeper mode");
    table_add(&table, "cluster.id", identity->cluster_id, plan->cluster_source);
    table_add(&table, identity->version ? "node.id" : "broker.id", pool_printf(pool, "%d", identity->node_id),
              plan->node_source);
    table_add(&table, "directory.id", directory_id, step->directory_source);
    terminal_print_paragraph("", pool_printf(pool, "%s %s. The plan is to restore it as:",
                                             path_join(pool, snapshot->node.dirs[step->dir].path, META_FILE),
                                             step->damage));
    putchar('\n');
    table_print(&table, "  ");
    putchar('\n');
}

static void print_remark(enum tint tint, const char *label, const struct repair_remark *remark)
{
    terminal_print_tinted(tint, label);
    terminal_print_line("  ", remark->subject);
    terminal_print_paragraph("  ", remark->text);
    putchar('\n');
}

void plan_print_text(const struct snapshot *snapshot, const struct repair_plan *plan)
{
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < plan->notes.count; i++)
        print_remark(TINT_WARNING, "note", &plan->notes.items[i]);
    for (size_t i = 0; i < plan->refusals.count; i++)
        print_remark(TINT_BAD, "refused", &plan->refusals.items[i]);
    for (size_t i = 0; plan->refusals.count == 0 && i < plan->steps.count; i++)
        print_step(&pool, snapshot, plan, &plan->steps.items[i]);
}

void writes_print_text(const struct meta_write *writes, size_t count)
{
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < count; i++) {
        const struct meta_write *write = &writes[i];
        const char *path = path_join(&pool, write->dir, META_FILE);
        if (write->done)
            terminal_print_paragraph("", pool_printf(&pool, "Wrote %s.%s%s", path,
                                                     write->backup ? " The old file is saved as " : "",
                                                     write->backup ? write->backup : ""));
        else
            print_remark(
                TINT_BAD, "not written",
                &(struct repair_remark){path, write->failure ? write->failure : "kwarden did not try to write it."});
    }
}

json_t *json_of_write(const struct meta_write *write)
{
    json_t *object = json_of_identity(&write->identity);
    json_object_set_new(object, "path", json_of_text(write->dir));
    json_object_set_new(object, "written", json_boolean(write->done));
    json_object_set_new(object, "backup", json_of_text(write->backup));
    json_object_set_new(object, "error", json_of_text(write->failure));
    return object;
}

static json_t *json_of_remarks(const struct repair_remark *remarks, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{s:o, s:o}", "subject", json_of_text(remarks[i].subject), "message",
                                              json_of_text(remarks[i].text)));
    return list;
}

void plan_print_json(const struct snapshot *snapshot, const struct repair_plan *plan, const struct meta_write *writes)
{
    json_t *dirs = json_array();
    for (size_t i = 0; plan->refusals.count == 0 && i < plan->steps.count; i++) {
        const struct repair_step *step = &plan->steps.items[i];
        struct meta_write planned = {.dir = snapshot->node.dirs[step->dir].path, .identity = step->identity};
        json_t *object = json_of_write(writes ? &writes[i] : &planned);
        json_object_set_new(object, "damage", json_of_text(step->damage));
        json_object_set_new(object, "fresh_directory_id", json_boolean(step->needs_new_directory_id));
        json_object_set_new(object, "sources",
                            json_pack("{s:o, s:o, s:o}", "cluster_id", json_of_text(plan->cluster_source), "node_id",
                                      json_of_text(plan->node_source), "directory_id",
                                      json_of_text(step->directory_source)));
        json_array_append_new(dirs, object);
    }
    json_print(json_pack("{s:i, s:o, s:o, s:o}", "schema", REPORT_SCHEMA, "refusals",
                         json_of_remarks(plan->refusals.items, plan->refusals.count), "notes",
                         json_of_remarks(plan->notes.items, plan->notes.count), "dirs", dirs));
}
