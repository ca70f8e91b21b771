#include "cli/inspect.h"
#include "output/json.h"
#include "output/text.h"
#include "survey/survey.h"

#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The limit is the broker's only if the broker inherits it, and a switch of user may set another. */
static uint64_t inherited_open_files(const struct target *target, const struct snapshot *snapshot)
{
    struct rlimit limit;
    bool inherited =
        target->before_start && snapshot->user.viewpoint == VIEW_BROKER && snapshot->user.user.uid == geteuid();
    return inherited && getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_max : 0;
}

static void look(const struct target *target, const struct settings *settings, const struct report *first_look,
                 struct report *out)
{
    cleanup(snapshot_free) struct snapshot *snapshot = snapshot_new();
    survey_node(target,
                (struct survey_limits){settings->io_timeout_ms, target->before_start ? settings->gate_timeout_ms : 0},
                snapshot);

    struct rules_input input = {
        .config_path = target->config.path,
        .version = target->version,
        .thresholds = settings->thresholds,
        .policies = settings->policies,
        .io_timeout_ms = settings->io_timeout_ms,
        .before_start = target->before_start,
        .open_files_limit = inherited_open_files(target, snapshot),
        .first_look = first_look,
    };
    rules_judge(snapshot, &input, out);
}

void inspect(const struct target *target, const struct settings *settings, struct report *out)
{
    look(target, settings, NULL, out);
    if (out->wants_second_look) {
        cleanup(report_done) struct report first = *out;
        *out = (struct report){0};
        look(target, settings, &first, out);
    }

    for (size_t i = 0; i < settings->errors.count && settings->policies[FINDING_SETTINGS_INVALID] != POLICY_OFF; i++)
        report_add(out, FINDING_SETTINGS_INVALID, OUTCOME_NONE, settings->errors.items[i].where,
                   settings->errors.items[i].message);
    report_conclude(out);

    struct utsname host;
    out->time = time(NULL);
    out->host = uname(&host) == 0 ? pool_printf(&out->pool, "%s", host.nodename) : NULL;
}

void inspect_print(const struct report *report, bool json)
{
    if (json)
        json_print(json_of_report(report));
    else
        text_print_report(report);
}
