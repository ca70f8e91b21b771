/* kwarden accept: records that a disk was replaced or wiped on purpose, by retiring its pin, or that a partition was
 * removed. */
#include "act/pin.h"
#include "cli/commands.h"
#include "cli/which_unit.h"
#include "output/log.h"
#include "output/terminal.h"

#include <errno.h>
#include <stdlib.h>

struct acceptance {
    struct survey *survey;
    const struct options *options;
    const char *properties; /* NULL if it is not known. */
    struct user_facts user;
    ARRAY(const char *) paths;
    ARRAY(const char *) lines; /* What to print once it is done. */
    bool refused;
    struct pool pool;
};

static void acceptance_done(struct acceptance *acceptance)
{
    free(acceptance->paths.items);
    free(acceptance->lines.items);
    pool_done(&acceptance->pool);
}

PRINTF_LIKE(2) static void say_later(struct acceptance *acceptance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = pool_vprintf(&acceptance->pool, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(acceptance->lines, line);
}

/* Returns why --force is needed, or NULL. */
static const char *doubt_about(struct pool *pool, const struct pin *pin, const struct dir_facts *facts)
{
    const char *mount = dir_facts_missing_mount(facts, pin);
    if (!facts->dir.reading.reached)
        return "its disk does not answer, so it is not known what is mounted there";
    if (mount)
        return pool_printf(pool, "it looks unmounted: nothing is mounted at %s, and Kafka would fill the disk beneath",
                           mount);
    if (pin->is_voter)
        return "it is a controller's metadata dir. An empty controller is safe only while a majority of the others has "
               "a leader";
    return NULL;
}

/* Whoever can write the state dir chose what the pin says, so a command gets only its ids, quoted. */
static void list_steps(struct acceptance *acceptance, const struct pin *pin, const struct dir_facts *facts)
{
    struct pool *pool = &acceptance->pool;
    const char *properties = acceptance->properties;
    bool is_missing = facts->dir.reading.error == ENOENT;
    size_t first = acceptance->lines.count;

    if (facts->place.missing_mount[0])
        say_later(acceptance, "  - Mount %s, or take its line out of fstab.", facts->place.missing_mount);
    if (is_missing || facts->dir.reading.error == EACCES || facts->write.reading.error == EACCES)
        say_later(acceptance, "  - If the dir stays in the config, %sgive it to the broker's user.",
                  is_missing ? "create it and " : "");
    if ((pin->is_kraft || pin->identity.version == 1) && (is_missing || facts->meta.reading.error == ENOENT)) {
        say_later(acceptance, "  - See with kwarden check that no dir with data lacks its " META_FILE
                              ": it would get a new id too.");
        say_later(acceptance,
                  "  - Format it as the broker's user%s: kafka-storage.sh format --ignore-formatted%s --cluster-id=%s "
                  "--config %s",
                  acceptance->options->all ? ", with the new cluster's id if the host has moved" : "",
                  pin->formats_as_joiner || pin->is_dynamic ? " --no-initial-controllers" : "",
                  text_shell_word(pool, pin->identity.cluster_id),
                  text_shell_word(pool, properties ? properties : "server.properties"));
    }
    if (pin->is_dynamic && pin->identity.has_directory_id)
        say_later(acceptance,
                  "  - If its directory id is new, run kafka-metadata-quorum.sh remove-controller --controller-id %d "
                  "--controller-directory-id %s, and add-controller once it has caught up.",
                  pin->identity.node_id, uuid_to_text(&pin->identity.directory_id).text);
    say_later(acceptance,
              "  - %s the node, or restart it if it runs: only a start takes a dir back. Wait until it is back in sync "
              "before you stop another.",
              acceptance->lines.count > first ? "Then start" : "Start");
}

static void consider(struct acceptance *acceptance, const struct pin *pin)
{
    cleanup(dir_facts_done) struct dir_facts facts = {0};
    ARRAY_PUSH(acceptance->paths, pin->path);
    say_later(acceptance, "Accepted %s. Its pin is kept in pins.json as history.%s", pin->path,
              pin->is_foreign ? "" : " What remains:");
    if (pin->is_foreign)
        return;

    survey_lone_dir(acceptance->survey, &acceptance->user.user, pin->path, &facts);
    const char *doubt = doubt_about(&acceptance->pool, pin, &facts);
    if (doubt && !acceptance->options->force) {
        log_error("refused to accept %s without --force: %s", pin->path, doubt);
        acceptance->refused = true;
    }
    list_steps(acceptance, pin, &facts);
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

static int accept_removal(struct survey *survey, const char *partition)
{
    cleanup(pool_done) struct pool pool = {0};
    struct user_facts user = {0};
    survey_user(survey, &user);

    struct pins_change change = {
        .state_dir = survey->target->state_dir, .owner = &user.user, .removals = &partition, .removal_count = 1};
    const char *problem = act_on_pins(survey, &change, &pool);
    if (problem) {
        log_error("nothing was accepted: %s: %s", change.state_dir, problem);
        return STATUS_CRITICAL;
    }
    terminal_print_line(
        "", pool_printf(&pool, "Accepted that %s has lost records here. That holds until Kafka has run.", partition));
    terminal_print_line("", "If the partition has other replicas, start this node only while one of them leads: "
                            "as the leader, it would make them cut theirs too.");
    return STATUS_OK;
}

/* The path may be spelt otherwise than it was when the dir was pinned. */
static const char *pinned_path(struct acceptance *acceptance, const struct pin_facts *pins, const char *path)
{
    cleanup(dir_facts_done) struct dir_facts facts = {0};
    if (!pin_facts_find(pins, path, ""))
        survey_lone_dir(acceptance->survey, &acceptance->user.user, path, &facts);

    const struct pin *pin = pin_facts_find(pins, path, facts.place.real_path);
    return pin ? pin->path : path;
}

static int accept_pins(struct survey *survey, const struct options *options, const char *properties, const char *path,
                       const char *partition)
{
    cleanup(pin_facts_done) struct pin_facts pins = {0};
    cleanup(acceptance_done) struct acceptance acceptance = {
        .survey = survey, .options = options, .properties = properties};
    const char *state_dir = survey->target->state_dir;
    survey_pins(survey, &pins);
    if (partition && !pin_facts_find(&pins, path, ""))
        return accept_removal(survey, partition);
    if (pin_facts_problem(&pins)) {
        log_error("%s: %s", state_dir, pin_facts_problem(&pins));
        return STATUS_UNKNOWN;
    }

    survey_user(survey, &acceptance.user);
    if (path)
        path = pinned_path(&acceptance, &pins, path);
    for (size_t i = 0; i < pins.all.count; i++)
        if (!path || text_equal(pins.all.items[i].path, path))
            consider(&acceptance, &pins.all.items[i]);
    if (acceptance.paths.count == 0)
        return report_no_pin(&pins, path, state_dir);
    if (acceptance.refused)
        return STATUS_CRITICAL;

    struct pins_change change = {
        .state_dir = state_dir, .accept = acceptance.paths.items, .accept_count = acceptance.paths.count};
    const char *problem = act_on_pins(survey, &change, &acceptance.pool);
    if (problem) {
        log_error("nothing was accepted: %s: %s", state_dir, problem);
        return STATUS_CRITICAL;
    }
    for (size_t i = 0; i < acceptance.lines.count; i++)
        terminal_print_line("", acceptance.lines.items[i]);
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

int command_accept(struct options *options)
{
    if (options->arguments.count != (options->all ? 0 : 1)) {
        log_error("name one log dir or one partition, or pass --all");
        return STATUS_UNKNOWN;
    }
    if (!options_report_errors(options))
        return STATUS_UNKNOWN;

    /* The paths come from the state dir, so they are looked at as its owner, and never as root on that one's word. */
    struct target target = options_bare_target(options);
    target.user = NULL;
    target.owned_dir = target.state_dir;

    const char *properties = options_look_up_properties(options);
    cleanup(survey_end) struct survey survey;
    survey_begin(&survey, &target, options->settings.io_timeout_ms, 0);
    if (options->all)
        return accept_pins(&survey, options, properties, NULL, NULL);

    const char *name = options->arguments.items[0];
    return accept_pins(&survey, options, properties, options_path(options, name), is_partition(name) ? name : NULL);
}
