#include "cli/options.h"
#include "output/log.h"

#include <kwarden/path.h>

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_SETTINGS_FILE SYSCONFDIR "/kwarden/kwarden.conf"

enum { OPTION_CONFIG = 256, OPTION_SET, OPTION_OVERRIDE, OPTION_VERSION, OPTION_USER, OPTION_JSON };

static const struct option long_options[] = {
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"set", required_argument, NULL, OPTION_SET},
    {"override", required_argument, NULL, OPTION_OVERRIDE},
    {"kafka-version", required_argument, NULL, OPTION_VERSION},
    {"user", required_argument, NULL, OPTION_USER},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, 'h'},
    {0},
};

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

static void apply(struct options *options, int option, char *value)
{
    switch (option) {
    case ARGUMENT:
        ARRAY_PUSH(options->arguments, value);
        break;
    case OPTION_SET:
        apply_assignment(&options->settings, value);
        break;
    case OPTION_OVERRIDE:
        ARRAY_PUSH(options->overrides, value);
        break;
    case OPTION_VERSION:
        settings_set(&options->settings, "broker.version", value, "--kafka-version");
        break;
    case OPTION_USER:
        settings_set(&options->settings, "broker.user", value, "--user");
        break;
    default:
        options->json |= option == OPTION_JSON;
        options->help |= option == 'h';
        break;
    }
}

/* The file must be read before the options that win over it are applied, so this is a pass of its own. */
static bool find_settings_file(int argc, char **argv, const char **path)
{
    optind = 0;
    for (int at = 1, option; (option = getopt_long(argc, argv, SHORT_OPTIONS, long_options, NULL)) != -1; at = optind) {
        if (option == '?' || option == ':') {
            log_error(option == '?' ? "unknown option %.*s; see kwarden --help" : "%.*s needs a value",
                      (int)strcspn(argv[at], "="), argv[at]);
            return false;
        }
        if (option == OPTION_CONFIG)
            *path = optarg;
    }
    return true;
}

bool options_parse(int argc, char **argv, struct options *out)
{
    const char *path = NULL;
    settings_init(&out->settings);
    if (!find_settings_file(argc, argv, &path))
        return false;

    settings_read(&out->settings, path ? path : DEFAULT_SETTINGS_FILE, path != NULL);
    optind = 0;
    for (int option; (option = getopt_long(argc, argv, SHORT_OPTIONS, long_options, NULL)) != -1;)
        apply(out, option, optarg ? optarg : "");
    while (optind < argc)
        apply(out, ARGUMENT, argv[optind++]);
    return true;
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

    char *current = getcwd(NULL, 0);
    const char *working_dir = current ? pool_adopt(&settings->pool, current) : "/";
    *out = (struct target){
        .config = {path_absolute(&settings->pool, working_dir, path), working_dir, options->overrides.items,
                   options->overrides.count},
        .user = settings->user,
        .version = settings->version,
    };
    return true;
}

void options_done(struct options *options)
{
    settings_done(&options->settings);
    free(options->overrides.items);
    free(options->arguments.items);
}
