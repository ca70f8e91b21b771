/* kwarden explain: what a finding means, and what to do and not to do. */
#include "cli/commands.h"
#include "output/json.h"
#include "output/log.h"
#include "output/text.h"

static void list_findings(bool json)
{
    if (!json) {
        text_print_catalogue();
        return;
    }

    json_t *list = json_array();
    for (enum finding_id id = 0; id < FINDING_COUNT; id++)
        json_array_append_new(list, json_of_catalogue_entry(catalogue_entry(id)));
    json_print(list);
}

int command_explain(struct options *options)
{
    enum finding_id id;
    if (options->arguments.count == 0) {
        list_findings(options->json);
        return STATUS_OK;
    }

    const char *name = options->arguments.items[0];
    if (options->arguments.count > 1) {
        log_error("too many arguments: name one finding");
        return STATUS_UNKNOWN;
    }
    if (!catalogue_find(name, &id)) {
        log_error("there is no finding %s. Did you mean %s? kwarden explain lists them all", name,
                  catalogue_nearest(name));
        return STATUS_UNKNOWN;
    }

    if (options->json)
        json_print(json_of_catalogue_entry(catalogue_entry(id)));
    else
        text_print_catalogue_entry(catalogue_entry(id));
    return STATUS_OK;
}
