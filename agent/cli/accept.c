/* kwarden accept: records that a disk was replaced or wiped on purpose, by retiring its pin, or that a partition was
 * removed. */
#include "base/log.h"
#include "cli/commands.h"
#include "collect/collection.h"
#include "collect/dirs.h"
#include "config/find_unit.h"
#include "output/terminal.h"
#include "state/pins.h"

#include <kwarden/repair.h>

#include <stdlib.h>

struct acceptance {
    const struct collection *collection;
    const struct options *options;
    const char *properties; /* NULL if it is not known. */
    ARRAY(const char *) paths;
    struct words lines; /* What to print once it is done. */
    bool refused;
    struct pool pool;
};

static void acceptance_done(struct acceptance *acceptance)
{
    free(acceptance->paths.items);
    words_done(&acceptance->lines);
    pool_done(&acceptance->pool);
}

static void consider(struct acceptance *acceptance, const struct pin *pin)
{
    cleanup(dir_facts_done) struct dir_facts facts = {0};
    ARRAY_PUSH(acceptance->paths, pin->path);
    ARRAY_PUSH(acceptance->lines.all,
               pool_printf(&acceptance->pool, "Accepted %s. Its pin is kept in pins.json as history.%s", pin->path,
                           pin->is_foreign ? "" : " What remains:"));
    if (pin->is_foreign)
        return;

    collect_lone_dir(acceptance->collection, pin->path, &facts);
    const char *doubt = accept_doubt(&acceptance->pool, pin, &facts);
    if (doubt && !acceptance->options->force) {
        log_error("refused to accept %s without --force: %s", pin->path, doubt);
        acceptance->refused = true;
    }
    accept_list_steps(&acceptance->pool, pin, &facts, acceptance->properties, acceptance->options->all,
                      &acceptance->lines);
}

static int report_no_pin(const struct pin_facts *pins, const char *path, const char *state_dir)
{
    if (!path) {
        terminal_print_line("There are no pins in ", state_dir);
        return STATUS_OK;
    }

    log_error("%s has no pin in %s, so there is nothing to accept", path, state_dir);
    for (size_t i = 0; i < pins->all.count; i++)
        log_error("there is a pin for %s", pins->all.items[i].path);
    return STATUS_WARNING;
}

static bool write_pins(const struct pins_change *change)
{
    cleanup(job_done) struct job job = pins_change_job(change);
    const char *problem = job_run(&job);
    if (problem)
        log_error("nothing was accepted: %s: %s", change->state_dir, problem);
    return !problem;
}

static int accept_removal(struct collection *collection, const char *partition)
{
    cleanup(pool_done) struct pool pool = {0};
    collect(collection, COLLECT_USER);
    if (!write_pins(&(struct pins_change){.state_dir = collection->target.state_dir,
                                          .owner = &collection->snapshot->user.user,
                                          .removals = &partition,
                                          .removal_count = 1}))
        return STATUS_CRITICAL;

    terminal_print_line(
        "", pool_printf(&pool, "Accepted that %s has lost records here. That holds until Kafka has run.", partition));
    terminal_print_line("", "If the partition has other replicas, start this node only while one of them leads: "
                            "as the leader, it would make them truncate their logs too.");
    return STATUS_OK;
}

/* The path may be spelt otherwise than it was when the dir was pinned. */
static const char *pinned_path(struct acceptance *acceptance, const struct pin_facts *pins, const char *path)
{
    cleanup(dir_facts_done) struct dir_facts facts = {0};
    if (!pin_facts_find(pins, path, ""))
        collect_lone_dir(acceptance->collection, path, &facts);

    const struct pin *pin = pin_facts_find(pins, path, facts.place.real_path);
    return pin ? pin->path : path;
}

static int accept_pins(struct collection *collection, const char *properties, const char *path, const char *partition)
{
    const struct pin_facts *pins = &collection->snapshot->pins;
    cleanup(acceptance_done) struct acceptance acceptance = {
        .collection = collection, .options = collection->options, .properties = properties};
    const char *state_dir = collection->target.state_dir;
    collect(collection, COLLECT_PINS);
    if (partition && !pin_facts_find(pins, path, ""))
        return accept_removal(collection, partition);
    if (pin_facts_problem(pins))
        return log_failure(STATUS_UNKNOWN, "%s: %s", state_dir, pin_facts_problem(pins));

    collect(collection, COLLECT_USER);
    if (path)
        path = pinned_path(&acceptance, pins, path);
    for (size_t i = 0; i < pins->all.count; i++)
        if (!path || text_equal(pins->all.items[i].path, path))
            consider(&acceptance, &pins->all.items[i]);
    if (acceptance.paths.count == 0)
        return report_no_pin(pins, path, state_dir);
    if (acceptance.refused)
        return STATUS_CRITICAL;

    if (!write_pins(&(struct pins_change){
            .state_dir = state_dir, .accept = acceptance.paths.items, .accept_count = acceptance.paths.count}))
        return STATUS_CRITICAL;

    for (size_t i = 0; i < acceptance.lines.all.count; i++)
        terminal_print_line("", acceptance.lines.all.items[i]);
    return STATUS_OK;
}

/* TOPIC-N, as Kafka names a directory. A log dir of such a name is told from it by its pin, or by a slash. */
static bool is_partition(const char *name)
{
    static const char legal[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    const char *dash = strrchr(name, '-');
    return dash && dash > name && dash[1] && dash[1 + strspn(dash + 1, "0123456789")] == '\0' &&
           name[strspn(name, legal)] == '\0' && strlen(name) <= NAME_MAX;
}

static int run(struct options *options)
{
    if (options->arguments.count != (options->all ? 0 : 1))
        return log_failure(STATUS_UNKNOWN, "name one log dir or one partition, or pass --all");
    if (!options_report_errors(options))
        return STATUS_UNKNOWN;

    /* The paths come from the state dir, which its owner can write. So they are checked as that owner, never as root.
     */
    struct target target = options_bare_target(options);
    target.user = NULL;
    target.owned_dir = target.state_dir;

    const char *properties = options_look_up_properties(options);
    cleanup(collection_done) struct collection collection;
    collection_init(&collection, options, &target);
    if (options->all)
        return accept_pins(&collection, properties, NULL, NULL);

    const char *name = options->arguments.items[0];
    return accept_pins(&collection, properties, options_path(options, name), is_partition(name) ? name : NULL);
}

const struct command accept_command = {
    .name = "accept",
    .arguments = "DIR | TOPIC-N",
    .summary = "Record that a disk was replaced, or a partition removed, on purpose",
    .run = run,
    .needs = GUESSES_UNIT | USES_STATE_DIR,
    .options = {{"force", "Accept a dir that looks unmounted, does not answer, or is a voter's metadata dir"},
                {"all", "Retire every pin, as for a host that gets another role"}},
    .examples = {{"After replacing a disk, let the broker start with it empty", "sudo kwarden accept /data/2/kafka"},
                 {"Let it start without a partition that was removed", "sudo kwarden accept orders-3"}},
};
