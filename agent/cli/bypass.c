/* kwarden bypass: lets the next start through, whatever the gate finds. */
#include "state/bypass.h"
#include "cli/commands.h"
#include "cli/quantity.h"
#include "output/journal.h"
#include "output/log.h"
#include "output/terminal.h"
#include "survey/survey.h"

#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#define DEFAULT_MS (UINT64_C(15) * 60 * 1000)
#define LONGEST_MS ((uint64_t)BYPASS_LONGEST_S * 1000)

static bool find_end(const struct options *options, int64_t *until)
{
    uint64_t ms = DEFAULT_MS;
    if (options->arguments.count > 1 || (options->undo && options->duration)) {
        log_error("name at most one unit, and either --for DURATION or --undo");
        return false;
    }
    if (options->duration && (!quantity_parse_duration(options->duration, &ms) || ms == 0 || ms > LONGEST_MS)) {
        log_error("--for is \"%s\", and must be a duration of up to 24h, such as 15m", options->duration);
        return false;
    }
    *until = time(NULL) + (int64_t)((ms + 999) / 1000);
    return true;
}

static void announce(const char *message)
{
    cleanup(journal_done) struct journal journal = {.source = "bypass"};
    journal_add(&journal, LOG_WARNING, MESSAGE_BYPASS, NULL, NULL, "%s", message);
    journal_flush(&journal);
    terminal_print_paragraph("", message);
}

/* The run dir is for the night on which the state dir's disk is the full one. */
static int grant(struct survey *survey, const char *const dirs[static 2], struct bypass bypass, const char *what)
{
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < 2; i++) {
        cleanup(errand_done) struct errand errand = {0};
        bypass.dir = dirs[i];
        survey_run(survey, task_for_bypass(&bypass, &errand));
        if (!errand_problem(&errand)) {
            announce(pool_printf(&pool, "The next start of %s before %s is let through, by leave of %s.", what,
                                 text_time(&pool, bypass.until), bypass.who));
            return STATUS_OK;
        }
        log_error("the bypass cannot be kept in %s: %s", dirs[i], errand_problem(&errand));
    }
    return STATUS_CRITICAL;
}

static int withdraw(struct survey *survey, const char *const dirs[static 2], const char *who, const char *what)
{
    cleanup(pool_done) struct pool pool = {0};
    bool was_granted = false, failed = false;
    for (size_t i = 0; i < 2; i++) {
        cleanup(errand_done) struct errand errand = {0};
        survey_run(survey, task_for_bypass(&(struct bypass){.step = BYPASS_TAKE, .dir = dirs[i]}, &errand));
        if (errand_problem(&errand))
            log_error("the bypass in %s cannot be removed: %s", dirs[i], errand_problem(&errand));
        failed |= errand_problem(&errand) != NULL;
        was_granted |= errand.text.size > 0;
    }
    if (failed)
        return STATUS_CRITICAL;
    if (was_granted)
        announce(pool_printf(&pool, "The bypass for %s is withdrawn by %s.", what, who));
    else
        log_error("there was no bypass for %s", what);
    return was_granted ? STATUS_OK : STATUS_WARNING;
}

int command_bypass(struct options *options)
{
    struct bypass bypass = {.step = BYPASS_GRANT};
    if (!find_end(options, &bypass.until))
        return STATUS_UNKNOWN;

    /* The gate goes on after a wrong setting, so the way around it must too. */
    options_report_errors(options);

    cleanup(pool_done) struct pool pool = {0};
    cleanup(survey_end) struct survey survey;
    const char *dirs[] = {options_state_dir(options), options_run_dir(options)}, *person = getenv("SUDO_USER");
    const char *what = options->unit_name ? pool_printf(&pool, "%s" UNIT_SUFFIX, options->unit_name) : "the broker";
    bypass.who = person ? pool_printf(&pool, "%.64s, through sudo", person) : pool_printf(&pool, "uid %u", getuid());
    survey_begin(&survey, NULL, options->settings.io_timeout_ms, 0);
    return options->undo ? withdraw(&survey, dirs, bypass.who, what) : grant(&survey, dirs, bypass, what);
}
