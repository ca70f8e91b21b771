/* Picks one cause from how the process ended, what its log says, and what a check finds now. */
#include <kwarden/death.h>

#include <kwarden/io.h>

#include <signal.h>

/* A shell, and a JVM that has run its shutdown hooks, exit with this plus the signal. */
#define EXIT_BY_SIGNAL 128

/* What systemd exits with when it cannot set the process up, as in systemd.exec(5). */
#define FIRST_EXEC_FAILURE 200
#define LAST_EXEC_FAILURE 245

struct inquiry {
    const struct death_fact *fact;
    const struct unit_run *run;
    const struct log_ending *log;
    const struct report *check;
    const char *subject;
    struct report *out;
    struct pool *pool;
};

static int signal_of(const struct unit_run *run)
{
    if (!run->has_exited || run->was_killed)
        return run->has_exited ? run->status : 0;
    return run->status > EXIT_BY_SIGNAL && run->status < EXIT_BY_SIGNAL + NSIG ? run->status - EXIT_BY_SIGNAL : 0;
}

static bool has_result(const struct inquiry *inquiry, const char *result)
{
    return text_equal(inquiry->run->result, result);
}

/* " at 2026-01-31T04:05:06Z", or nothing. */
static const char *when(const struct inquiry *inquiry)
{
    int64_t ms = inquiry->run->ended_ms ? inquiry->run->ended_ms : inquiry->log->ended_ms;
    return ms ? pool_printf(inquiry->pool, " at %s", text_time(inquiry->pool, ms / 1000)) : "";
}

static const char *how_it_exited(const struct inquiry *inquiry)
{
    if (inquiry->run->has_exited && !inquiry->run->was_killed)
        return pool_printf(inquiry->pool, "Kafka exited with status %d%s.", inquiry->run->status, when(inquiry));
    return pool_printf(inquiry->pool, "Kafka died%s.", when(inquiry));
}

static void append(struct finding *finding, struct pool *pool, const char *sentence)
{
    finding->message = pool_printf(pool, "%s %s", finding->message, sentence);
}

static void show(const struct inquiry *inquiry, struct finding *finding, const char *line)
{
    for (size_t i = 0; i < finding->evidence.count; i++)
        if (strstr(finding->evidence.items[i], line))
            return;
    if (*line)
        ARRAY_PUSH(finding->evidence, pool_printf(inquiry->pool, "%s", line));
}

/* The same line may have been quoted with and without the words of a signature. */
static bool is_same_line(const char *a, const char *b)
{
    size_t size = strcspn(b, "*");
    return *a && strncmp(a, b, size) == 0 && (size > strlen("ERROR ") || !a[size]);
}

static void show_end(const struct inquiry *inquiry, struct finding *finding, const struct clue *clue)
{
    const struct log_ending *log = inquiry->log;
    const char *line = clue ? clue->line : "";
    bool is_earlier = text_starts_with(line, "INFO ") || text_starts_with(line, "WARN ") ||
                      text_starts_with(line, "ERROR ") || is_same_line(line, log->fatal);
    if (is_earlier)
        show(inquiry, finding, line);
    if (!is_same_line(line, log->fatal))
        show(inquiry, finding, log->end == LOG_END_FATAL ? log->fatal : log->last);
    show(inquiry, finding, line);
    if (!is_same_line(line, log->deepest) && !(clue && strstr(log->deepest, "CancellationException")))
        show(inquiry, finding, log->deepest);
}

static bool harms_start(const struct finding *finding)
{
    return finding->effect > OUTCOME_STARTS;
}

static bool line_names(const char *line, const struct finding *finding)
{
    for (size_t i = 0; i < finding->paths.count; i++)
        if (strstr(line, finding->paths.items[i]))
            return true;
    return strstr(line, finding->subject) != NULL;
}

static const struct finding *find_first(const struct report *report, enum finding_id id)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->id == id)
            return report->findings.items[i];
    return NULL;
}

/* The check's finding of that kind. Of several, the one about the file that the line names. */
static const struct finding *find_confirmed(const struct report *check, enum finding_id id, const char *line)
{
    const struct finding *found = NULL;
    for (size_t i = 0; i < check->findings.count; i++) {
        const struct finding *finding = check->findings.items[i];
        if (finding->id == id && harms_start(finding) &&
            (!found || (line_names(line, finding) && !line_names(line, found))))
            found = finding;
    }
    return found;
}

/* The check's worst finding that has at least that effect, and with a line, is about a file which that names. */
static const struct finding *find_fault(const struct report *check, enum outcome least, const char *line)
{
    const struct finding *found = NULL;
    for (size_t i = 0; i < check->findings.count; i++) {
        const struct finding *finding = check->findings.items[i];
        bool is_trouble = finding->effect == OUTCOME_UNKNOWN && finding->severity < SEVERITY_CRITICAL;
        if (finding->effect >= least && !is_trouble && (!line || line_names(line, finding)) &&
            (!found || finding->effect > found->effect))
            found = finding;
    }
    return found;
}

static struct finding *blame_checked(const struct inquiry *inquiry, const struct finding *checked, const char *lead)
{
    struct finding *finding = report_add_copy(inquiry->out, checked);
    finding->message = pool_printf(inquiry->pool, "%s %s", lead, checked->message);
    return finding;
}

#define blame(inquiry, id, ...) report_add((inquiry)->out, (id), OUTCOME_NONE, (inquiry)->subject, __VA_ARGS__)

static struct finding *blame_clue(const struct inquiry *inquiry, const struct clue *clue)
{
    const struct catalogue_entry *entry = catalogue_entry(clue->id);
    struct finding *finding = blame(inquiry, clue->id, "%s %s.", how_it_exited(inquiry), entry->summary);
    if (clue->id == FINDING_MEMBER_OTHER_CLUSTER)
        finding->remedy = pool_printf(inquiry->pool, "%s %s", entry->action, entry->avoid);
    if (clue->weight == CLUE_SURE && !inquiry->check->has_no_node) {
        append(finding, inquiry->pool, "Only its log shows this: a check of the host does not find it now.");

        /* The cure for a damaged file would now be applied to a sound one, or to the only copy that is left. */
        if (entry->depends_on & SECTION_DIR)
            finding->remedy = "Change nothing in the log dirs that kwarden check does not name. If the fault has been "
                              "mended, start the broker. If it fails again, run kwarden why before anything else.";
    }
    show_end(inquiry, finding, clue);
    return finding;
}

static const struct clue *first_clue(const struct log_ending *log)
{
    for (size_t i = 0; i < log->clue_count; i++)
        if (log->clues[i].weight != CLUE_HINT)
            return &log->clues[i];
    return NULL;
}

static const char *what_log_lacks(const struct inquiry *inquiry)
{
    const struct death_fact *fact = inquiry->fact;
    if (inquiry->log->end == LOG_END_ABRUPT && inquiry->log->has_no_entry)
        return pool_printf(inquiry->pool, "No line of %s is from Kafka's logging. Unpack it if it is compressed.",
                           fact->origin);
    if (inquiry->log->end != LOG_END_NONE)
        return "Its log names no cause that kwarden knows.";
    if (!fact->origin[0])
        return "Its log was not found.";
    if (fact->log_error)
        return pool_printf(inquiry->pool, "Its log cannot be read: %s: %s.", fact->origin, error_text(fact->log_error));
    return pool_printf(inquiry->pool, "Nothing of that run is in %s.", fact->origin);
}

static struct finding *blame_nothing(const struct inquiry *inquiry)
{
    struct finding *finding =
        blame(inquiry, FINDING_BROKER_DIED, "%s %s", how_it_exited(inquiry), what_log_lacks(inquiry));
    if (!inquiry->check->has_no_node && !(report_effects(inquiry->check) & OUTCOME_BIT(OUTCOME_UNKNOWN)))
        append(finding, inquiry->pool, "A check finds nothing that would stop a start.");
    finding->remedy = inquiry->log->end == LOG_END_NONE
                          ? "Run kwarden why as root, and name the broker's log with --log FILE if it is elsewhere."
                          : "Read the end of its log, from the deepest exception up.";
    show_end(inquiry, finding, NULL);
    return finding;
}

/* Kafka ended by itself. The log says what it met first, and the check which file or setting is behind that. */
static struct finding *blame_exit(const struct inquiry *inquiry)
{
    const struct log_ending *log = inquiry->log;
    const struct clue *clue = first_clue(log);
    const struct finding *checked = NULL;
    for (size_t i = 0; !checked && i < log->clue_count; i++)
        if ((checked = find_confirmed(inquiry->check, log->clues[i].id, log->clues[i].line)))
            clue = &log->clues[i];

    if (!checked && (!clue || clue->weight != CLUE_BEYOND_CHECK))
        checked = find_fault(inquiry->check, OUTCOME_DEGRADED, clue ? clue->line : log->deepest);

    const char *lead = how_it_exited(inquiry);
    if (!checked && (!clue || clue->weight == CLUE_VAGUE)) {
        checked = find_fault(inquiry->check, OUTCOME_UNKNOWN, NULL);
        if (!clue)
            lead = pool_printf(inquiry->pool, "%s %s A check finds the likely one.", lead, what_log_lacks(inquiry));
    }
    if (!checked)
        return clue ? blame_clue(inquiry, clue) : blame_nothing(inquiry);

    struct finding *finding = blame_checked(inquiry, checked, lead);
    show_end(inquiry, finding, clue);
    return finding;
}

static struct finding *blame_refusal(const struct inquiry *inquiry)
{
    enum finding_id id;
    bool is_gates = catalogue_find(inquiry->run->gate_finding, &id);
    const struct finding *checked =
        is_gates ? find_first(inquiry->check, id) : find_fault(inquiry->check, OUTCOME_UNSAFE, NULL);
    if (checked)
        return blame_checked(inquiry, checked, pool_printf(inquiry->pool, "Its start was blocked%s.", when(inquiry)));
    if (!is_gates)
        return blame(inquiry, FINDING_UNIT_NOT_STARTED, "One of the unit's ExecStartPre= commands failed%s.",
                     when(inquiry));

    struct finding *finding =
        blame(inquiry, FINDING_UNIT_NOT_STARTED, "The gate blocked its start%s for %s, which a check no longer finds.",
              when(inquiry), inquiry->run->gate_finding);
    finding->remedy = "Start the broker again.";
    return finding;
}

/* NULL unless systemd did not get as far as Kafka. */
static struct finding *blame_unit(const struct inquiry *inquiry)
{
    const struct unit_run *run = inquiry->run;
    if (run->was_refused && !has_result(inquiry, "timeout"))
        return blame_refusal(inquiry);
    if (has_result(inquiry, "resources"))
        return blame(inquiry, FINDING_UNIT_NOT_STARTED,
                     "systemd could not prepare its start%s, as happens when an EnvironmentFile= is missing.",
                     when(inquiry));
    if (run->has_exited && !run->was_killed && run->status >= FIRST_EXEC_FAILURE && run->status <= LAST_EXEC_FAILURE)
        return blame(inquiry, FINDING_UNIT_NOT_STARTED,
                     "systemd could not run its command%s, and gives the status %d. Usually the program, the user or "
                     "the working directory is missing.",
                     when(inquiry), run->status);
    if (has_result(inquiry, "start-limit-hit") && inquiry->log->end != LOG_END_FATAL) {
        struct finding *finding =
            blame(inquiry, FINDING_UNIT_NOT_STARTED, "It was started too often, so systemd refused another start.");
        finding->remedy = "Clear the count with systemctl reset-failed, and start it again.";
        return finding;
    }
    return NULL;
}

static struct finding *blame_oom_killer(const struct inquiry *inquiry)
{
    const struct death_fact *fact = inquiry->fact;
    bool is_guess = fact->oom_is_guess && !has_result(inquiry, "oom-kill");
    struct finding *finding =
        blame(inquiry, FINDING_UNIT_KILLED, "The kernel's OOM killer ended %s%s, because %s.",
              is_guess ? "a Java process of the broker's user after Kafka's last line" : "Kafka", when(inquiry),
              fact->oom == OOM_OF_HOST     ? "the host had no memory left"
              : fact->oom == OOM_OF_CGROUP ? "its cgroup had reached its memory limit"
                                           : "memory ran out");
    finding->remedy = "Lower the heap, or raise the unit's MemoryMax= or the host's memory.";
    return finding;
}

static struct finding *blame_timeout(const struct inquiry *inquiry)
{
    if (inquiry->run->never_got_up)
        return blame(inquiry, FINDING_UNIT_START_TIMEOUT, "systemd gave up on its start%s, and ended it.",
                     when(inquiry));

    struct finding *finding =
        blame(inquiry, FINDING_UNIT_KILLED, "Its shutdown timed out, and systemd killed it%s.", when(inquiry));
    finding->remedy = "Raise TimeoutStopSec in the broker's unit, with systemctl edit.";
    return finding;
}

static bool dirs_say(const struct report *check, const char *shutdown)
{
    for (size_t i = 0; i < check->dirs.count; i++)
        if (check->dirs.items[i].shutdown && text_equal(check->dirs.items[i].shutdown, shutdown))
            return true;
    return false;
}

/* A unit without SuccessExitStatus=143 counts every stop of Kafka as a failure. */
static bool was_stopped(const struct inquiry *inquiry)
{
    const struct log_ending *log = inquiry->log;
    int signal = signal_of(inquiry->run);
    if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP)
        return true;
    if (inquiry->run->has_exited)
        return inquiry->run->status == 0;
    if (log->end == LOG_END_STOPPED || has_result(inquiry, "success"))
        return true;

    bool may_hide_stop = log->end != LOG_END_ABRUPT || log->is_quiet;
    return may_hide_stop && dirs_say(inquiry->check, "clean") && !dirs_say(inquiry->check, "unclean");
}

static struct finding *blame_signal(const struct inquiry *inquiry, int signal)
{
    if (signal == SIGABRT || signal == SIGSEGV || signal == SIGBUS || signal == SIGILL)
        return blame(inquiry, FINDING_JVM_CRASHED, "The JVM ended with signal %d%s.", signal, when(inquiry));
    return blame(inquiry, FINDING_BROKER_KILLED, "Kafka was killed by signal %d%s%s.", signal, when(inquiry),
                 inquiry->log->end == LOG_END_STOPPING ? ", in the middle of its shutdown" : "");
}

/* Nothing tells how the process ended. */
static struct finding *blame_silence(const struct inquiry *inquiry)
{
    const char *where = inquiry->log->end == LOG_END_STOPPING ? "in the middle of a shutdown" : "with no shutdown";
    if (!inquiry->fact->is_before_boot)
        return blame(inquiry, FINDING_BROKER_KILLED,
                     "Its log ends%s %s and no fatal error, as it does after a SIGKILL.", when(inquiry), where);

    struct finding *finding =
        blame(inquiry, FINDING_BROKER_KILLED,
              "Its log ends%s %s, and the host has booted since. Most likely the host went down under it.",
              when(inquiry), where);
    finding->remedy = "Start the broker, and let it recover. See how the host went down with journalctl -b -1 -e.";
    return finding;
}

static struct finding *blame_outlived(const struct inquiry *inquiry, const struct clue *clue)
{
    struct finding *finding = blame_clue(inquiry, clue);
    const char *end = "its log ends with no shutdown, as after a SIGKILL";
    if (has_result(inquiry, "timeout"))
        end = "systemd killed it after a time-out";
    else if (signal_of(inquiry->run))
        end = pool_printf(inquiry->pool, "it was killed by signal %d", signal_of(inquiry->run));
    else if (inquiry->run->has_exited)
        return finding;
    append(finding, inquiry->pool,
           pool_printf(inquiry->pool, "That is the likely cause: Kafka ran on after this error, and then %s.", end));
    return finding;
}

/* It was ended from outside. Returns NULL if nothing says so. */
static struct finding *blame_outside(const struct inquiry *inquiry)
{
    const struct log_ending *log = inquiry->log;
    if (inquiry->fact->oom || has_result(inquiry, "oom-kill"))
        return blame_oom_killer(inquiry);
    if (log->end == LOG_END_FATAL)
        return NULL;

    /* A broker outlives a heap that has run out, but it neither serves nor stops. */
    if (first_clue(log) && !was_stopped(inquiry) && !(inquiry->fact->is_before_boot && !inquiry->run->has_exited))
        return blame_outlived(inquiry, first_clue(log));
    if (has_result(inquiry, "timeout"))
        return blame_timeout(inquiry);
    if (was_stopped(inquiry))
        return NULL;
    if (signal_of(inquiry->run))
        return blame_signal(inquiry, signal_of(inquiry->run));

    bool has_failed = inquiry->run->result[0] != '\0';
    bool was_running =
        log->end != LOG_END_NONE && !log->has_no_entry && (!log->is_quiet || dirs_say(inquiry->check, "unclean"));
    return was_running && !has_failed ? blame_silence(inquiry) : NULL;
}

static struct finding *find_cause(const struct inquiry *inquiry)
{
    struct finding *finding = blame_unit(inquiry);
    if (finding)
        return finding;

    finding = blame_outside(inquiry);
    if (finding && finding->evidence.count == 0)
        show(inquiry, finding, inquiry->log->last);
    if (finding)
        return finding;

    bool has_failed = inquiry->run->result[0] && !was_stopped(inquiry);
    return inquiry->log->end == LOG_END_FATAL || has_failed ? blame_exit(inquiry) : NULL;
}

enum death_verdict death_judge(const struct death_input *input, struct report *out, const char **reason)
{
    const struct death_fact *fact = input->fact;
    struct inquiry inquiry = {fact, &fact->run, &fact->log, input->check, input->subject, out, &out->pool};
    if (fact->is_ending || (fact->log.is_past && !input->wants_past))
        return DEATH_UNSEEN;

    struct finding *finding = find_cause(&inquiry);
    if (!finding && was_stopped(&inquiry)) {
        *reason = pool_printf(&out->pool, "It was told to stop, and did so%s.", when(&inquiry));
        if (fact->log.end == LOG_END_NONE && !fact->run.is_known)
            *reason = pool_printf(&out->pool, "Its log dirs were closed cleanly. %s", what_log_lacks(&inquiry));
        if (dirs_say(input->check, "unclean"))
            *reason = pool_printf(
                &out->pool, "%s But it did not close all its log dirs, so its next start recovers them.", *reason);
        return DEATH_STOPPED;
    }
    if (!finding) {
        *reason = what_log_lacks(&inquiry);
        return DEATH_UNSEEN;
    }

    if (finding->evidence.count > 0)
        finding->log = pool_printf(&out->pool, "%s", fact->origin);
    if (finding->id == FINDING_BROKER_DIED)
        return DEATH_UNEXPLAINED;

    const struct finding *next = find_fault(input->check, OUTCOME_UNSAFE, NULL);
    if (next && !harms_start(finding))
        append(finding, &out->pool,
               pool_printf(&out->pool, "Before the next start, see kwarden check: it finds %s.",
                           catalogue_entry(next->id)->id));
    finding->cause = catalogue_entry(finding->id);
    finding->severity = SEVERITY_CRITICAL;
    return DEATH_EXPLAINED;
}

bool death_concerns_cluster(const struct finding *finding)
{
    return finding->id == FINDING_JOIN_NO_CONTROLLER || finding->id == FINDING_JOIN_NO_ZOOKEEPER ||
           finding->id == FINDING_JOIN_ID_IN_USE || finding->id == FINDING_JOIN_REFUSED ||
           finding->id == FINDING_MEMBER_OTHER_CLUSTER;
}

static void change_cause(struct finding *finding, enum finding_id id)
{
    finding->id = id;
    finding->cause = catalogue_entry(id);
    finding->remedy = catalogue_entry(id)->action;
}

void death_refine(struct finding *finding, const struct report *cluster, const char *holder, struct report *report)
{
    struct pool *pool = &report->pool;
    const struct finding *other = find_first(cluster, FINDING_MEMBER_OTHER_CLUSTER);
    const struct finding *lost = find_first(cluster, FINDING_LINK_QUORUM_LOST);
    bool is_unreached = finding->id == FINDING_JOIN_NO_CONTROLLER || finding->id == FINDING_JOIN_NO_ZOOKEEPER;
    bool is_open = finding->id == FINDING_JOIN_REFUSED;

    if (other && (is_open || finding->id == FINDING_MEMBER_OTHER_CLUSTER)) {
        change_cause(finding, FINDING_MEMBER_OTHER_CLUSTER);
        append(finding, pool, other->message);
        finding->remedy = pool_printf(pool, "%s", other->remedy);
    } else if (holder && (is_open || finding->id == FINDING_JOIN_ID_IN_USE)) {
        change_cause(finding, FINDING_JOIN_ID_IN_USE);
        append(finding, pool, pool_printf(pool, "The cluster has a live broker with this id at %s.", holder));
    } else if (finding->id == FINDING_JOIN_ID_IN_USE && cluster->known & SECTION_CLUSTER) {
        append(finding, pool, "No live broker has this id now.");
        finding->remedy = "Start the broker again.";
    } else if (lost && (is_open || is_unreached)) {
        append(finding, pool, pool_printf(pool, "Of %s, now %s", lost->subject, lost->message));
    }
}

bool death_note(const struct death_input *input, struct report *report)
{
    cleanup(report_done) struct report answer = {0};
    const char *reason;
    if (death_judge(input, &answer, &reason) < DEATH_UNEXPLAINED)
        return false;

    struct finding *found = answer.findings.items[0], *own = report_find(report, found->id, found->subject);
    if (own) {
        report_copy_evidence(report, found, own);
        return true;
    }

    /* That the broker is down is critical already, and must not page a second time. */
    own = report_add_copy(report, found);
    own->id = FINDING_BROKER_DIED;
    own->severity = SEVERITY_WARNING;
    return false;
}
