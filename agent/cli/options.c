#include "cli/options.h"
#include "host/instance.h"
#include "output/log.h"

#include <kwarden/path.h>

#include <getopt.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define FIELD(name) offsetof(struct options, name)

enum option_kind { OPTION_SWITCH, OPTION_TEXT, OPTION_SETTING, OPTION_CONFIG, OPTION_SET, OPTION_LIST };

static const struct option_spec {
    const char *name;
    enum option_kind kind;
    unsigned group; /* 0 if every command takes it. */
    size_t field;
    const char *setting;
} specs[] = {
    {"help", OPTION_SWITCH, 0, FIELD(help), NULL},
    {"config", OPTION_CONFIG, 0, 0, NULL},
    {"set", OPTION_SET, 0, 0, NULL},
    {"override", OPTION_LIST, 0, FIELD(overrides), NULL},
    {"kafka-version", OPTION_SETTING, 0, 0, "broker.version"},
    {"user", OPTION_SETTING, 0, 0, "broker.user"},
    {"unit", OPTION_SETTING, 0, 0, "broker.unit"},
    {"state-dir", OPTION_SETTING, 0, 0, "agent.state_dir"},
    {"run-dir", OPTION_SETTING, 0, 0, "agent.run_dir"},
    {"json", OPTION_SWITCH, TAKES_JSON, FIELD(json), NULL},
    {"apply", OPTION_SWITCH, TAKES_APPLY, FIELD(apply), NULL},
    {"force", OPTION_SWITCH, TAKES_FORCE, FIELD(force), NULL},
    {"all", OPTION_SWITCH, TAKES_ALL, FIELD(all), NULL},
    {"cluster-id", OPTION_TEXT, TAKES_CLUSTER_ID, FIELD(cluster_id), NULL},
    {"node-id", OPTION_TEXT, TAKES_IDS, FIELD(node_id), NULL},
    {"directory-id", OPTION_TEXT, TAKES_IDS, FIELD(directory_id), NULL},
    {"format-version", OPTION_TEXT, TAKES_IDS, FIELD(format_version), NULL},
    {"for", OPTION_TEXT, TAKES_FOR, FIELD(duration), NULL},
    {"undo", OPTION_SWITCH, TAKES_UNDO, FIELD(undo), NULL},
    {"observe", OPTION_SWITCH, TAKES_OBSERVE, FIELD(observe), NULL},
    {"dry-run", OPTION_SWITCH, TAKES_DRY_RUN, FIELD(dry_run), NULL},
    {"bootstrap-server", OPTION_SETTING, TAKES_CLIENT, 0, "cluster.bootstrap_servers"},
    {"client-config", OPTION_SETTING, TAKES_CLIENT, 0, "cluster.client_properties"},
    {"topic", OPTION_LIST, TAKES_TOPIC, FIELD(topics), NULL},
    {"wait", OPTION_TEXT, TAKES_WAIT, FIELD(wait), NULL},
    {"forget", OPTION_TEXT, TAKES_FORGET, FIELD(forget), NULL},
    {"from-cluster", OPTION_SWITCH, TAKES_FROM_CLUSTER, FIELD(from_cluster), NULL},
    {"partition", OPTION_TEXT, TAKES_EXTENT, FIELD(partition), NULL},
    {"rate", OPTION_TEXT, TAKES_EXTENT, FIELD(rate), NULL},
};

/* getopt returns this plus the index of the spec. */
#define FIRST_SPEC 256

/* The leading dash returns each argument in its place, and the colon tells a missing value from an unknown option. */
#define SHORT_OPTIONS "-:h"
#define ARGUMENT 1

void options_give(struct options *options, const char *name, const char *value, const char *where)
{
    if (!settings_set(&options->settings, name, value, where))
        options->settings.is_unusable = true;
    ARRAY_PUSH(options->given.all, pool_printf(&options->settings.pool, "%s=%s", name, value));
    options->names_own_files |= text_equal(name, "agent.state_dir") || text_equal(name, "agent.run_dir");
}

static void apply_assignment(struct options *options, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        settings_add_error(&options->settings, "--set",
                           "What begins with \"%.*s\" is not of the form SECTION.KEY=VALUE.",
                           (int)MIN(strcspn(assignment, ": \t"), 80), assignment);
        options->settings.is_unusable = true;
        return;
    }

    cleanup(free_pointer) char *name = xstrndup(assignment, strcspn(assignment, "= \t"));
    options_give(options, name, equals + 1 + strspn(equals + 1, " \t"), "--set");
}

static void apply(struct options *options, const struct option_spec *spec, char *value)
{
    char *field = (char *)options + spec->field;
    switch (spec->kind) {
    case OPTION_SWITCH:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = value;
        break;
    case OPTION_SETTING:
        options_give(options, spec->setting, value, pool_printf(&options->settings.pool, "--%s", spec->name));
        break;
    case OPTION_SET:
        apply_assignment(options, value);
        break;
    case OPTION_LIST:
        ARRAY_PUSH(((struct words *)field)->all, value);
        break;
    case OPTION_CONFIG:
        break;
    }
}

static void list_options(unsigned takes, struct option list[static ARRAY_SIZE(specs) + 1])
{
    for (size_t i = 0; i < ARRAY_SIZE(specs); i++)
        if (specs[i].group == 0 || specs[i].group & takes)
            *list++ = (struct option){specs[i].name, specs[i].kind != OPTION_SWITCH, NULL, FIRST_SPEC + (int)i};
    *list = (struct option){0};
}

/* The file must be read before the options that win over it are applied, so this is a pass of its own. */
static bool find_settings_file(int argc, char **argv, const struct option *list, const char **path)
{
    optind = 0;
    for (int at = 1, option; (option = getopt_long(argc, argv, SHORT_OPTIONS, list, NULL)) != -1; at = optind) {
        if (option == '?' || option == ':') {
            log_error(option == '?' ? "unknown option %.*s for this command; see kwarden --help" : "%.*s needs a value",
                      (int)strcspn(argv[at], "="), argv[at]);
            return false;
        }
        if (option >= FIRST_SPEC && specs[option - FIRST_SPEC].kind == OPTION_CONFIG)
            *path = optarg;
    }
    return true;
}

/* Two nodes must not share their pins, even if their files were written by hand and name no dirs. */
static void read_units_file(struct options *options, const char *path)
{
    struct settings *settings = &options->settings;
    const char *shared_state_dir = options_state_dir(options), *shared_run_dir = options_run_dir(options);
    settings->state_dir = settings->run_dir = NULL;
    settings_read(settings, path, true);
    if (!settings->state_dir)
        settings->state_dir = path_join(&settings->pool, shared_state_dir, options->unit_name);
    if (!settings->run_dir)
        settings->run_dir = path_join(&settings->pool, shared_run_dir, options->unit_name);
    options->units_state_dir = settings->state_dir;
}

/* A file's word on the broker may be out of date, or meant for another unit. It counts where the unit does not tell. */
static void read_files(struct options *options)
{
    struct settings *settings = &options->settings;
    if (!options->settings_file)
        settings_read(settings, DEFAULT_SETTINGS_FILE, false);
    bool unit_tells = options->unit && options->unit->launch.properties[0];
    if (unit_tells) {
        settings->user = NULL;
        settings_settle(settings, "broker.user");
    }

    const char *own = options->unit_name ? instance_settings_file(&settings->pool, options->unit_name) : NULL;
    options->is_set_up = own && access(own, F_OK) == 0;
    if (options->is_set_up)
        read_units_file(options, own);
    if (unit_tells) {
        settings->properties = NULL;
        settings->overrides.all.count = 0;
        settings_settle(settings, "broker.properties");
        settings_settle(settings, "broker.override");
    }
    if (options->settings_file)
        settings_read(settings, options_path(options, options->settings_file), true);
}

/* Fills in options that have only their command line and their unit. */
static bool parse(struct options *out)
{
    struct option list[ARRAY_SIZE(specs) + 1];
    int argc = out->argc;
    char **argv = out->argv;
    list_options(out->takes, list);
    if (!find_settings_file(argc, argv, list, &out->settings_file))
        return false;

    out->names_own_files = out->settings_file != NULL;
    read_files(out);
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, SHORT_OPTIONS, list, NULL)) != -1;) {
        if (option == ARGUMENT)
            ARRAY_PUSH(out->arguments, optarg);
        else if (option >= FIRST_SPEC)
            apply(out, &specs[option - FIRST_SPEC], optarg ? optarg : "");
        else
            out->help = true;
    }
    while (optind < argc)
        ARRAY_PUSH(out->arguments, argv[optind++]);

    if (out->unit_name)
        settings_settle(&out->settings, "broker.unit");
    if (out->takes & TAKES_NODE && out->arguments.count > 0)
        settings_settle(&out->settings, "broker.properties");
    settings_switch_off_doubtful(&out->settings);
    return true;
}

static void begin(int argc, char **argv, unsigned takes, const char *working_dir, struct options *out)
{
    *out = (struct options){.argc = argc, .argv = argv, .takes = takes};
    settings_init(&out->settings);
    out->working_dir = pool_printf(&out->settings.pool, "%s", working_dir);
}

bool options_parse(int argc, char **argv, unsigned takes, struct options *out)
{
    cleanup(free_pointer) char *current = getcwd(NULL, 0);
    begin(argc, argv, takes, current ? current : "/", out);
    return parse(out);
}

void options_reread(const struct options *old, const char *name, const struct unit *unit, struct options *out)
{
    begin(old->argc, old->argv, old->takes, old->working_dir, out);
    if (name)
        out->unit_name = pool_printf(&out->settings.pool, "%s", name);
    if (unit)
        out->unit = memcpy(xcalloc(1, sizeof(*unit)), unit, sizeof(*unit));

    /* What runs between the gate and Kafka may put right what would fail, as by writing the config. */
    if (unit && unit->launch.prepares)
        out->settings.gate_block &= ~OUTCOME_BIT(OUTCOME_FAILS);
    parse(out);

    /* The format step that follows the gate makes these. A pin or fstab still tells a lost disk from a new one. */
    enum finding_policy *policies = out->settings.policies;
    if (unit && unit->launch.formats && policies[FINDING_META_MISSING] == POLICY_DEFAULT)
        policies[FINDING_META_MISSING] = POLICY_ALLOW;
    if (unit && unit->launch.formats && policies[FINDING_DIR_MISSING] == POLICY_DEFAULT)
        policies[FINDING_DIR_MISSING] = POLICY_ALLOW;
}

bool options_gave(const struct options *options, const char *name)
{
    for (size_t i = 0; i < options->given.all.count; i++)
        if (text_starts_with(options->given.all.items[i], name) && options->given.all.items[i][strlen(name)] == '=')
            return true;
    return false;
}

bool options_suffice(const struct options *options)
{
    unsigned needs = 0, takes = options->takes;
    bool cluster_is_optional = takes & TAKES_FROM_CLUSTER && !options->from_cluster;
    if (takes & (TAKES_NODE | USES_NODE))
        needs |= DECIDES_NODE;
    if (takes & USES_STATE_DIR && !options_gave(options, "agent.state_dir"))
        needs |= DECIDES_STATE_DIR;
    if (takes & USES_RUN_DIR && !options_gave(options, "agent.run_dir"))
        needs |= DECIDES_RUN_DIR;
    if (takes & USES_CONNECT)
        needs |= DECIDES_CONNECT;
    if (takes & TAKES_CLIENT && !cluster_is_optional)
        needs |= DECIDES_CLUSTER;
    return !options->settings.is_unusable && !(needs & settings_doubts(&options->settings));
}

bool options_report_errors(const struct options *options)
{
    for (size_t i = 0; i < options->settings.errors.count; i++) {
        const struct settings_error *error = &options->settings.errors.items[i];
        log_error("%s: %s%s", error->where, error->message, error->loss);
    }
    return options_suffice(options);
}

const char *options_path(struct options *options, const char *path)
{
    struct pool *pool = &options->settings.pool;

    /* The current directory is a real path, so going up from it needs no look at the disk. */
    const char *base = options->working_dir;
    for (; text_starts_with(path, "../") || text_equal(path, ".."); path += 2 + strspn(path + 2, "/"))
        base = path_parent(pool, base);
    return path_absolute(pool, base, path);
}

const char *options_state_dir(struct options *options)
{
    return options_path(options, options->settings.state_dir ? options->settings.state_dir : DEFAULT_STATE_DIR);
}

const char *options_run_dir(struct options *options)
{
    return options_path(options, options->settings.run_dir ? options->settings.run_dir : DEFAULT_RUN_DIR);
}

bool options_check_cluster_id(const struct options *options)
{
    struct uuid uuid;
    const char *id = options->cluster_id;
    if (!id || uuid_from_text(span_of(id), &uuid) || (options->force && cluster_id_is_plain(span_of(id))))
        return true;

    log_error("--cluster-id is \"%s\", and must be 22 characters of URL-safe base64%s", id,
              cluster_id_is_plain(span_of(id)) ? ". If the cluster really has this id, add --force" : "");
    return false;
}

bool options_user_was_assumed(const struct user_facts *user)
{
    if (user->viewpoint == VIEW_FOREIGN)
        log_error("%s; nothing was written", user->problem);
    return user->viewpoint != VIEW_FOREIGN;
}

void options_done(struct options *options)
{
    settings_done(&options->settings);
    words_done(&options->overrides);
    free(options->arguments.items);
    free(options->all_overrides.items);
    free(options->environment.items);
    free(options->unit);
    words_done(&options->topics);
    words_done(&options->given);
}
