/* kwarden explain: what a finding means, and what to do and not to do. */
#include "base/log.h"
#include "cli/commands.h"
#include "output/json.h"
#include "output/text.h"

/* An id is one object. All else is a list, however many there are, so that a script knows what it gets. */
static void print_entries(const struct catalogue_entry *const *entries, size_t count, bool is_exact, bool as_json)
{
    if (!as_json && count == 1) {
        text_print_catalogue_entry(entries[0]);
    } else if (!as_json) {
        text_print_catalogue(entries, count);
    } else if (is_exact) {
        json_print(json_of_catalogue_entry(entries[0]));
    } else {
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(list, json_of_catalogue_entry(entries[i]));
        json_print(list);
    }
}

static int run(struct options *options)
{
    if (options->arguments.count > 1)
        return log_failure(STATUS_UNKNOWN, "too many arguments: name one finding, or put Kafka's message in quotes");

    enum finding_id exact;
    const char *search = options->arguments.count > 0 ? options->arguments.items[0] : NULL;
    bool is_exact = search && catalogue_find(search, &exact);
    const struct catalogue_entry *entries[FINDING_COUNT];
    size_t count = 0;
    for (enum finding_id id = 0; id < FINDING_COUNT; id++)
        if (is_exact ? id == exact : !search || catalogue_entry_matches(catalogue_entry(id), search))
            entries[count++] = catalogue_entry(id);

    if (count == 0 && 2 * text_distance(search, catalogue_nearest(search)) > strlen(search))
        return log_failure(STATUS_UNKNOWN, "there is no finding %s. kwarden explain lists them all", search);
    if (count == 0)
        return log_failure(STATUS_UNKNOWN, "there is no finding %s. Did you mean %s? kwarden explain lists them all",
                           search, catalogue_nearest(search));
    print_entries(entries, count, is_exact, options->json);
    return STATUS_OK;
}

const struct command explain_command = {
    .name = "explain",
    .arguments = "[ID | ERROR]",
    .summary = "Say what a finding means, by a part of its id or by Kafka's error, or list them",
    .run = run,
    .needs = FINDS_OWN_UNITS,
    .options = {{"json", NULL}},
    .examples = {{"What a finding means, and what to do and not to do", "kwarden explain meta.empty"},
                 {"Which findings lie behind one of Kafka's errors", "kwarden explain NOT_ENOUGH_REPLICAS"}},
};
