#include "cli/options.h"
#include "output/log.h"

#include <kwarden/buffer.h>
#include <kwarden/path.h>

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_SETTINGS_FILE SYSCONFDIR "/kwarden/kwarden.conf"
#define DEFAULT_STATE_DIR LOCALSTATEDIR "/lib/kwarden"
#define DEFAULT_RUN_DIR "/run/kwarden"

#define FIELD(name) offsetof(struct options, name)

enum option_kind { OPTION_SWITCH, OPTION_TEXT, OPTION_SETTING, OPTION_CONFIG, OPTION_SET, OPTION_OVERRIDE };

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
    {"override", OPTION_OVERRIDE, 0, 0, NULL},
    {"kafka-version", OPTION_SETTING, 0, 0, "broker.version"},
    {"user", OPTION_SETTING, 0, 0, "broker.user"},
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
};

/* getopt returns this plus the index of the spec. */
#define FIRST_SPEC 256

/* The leading dash returns each argument in its place, and the colon tells a missing value from an unknown option. */
#define SHORT_OPTIONS "-:h"
#define ARGUMENT 1

static void apply_assignment(struct settings *settings, const char *assignment)
{
    const char *equals = strchr(assignment, '=');
    if (!equals) {
        settings_add_error(settings, "--set", "\"%.80s\" is not of the form SECTION.KEY=VALUE.", assignment);
        return;
    }

    cleanup(free_pointer) char *name = xstrndup(assignment, strcspn(assignment, "= \t"));
    settings_set(settings, name, equals + 1 + strspn(equals + 1, " \t"), "--set");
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
        settings_set(&options->settings, spec->setting, value,
                     pool_printf(&options->settings.pool, "--%s", spec->name));
        break;
    case OPTION_SET:
        apply_assignment(&options->settings, value);
        break;
    case OPTION_OVERRIDE:
        ARRAY_PUSH(options->overrides, value);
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

static bool parse(int argc, char **argv, unsigned takes, const char *working_dir, struct options *out)
{
    struct option list[ARRAY_SIZE(specs) + 1];
    const char *path = NULL;
    list_options(takes, list);
    *out = (struct options){.argc = argc, .argv = argv, .takes = takes};
    settings_init(&out->settings);
    out->working_dir = pool_printf(&out->settings.pool, "%s", working_dir);
    if (!find_settings_file(argc, argv, list, &path))
        return false;

    settings_read(&out->settings, path ? options_path(out, path) : DEFAULT_SETTINGS_FILE, path != NULL);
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
    return true;
}

bool options_parse(int argc, char **argv, unsigned takes, struct options *out)
{
    cleanup(free_pointer) char *current = getcwd(NULL, 0);
    return parse(argc, argv, takes, current ? current : "/", out);
}

void options_reread(const struct options *old, struct options *out)
{
    parse(old->argc, old->argv, old->takes, old->working_dir, out);
}

bool options_report_errors(const struct options *options)
{
    for (size_t i = 0; i < options->settings.errors.count; i++)
        log_error("%s: %s", options->settings.errors.items[i].where, options->settings.errors.items[i].message);
    return options->settings.errors.count == 0;
}

bool options_target(struct options *options, struct target *out)
{
    struct settings *settings = &options->settings;
    const char *path = options->arguments.count > 0 ? options->arguments.items[0] : settings->properties;
    if (!path || options->arguments.count > 1) {
        log_error(path ? "too many arguments: name one server.properties"
                       : "name the broker's server.properties, or set broker.properties in kwarden.conf");
        return false;
    }

    *out = options_bare_target(options);
    out->config = (struct config_job){options_path(options, path), options_path(options, ""), options->overrides.items,
                                      options->overrides.count};
    return true;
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

struct target options_bare_target(struct options *options)
{
    const struct settings *settings = &options->settings;
    return (struct target){
        .state_dir = options_path(options, settings->state_dir ? settings->state_dir : DEFAULT_STATE_DIR),
        .user = settings->user,
        .version = settings->version,
    };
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

const char *options_for_state(struct options *options)
{
    struct pool *pool = &options->settings.pool;
    const char *state_dir = options->settings.state_dir;
    return state_dir ? pool_printf(pool, " --state-dir %s", text_shell_word(pool, options_path(options, state_dir)))
                     : NULL;
}

/* Any other key is of no use to kwarden, and may hold a secret. */
static bool bears_on_start(const char *override)
{
    for (enum setting_key key = 0; key < SETTING_COUNT; key++)
        if (span_is((struct span){override, strcspn(override, "=")}, setting_name(key)))
            return true;
    return false;
}

static const char *override_word(struct pool *pool, const char *override)
{
    int key_size = (int)strcspn(override, "=");
    const char *value = override + key_size + (override[key_size] == '=');
    return text_shell_word(pool, pool_printf(pool, "%.*s=%s", key_size, override, text_without_secrets(pool, value)));
}

const char *options_for_node(struct options *options)
{
    struct settings *settings = &options->settings;
    struct buffer words = {0};
    for (size_t i = 0; i < options->overrides.count; i++)
        if (bears_on_start(options->overrides.items[i]))
            buffer_printf(&words, " --override %s", override_word(&settings->pool, options->overrides.items[i]));
    if (settings->user)
        buffer_printf(&words, " --user %s", text_shell_word(&settings->pool, settings->user));
    if (settings->version.text[0])
        buffer_printf(&words, " --kafka-version %s", settings->version.text);
    return words.size > 0 ? pool_adopt(&settings->pool, buffer_take(&words)) : NULL;
}

struct rules_input options_for_rules(struct options *options, const struct target *target)
{
    return (struct rules_input){
        .config_path = target->config.path,
        .state_dir = target->state_dir,
        .state_options = options_for_state(options),
        .node_options = options_for_node(options),
        .version = target->version,
        .thresholds = options->settings.thresholds,
        .policies = options->settings.policies,
        .io_timeout_ms = options->settings.io_timeout_ms,
        .before_start = target->before_start,
    };
}

void options_done(struct options *options)
{
    settings_done(&options->settings);
    free(options->overrides.items);
    free(options->arguments.items);
}
