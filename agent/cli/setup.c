/* kwarden setup: adds the gate and the daemon to a broker's unit, or takes them out again. */
#include "act/install.h"
#include "base/log.h"
#include "cli/ballast.h"
#include "cli/commands.h"
#include "cli/inspect.h"
#include "cli/objections.h"
#include "cli/unit_settings.h"
#include "config/find_unit.h"
#include "host/instance.h"
#include "output/terminal.h"
#include "output/unit_files.h"

#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

static void add_mount(struct words *mounts, const char *mount)
{
    if (mount && *mount && !text_equal(mount, "/") && !words_contain(mounts, mount))
        ARRAY_PUSH(mounts->all, mount);
}

static void find_mounts(const struct snapshot *snapshot, struct words *out)
{
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        add_mount(out, snapshot_missing_mount(snapshot, i));
        add_mount(out, snapshot->dirs[i].place.mount);
    }
}

static void show_verdict(struct inspection *inspection)
{
    const struct options *options = inspection->collection.options;
    const struct finding *blocker = inspection_blocker(inspection);
    inspection_print(inspection);
    if (blocker)
        printf("\nThe gate would %s the next start, for %s.\n\n",
               options->observe ? "log that it would block" : "BLOCK", catalogue_entry(blocker->id)->id);
    else
        puts("\nThe gate would let the next start through.\n");
    fflush(stdout);
}

static void show_file(const struct install_file *file)
{
    cleanup(pool_done) struct pool pool = {0};
    bool is_current = install_file_is_current(file);
    terminal_print_line(is_current ? "Would keep " : "Would write ", file->path);
    for (const char *line = file->text; !is_current && *line; line += *line == '\n') {
        terminal_print_line("    ", pool_printf(&pool, "%.*s", (int)strcspn(line, "\n"), line));
        line += strcspn(line, "\n");
    }
}

static int carry_out(struct job *job)
{
    const char *problem = job_run(job);
    FOR_EACH_LISTED (line, job->text.data ? job->text.data : "")
        terminal_print_line("", line);
    fflush(stdout);
    if (problem)
        log_error("%s", problem);
    return problem ? STATUS_CRITICAL : STATUS_OK;
}

/* A drop-in with a later name can undo the gate, or add a step after it. */
static int confirm(struct options *options, bool changed)
{
    if (!options_read_unit(options, options->unit_name))
        return STATUS_UNKNOWN;
    if (!options->unit->gate_is_last)
        return log_failure(STATUS_WARNING,
                           "the gate is not the last ExecStartPre= of %s" UNIT_SUFFIX
                           ": see systemctl cat for a later drop-in",
                           options->unit_name);
    if (!options->observe && gate_hold_for(options->unit, options->settings.gate_timeout_ms).is_too_short)
        return log_failure(STATUS_WARNING,
                           "systemd would give up on a blocked start of %s" UNIT_SUFFIX
                           ". Run setup again, and if this stays, "
                           "see systemctl cat for a later drop-in with StartLimitIntervalSec=",
                           options->unit_name);
    printf("%s" UNIT_SUFFIX " is %s%s.\n", options->unit_name, options->observe ? "observed" : "guarded",
           changed ? " from its next start on. It was not restarted" : ". Nothing had to change");
    return STATUS_OK;
}

static int install(struct options *options, const struct inspection *inspection, const char *binary, bool *changed)
{
    const struct snapshot *snapshot = inspection->collection.snapshot;
    cleanup(pool_done) struct pool pool = {0};
    const char *name = options->unit_name;
    struct drop_in_input input = {options->unit,
                                  binary,
                                  options_state_dir(options),
                                  options_run_dir(options),
                                  options_bare_target(options).user,
                                  .gate_timeout_ms = options->settings.gate_timeout_ms,
                                  .observes = options->observe};
    find_mounts(snapshot, &input.mounts);
    struct installation files = {name,
                                 {instance_settings_file(&pool, name), unit_settings_text(&pool, options)},
                                 {instance_agent_file(&pool, name), unit_file_for_agent(&pool, &input)},
                                 {instance_gate_file(&pool, name), unit_file_for_gate(&pool, &input)},
                                 input.state_dir,
                                 &snapshot->user.user};
    words_done(&input.mounts);
    if (!files.settings.text)
        return STATUS_UNKNOWN;

    if (drop_in_shortens_start_limit(&input) && !install_file_is_current(&files.gate))
        puts("The drop-in shortens StartLimitIntervalSec=, so that systemd does not give up on a blocked start.");
    if (options->dry_run) {
        show_file(&files.settings);
        show_file(&files.agent);
        show_file(&files.gate);
        if (!options->observe)
            ballasts_place(inspection, true);
        printf("Would enable and start %s. Nothing was changed.\n", instance_agent_unit(&pool, name));
        return STATUS_OK;
    }
    cleanup(job_done) struct job job = install_job(&files);
    int status = carry_out(&job);
    *changed = job.text.size > 0;
    if (status == STATUS_OK && !options->observe)
        *changed |= ballasts_place(inspection, false);
    return status;
}

static int check_and_install(struct options *options, bool *changed)
{
    struct target target;
    const char *told = options->unit->launch.properties, *given = options->settings.properties;
    if (*told && (options->overrides.all.count > 0 || (given && !text_equal(options_path(options, given), told))))
        return log_failure(
            STATUS_UNKNOWN,
            "not set up: the gate follows the unit, which starts from %s. Leave broker.properties and --override out",
            told);
    unit_settings_give_dirs(options);
    if (!options_report_errors(options) || !options_target(options, &target))
        return STATUS_UNKNOWN;

    cleanup(inspection_end) struct inspection inspection;
    if (!options->is_set_up)
        options->settings.policies[FINDING_PIN_UNAVAILABLE] = POLICY_OFF;
    target.asks_kafka = true;
    inspection_begin(&inspection, options, &target);
    inspection_run(&inspection);
    show_verdict(&inspection);
    if (!objections_raise(options->unit) ||
        (!options->dry_run && !options_user_was_assumed(&inspection.collection.snapshot->user)))
        return STATUS_CRITICAL;
    if (!reading_is_known(inspection.collection.snapshot->config.file.reading))
        return log_failure(STATUS_CRITICAL, "not set up: the gate could not read %s", target.config.path);

    cleanup(job_done) struct job agent = find_agent_job(options->unit_name);
    const char *problem = job_run(&agent);
    if (problem)
        return log_failure(STATUS_CRITICAL, "not set up: %s", problem);
    return install(options, &inspection, agent.text.data, changed);
}

static int set_up(const struct options *given, const char *name)
{
    cleanup(options_done) struct options options;
    bool changed = false;
    options_reread(given, NULL, NULL, &options);
    if (!options_read_unit(&options, name))
        return STATUS_UNKNOWN;

    /* The argument was the unit, and is no config. */
    options.arguments.count = 0;
    printf("%s" UNIT_SUFFIX ":\n", options.unit_name);
    fflush(stdout);
    int status = check_and_install(&options, &changed);
    return status != STATUS_OK || options.dry_run ? status : confirm(&options, changed);
}

static int undo(const struct options *options, const char *text)
{
    cleanup(pool_done) struct pool pool = {0};
    const char *name = unit_name_parse(&pool, text);
    if (!name)
        return log_failure(STATUS_UNKNOWN, "\"%s\" is not the name of a service", text);
    if (options->dry_run) {
        printf("Would stop and disable %s, and remove %s and %s\n", instance_agent_unit(&pool, name),
               instance_gate_file(&pool, name), instance_agent_file(&pool, name));
        return STATUS_OK;
    }

    cleanup(job_done) struct job job = uninstall_job(name);
    int status = carry_out(&job);
    if (status == STATUS_OK)
        printf("%s" UNIT_SUFFIX " %s.\n", name,
               job.text.size ? "is no longer guarded. Its settings and pins are kept" : "was not set up");
    return status;
}

/* Returns false, having said why. */
static bool find_units(const struct options *options, struct pool *pool, struct words *names)
{
    const char *named = options->arguments.count > 0 ? options->arguments.items[0] : options->settings.unit;
    if (named) {
        ARRAY_PUSH(names->all, named);
        return true;
    }
    if (options->undo) {
        instance_list(pool, names);
        if (names->all.count == 0)
            puts("No unit is set up.");
        return true;
    }

    const char *problem = units_find(options, pool, names);
    if (problem)
        log_error("cannot search for the broker's unit: %s", problem);
    else if (names->all.count == 0)
        log_error("no unit runs kafka-server-start or kafka.Kafka. Name the broker's: kwarden setup UNIT");
    else if (names->all.count > 1 && options->given.all.count + options->overrides.all.count > 0)
        log_error("this host has %s: name the one that these options are for", units_in_words(pool, names));
    else
        return true;
    return false;
}

static int run(struct options *options)
{
    cleanup(pool_done) struct pool pool = {0};
    cleanup(words_done) struct words names = {0};
    if (options->arguments.count > 1 || (options->undo && options->observe))
        return log_failure(STATUS_UNKNOWN, "name at most one unit, and --observe or --undo but not both");
    if (options->settings_file)
        return log_failure(STATUS_UNKNOWN,
                           "setup takes no --config, since the gate and the daemon read " DEFAULT_SETTINGS_FILE);
    if (geteuid() != 0 && !options->dry_run)
        return log_failure(STATUS_CRITICAL, "setup needs root, except with --dry-run");
    if (!find_units(options, &pool, &names))
        return STATUS_UNKNOWN;

    int worst = STATUS_OK;
    for (size_t i = 0; i < names.all.count; i++) {
        if (i > 0)
            putchar('\n');
        int status = options->undo ? undo(options, names.all.items[i]) : set_up(options, names.all.items[i]);
        worst = MAX(worst, status);
    }
    return worst;
}

const struct command setup_command = {
    .name = "setup",
    .arguments = "[UNIT]",
    .summary = "Add the gate and the daemon to the broker's systemd unit",
    .run = run,
    .needs = FINDS_OWN_UNITS | USES_NODE | USES_STATE_DIR | USES_RUN_DIR,
    .options = {{"observe", NULL},
                {"config", "Not for setup: the gate and the daemon always read the default file"},
                {"dry-run", "Show the files, and change nothing"},
                {"undo", "Take them out again. The settings and the pins are kept"}},
    .examples = {{"See what it would write", "kwarden setup --dry-run"},
                 {"Guard kafka.service from its next start on. Nothing is restarted", "sudo kwarden setup kafka"}},
};
