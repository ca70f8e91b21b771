/* kwarden gate: the ExecStartPre hook. It exits 2 to block the start, and 0 whatever else happens. */
#include "cli/commands.h"
#include "cli/inspect.h"
#include "output/log.h"

#include <kwarden/io.h>

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define EXIT_PASS 0
#define EXIT_BLOCK 2

/* Once the verdict is known, a crash while printing it does not undo it. */
static volatile sig_atomic_t verdict = EXIT_PASS;

static void on_crash(int number)
{
    static const char passed[] = "kwarden: the gate crashed; the start is let through\n";
    static const char blocked[] = "kwarden: the gate crashed after it had decided to block the start\n";
    const char *message = verdict == EXIT_BLOCK ? blocked : passed;
    (void)number;
    write_all(STDERR_FILENO, message, strlen(message));
    _exit(verdict);
}

void gate_guard(void)
{
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS, SIGTRAP};
    static char stack[65536];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof(stack)}, NULL);
    for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
        sigaction(fatal[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, NULL);

    /* Nobody listening, or no room for the log, is no reason to keep a broker down. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int gate_give_up(void)
{
    log_error("nothing was checked; the start is let through");
    return EXIT_PASS;
}

/* These lines come last, because the last few are what `systemctl status` shows. */
static void announce(const struct report *report, const struct finding *blocker)
{
    fflush(stdout);
    if (!blocker) {
        if (report->outcome != OUTCOME_STARTS)
            log_error("the start is let through, although its outcome is \"%s\"", outcome_name(report->outcome));
        return;
    }

    const char *id = catalogue_entry(blocker->id)->id;
    log_error("START BLOCKED by %s: %s: %s", id, blocker->subject, blocker->message);
    log_error("Fix: %s%s%s", blocker->remedy, blocker->command ? " Run: " : "",
              blocker->command ? blocker->command : "");
    log_error("More: kwarden explain %s. To start regardless, give the gate --set findings.%s=allow", id, id);
}

int command_gate(struct options *options)
{
    cleanup(report_done) struct report report = {0};
    struct target target;
    options_report_errors(options);
    if (!options_target(options, &target))
        return gate_give_up();

    target.before_start = true;
    inspect(&target, &options->settings, &report);
    const struct finding *blocker = report_blocker(&report, options->settings.gate_block, options->settings.policies);
    verdict = blocker ? EXIT_BLOCK : EXIT_PASS;

    inspect_print(&report, options->json);
    announce(&report, blocker);
    return verdict;
}
