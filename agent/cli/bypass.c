/* kwarden bypass: lets the next start through, whatever the gate finds. */
#include "state/bypass.h"
#include "base/log.h"
#include "cli/commands.h"
#include "output/journal.h"
#include "output/terminal.h"

#include <kwarden/quantity.h>

#include <stdlib.h>
#include <syslog.h>
#include <unistd.h>

#define DEFAULT_MS (UINT64_C(15) * 60 * 1000)
#define LONGEST_MS ((uint64_t)BYPASS_LONGEST_S * 1000)

static bool find_end(const struct options *options, int64_t *until)
{
    uint64_t ms = DEFAULT_MS;
    if (options->arguments.count > 1 || (options->undo && options->duration))
        return log_failure(false, "name at most one unit, and either --for DURATION or --undo");
    if (options->duration && (!quantity_parse_duration(options->duration, &ms) || ms == 0 || ms > LONGEST_MS))
        return log_failure(false, "--for is \"%s\", and must be a duration of up to 24h, such as 15m",
                           options->duration);
    *until = time(NULL) + (int64_t)((ms + 999) / 1000);
    return true;
}

static void announce(const char *message)
{
    journal_open("bypass", false);
    journal_add(LOG_WARNING, MESSAGE_BYPASS, NULL, NULL, "%s", message);
    journal_flush();
    terminal_print_paragraph("", message);
}

/* The run dir is for the night on which the state dir's disk is the full one. */
static int grant(const char *const dirs[static 2], struct bypass bypass, const char *what)
{
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < 2; i++) {
        bypass.dir = dirs[i];
        cleanup(job_done) struct job job = bypass_grant_job(&bypass);
        const char *problem = job_run(&job);
        if (!problem) {
            announce(pool_printf(&pool, "The next start of %s before %s is let through, as allowed by %s.", what,
                                 text_time(&pool, bypass.until), bypass.who));
            return STATUS_OK;
        }
        log_error("the bypass cannot be kept in %s: %s", dirs[i], problem);
    }
    return STATUS_CRITICAL;
}

static int withdraw(const char *const dirs[static 2], const char *who, const char *what)
{
    cleanup(pool_done) struct pool pool = {0};
    bool was_granted = false, failed = false;
    for (size_t i = 0; i < 2; i++) {
        cleanup(job_done) struct job job = bypass_take_job(dirs[i]);
        const char *problem = job_run(&job);
        if (problem)
            log_error("the bypass in %s cannot be removed: %s", dirs[i], problem);
        failed |= problem != NULL;
        was_granted |= job.text.size > 0;
    }
    if (failed)
        return STATUS_CRITICAL;
    if (was_granted)
        announce(pool_printf(&pool, "The bypass for %s is withdrawn by %s.", what, who));
    else
        log_error("there was no bypass for %s", what);
    return was_granted ? STATUS_OK : STATUS_WARNING;
}

static int run(struct options *options)
{
    struct bypass bypass = {0};
    if (!find_end(options, &bypass.until))
        return STATUS_UNKNOWN;

    /* The gate goes on after a wrong setting, so the way around it must too. */
    options_report_errors(options);

    cleanup(pool_done) struct pool pool = {0};
    const char *dirs[] = {options_state_dir(options), options_run_dir(options)}, *person = getenv("SUDO_USER");
    const char *what = options->unit_name ? pool_printf(&pool, "%s" UNIT_SUFFIX, options->unit_name) : "the broker";
    bypass.who = person ? pool_printf(&pool, "%.64s, through sudo", person) : pool_printf(&pool, "uid %u", getuid());
    return options->undo ? withdraw(dirs, bypass.who, what) : grant(dirs, bypass, what);
}

const struct command bypass_command = {
    .name = "bypass",
    .arguments = "[UNIT]",
    .summary = "Let one start through, whatever the gate finds",
    .run = run,
    .needs = TAKES_UNIT_NAME | GUESSES_UNIT,
    .options = {{"for", "How long it waits for that start: 15m unless given, and 24h at most"},
                {"undo", "Withdraw it"}},
    .examples = {{"Start once despite the gate", "sudo kwarden bypass kafka && sudo systemctl start kafka"},
                 {"Withdraw a bypass that was not used", "sudo kwarden bypass kafka --undo"}},
};
