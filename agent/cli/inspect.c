#include "cli/inspect.h"
#include "host/machine.h"
#include "output/json.h"
#include "output/text.h"
#include "output/unit_files.h"

#include <kwarden/clock.h>

#include <sys/resource.h>
#include <unistd.h>

/* For a running broker to finish moving a partition between dirs. */
#define SYNC_WAIT_US 500000
#define MOST_SYNC_WAITS 4

/* The limit is the broker's only if the broker inherits it, and a switch of user may set another. */
static uint64_t open_files_limit(const struct target *target, const struct snapshot *snapshot)
{
    struct rlimit limit;
    if (target->has_unit)
        return target->open_files;

    bool inherited =
        target->before_start && snapshot->user.viewpoint == VIEW_BROKER && snapshot->user.user.uid == geteuid();
    return inherited && getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_max : 0;
}

void inspection_begin(struct inspection *inspection, const struct target *target, struct options *options)
{
    const struct settings *settings = &options->settings;
    *inspection = (struct inspection){.options = options};
    uint64_t limit_ms =
        gate_time_limit_ms(settings->gate_timeout_ms, options->unit ? options->unit->start_timeout_ms : 0);
    survey_begin(&inspection->survey, target, settings->io_timeout_ms, target->before_start ? limit_ms : 0);
    inspection->survey.reading_ends_ms = clock_now_ms() + limit_ms;
}

static void judge(struct inspection *inspection, const struct report *first_look)
{
    const struct target *target = inspection->survey.target;
    struct rules_input input = options_for_rules(inspection->options, target);
    input.open_files_limit = open_files_limit(target, inspection->snapshot);
    input.may_raise_limit = target->before_start && geteuid() == 0 && !target->has_unit;
    input.first_look = first_look;
    inspection->report = (struct report){0};
    rules_judge(inspection->snapshot, &input, &inspection->report);
}

static void look(struct inspection *inspection, bool is_second_look)
{
    cleanup(report_done) struct report before = inspection->report;
    snapshot_free(&inspection->snapshot);
    inspection->snapshot = snapshot_new();
    survey_node(&inspection->survey, inspection->snapshot);
    judge(inspection, is_second_look ? &before : NULL);
}

void inspection_judge_again(struct inspection *inspection)
{
    cleanup(report_done) struct report before = inspection->report;
    judge(inspection, NULL);
    for (size_t i = 0; i < before.findings.count; i++)
        if (before.findings.items[i]->is_note)
            report_add_copy(&inspection->report, before.findings.items[i]);
    report_conclude(&inspection->report);
}

static bool awaits_sync(const struct report *report)
{
    for (size_t i = 0; i < report->suspects.count; i++)
        if (report->suspects.items[i].awaits_sync)
            return true;
    return false;
}

void inspection_look(struct inspection *inspection)
{
    const struct settings *settings = &inspection->options->settings;
    look(inspection, false);
    if (inspection->report.suspects.count > 0)
        look(inspection, true);
    for (unsigned waits = 0; waits < MOST_SYNC_WAITS && awaits_sync(&inspection->report); waits++) {
        usleep(SYNC_WAIT_US);
        look(inspection, true);
    }

    for (size_t i = 0; i < settings->errors.count; i++)
        inspection_note(inspection, FINDING_SETTINGS_INVALID, settings->errors.items[i].where,
                        settings->errors.items[i].message);
}

void inspection_note(struct inspection *inspection, enum finding_id id, const char *subject, const char *message)
{
    report_note(&inspection->report, inspection->options->settings.policies, id, subject, message);
}

void inspection_print(struct inspection *inspection)
{
    struct report *report = &inspection->report;
    machine_sign(report);
    if (inspection->options->json)
        json_print(json_of_report(report));
    else
        text_print_report(report);
}

void inspection_end(struct inspection *inspection)
{
    report_done(&inspection->report);
    snapshot_free(&inspection->snapshot);
    survey_end(&inspection->survey);
}
