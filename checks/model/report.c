#include <kwarden/report.h>

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

struct finding *report_add_by(const char *rule, struct report *report, enum finding_id id, enum outcome effect,
                              const char *subject, const char *format, ...)
{
    struct finding *finding = xcalloc(1, sizeof(*finding));
    va_list arguments;
    va_start(arguments, format);
    finding->message = pool_vprintf(&report->pool, format, arguments);
    va_end(arguments);

    finding->id = id;
    finding->rule = rule;
    finding->severity = catalogue_entry(id)->severity;
    finding->effect = effect;
    finding->subject = pool_printf(&report->pool, "%s", subject);
    finding->remedy = catalogue_entry(id)->action;
    ARRAY_PUSH(report->findings, finding);
    return finding;
}

void report_add_failure(struct report *report, const struct job_result *job, struct job_failure failure)
{
    assert(job_has_failed(job));
    if (failure.id == FINDING_PROBE_FAILED && job->state == JOB_CUT_SHORT)
        failure.id = FINDING_PROBE_TIMEOUT;
    if (!report_find(report, failure.id, failure.subject))
        report_add(report, failure.id, failure.effect, failure.subject, "It was not checked: %s.",
                   job_failure_text(&report->pool, job));
}

void report_add_sample(struct report *report, const struct metric *metric, const char *label_value, double value)
{
    assert(!metric->label == !label_value);
    ARRAY_PUSH(report->samples,
               (struct sample){metric, label_value ? pool_printf(&report->pool, "%s", label_value) : NULL, value});
}

static const char *copy_text(struct report *report, const char *text)
{
    return text ? pool_adopt(&report->pool, xstrdup(text)) : NULL;
}

void report_copy_evidence(struct report *report, const struct finding *from, struct finding *to)
{
    to->cause = from->cause;
    to->log = copy_text(report, from->log);
    for (size_t i = 0; i < from->evidence.count; i++)
        ARRAY_PUSH(to->evidence, copy_text(report, from->evidence.items[i]));
}

struct finding *report_add_copy(struct report *report, const struct finding *finding)
{
    struct finding *copy =
        report_add_by(finding->rule, report, finding->id, finding->effect, finding->subject, "%s", finding->message);
    copy->needs_stop = finding->needs_stop;
    copy->severity = finding->severity;
    copy->since = finding->since;
    copy->has_cause_node = finding->has_cause_node;
    copy->cause_node = finding->cause_node;
    copy->remedy = copy_text(report, finding->remedy);
    copy->correction = copy_text(report, finding->correction);
    copy->command = copy_text(report, finding->command);
    for (size_t i = 0; i < finding->paths.count; i++)
        ARRAY_PUSH(copy->paths, copy_text(report, finding->paths.items[i]));
    report_copy_evidence(report, finding, copy);
    return copy;
}

static void finding_free(struct finding *finding)
{
    free(finding->paths.items);
    free(finding->evidence.items);
    free(finding->actions.items);
    free(finding);
}

struct finding *report_find(const struct report *report, enum finding_id id, const char *subject)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->id == id && text_equal(report->findings.items[i]->subject, subject))
            return report->findings.items[i];
    return NULL;
}

bool report_has(const struct report *report, enum finding_id id)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (report->findings.items[i]->id == id)
            return true;
    return false;
}

void report_remove(struct report *report, size_t index)
{
    struct finding **items = report->findings.items;
    assert(index < report->findings.count);
    finding_free(items[index]);
    report->findings.count--;
    memmove(items + index, items + index + 1, (report->findings.count - index) * sizeof(struct finding *));
}

const struct report_dir *report_find_dir(const struct report *report, const char *path)
{
    for (size_t i = 0; i < report->dirs.count; i++)
        if (text_equal(report->dirs.items[i].path, path))
            return &report->dirs.items[i];
    return NULL;
}

static bool concerns(const struct finding *finding, const struct report_dir *dir)
{
    for (size_t i = 0; i < finding->paths.count; i++)
        if (text_equal(finding->paths.items[i], dir->path))
            return true;
    return finding->paths.count == 0;
}

bool report_could_show(const struct report *report, const struct finding *finding)
{
    unsigned needed = catalogue_entry(finding->id)->depends_on,
             of_node = ~(unsigned)(SECTION_MOUNT | SECTION_DIR | SECTION_FILES);
    bool is_watched = finding->paths.count == 0;
    for (size_t i = 0; i < report->dirs.count; i++) {
        const struct report_dir *dir = &report->dirs.items[i];
        if (dir->muted_until || !concerns(finding, dir))
            continue;
        if (needed & ~of_node & ~dir->known)
            return false;
        is_watched = true;
    }
    return !is_watched || !(needed & of_node & ~report->known);
}

unsigned report_effects(const struct report *report)
{
    unsigned effects = 0;
    for (size_t i = 0; i < report->findings.count; i++)
        effects |= OUTCOME_BIT(report->findings.items[i]->effect);
    return effects;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = *(struct finding *const *)left, *b = *(struct finding *const *)right;
    if (a->severity != b->severity)
        return COMPARE(b->severity, a->severity);
    if (a->effect != b->effect)
        return COMPARE(b->effect, a->effect);
    if (a->id != b->id)
        return COMPARE(a->id, b->id);

    int order = strverscmp(a->subject, b->subject);
    return order ? order : strcmp(a->message, b->message);
}

static enum severity least_severity(enum outcome effect)
{
    return effect == OUTCOME_UNKNOWN ? SEVERITY_WARNING : effect > OUTCOME_STARTS ? SEVERITY_CRITICAL : SEVERITY_INFO;
}

void report_conclude(struct report *report)
{
    enum severity worst = SEVERITY_INFO;
    report->outcome = report->has_no_node ? OUTCOME_NONE : OUTCOME_STARTS;
    for (size_t i = 0; i < report->findings.count; i++) {
        struct finding *finding = report->findings.items[i];
        finding->severity = MAX(finding->severity, least_severity(finding->effect));
        if (report->muted_until)
            finding->severity = SEVERITY_INFO;
        if (catalogue_entry(finding->id)->tells_of_outage)
            finding_blame_node(finding, report->node_id);
        worst = MAX(worst, finding->severity);
        report->outcome = MAX(report->outcome, finding->effect);
    }
    array_sort(report->findings.items, report->findings.count, sizeof(struct finding *), compare_findings);

    if (worst == SEVERITY_CRITICAL)
        report->status = STATUS_CRITICAL;
    else if (report->outcome == OUTCOME_UNKNOWN && !report->muted_until)
        report->status = STATUS_UNKNOWN;
    else
        report->status = worst == SEVERITY_WARNING ? STATUS_WARNING : STATUS_OK;
}

void report_drop_hidden(struct report *report, const enum finding_policy *policies)
{
    for (size_t i = report->findings.count; i-- > 0;)
        if (policies[report->findings.items[i]->id] == POLICY_OFF)
            report_remove(report, i);
}

void report_conclude_apart(struct report *report, const enum finding_policy *policies, bool saw_all)
{
    report_drop_hidden(report, policies);
    report_conclude(report);
    report->outcome = OUTCOME_NONE;
    report->status = status_worse(report->status, saw_all ? STATUS_OK : STATUS_UNKNOWN);
}

enum status status_worse(enum status a, enum status b)
{
    return a == STATUS_CRITICAL || b == STATUS_CRITICAL ? STATUS_CRITICAL : MAX(a, b);
}

/* A volume that is gone fails the start only for want of a meta.properties, which any format step would supply. */
static unsigned grounds_for_blocking(const struct finding *finding)
{
    bool volume_is_gone = finding->id == FINDING_MOUNT_MISSING || finding->id == FINDING_PIN_WIPED;
    return OUTCOME_BIT(finding->effect) |
           (volume_is_gone && finding->effect == OUTCOME_FAILS ? OUTCOME_BIT(OUTCOME_UNSAFE) : 0);
}

const struct finding *report_blocker(const struct report *report, unsigned block, const enum finding_policy *policies)
{
    for (size_t i = 0; i < report->findings.count; i++) {
        const struct finding *finding = report->findings.items[i];
        enum finding_policy policy = policies[finding->id];
        if (policy == POLICY_BLOCK || (policy == POLICY_DEFAULT && block & grounds_for_blocking(finding)))
            return finding;
    }
    return NULL;
}

const char *status_name(enum status status)
{
    static const char *const names[] = {"ok", "warning", "critical", "unknown"};
    return names[status];
}

const char *coverage_name(enum coverage coverage)
{
    static const char *const names[] = {NULL, "storage", "partial", "all"};
    return names[coverage];
}

const char *recovery_state_name(enum recovery_state state)
{
    static const char *const names[RECOVERY_STATE_COUNT] = {NULL, "running", "stalled", "finished"};
    return names[state];
}

const char *broker_state_name(enum broker_state state)
{
    static const char *const names[BROKER_STATE_COUNT] = {NULL,      "stopped",      "starting", "recovering",
                                                          "serving", "unresponsive", "stopping"};
    return names[state];
}

enum broker_state broker_state_named(const char *name)
{
    for (enum broker_state state = BROKER_STOPPED; name && state < BROKER_STATE_COUNT; state++)
        if (text_equal(name, broker_state_name(state)))
            return state;
    return BROKER_NOT_KNOWN;
}

const char *broker_state_advice(enum broker_state state, bool is_overdue)
{
    switch (state) {
    case BROKER_STARTING:
        return is_overdue ? "See in its log what it waits for, and with kwarden cluster whether it can reach the "
                            "controllers."
                          : "Give it time. kwarden wait returns once it is back in the cluster.";
    case BROKER_RECOVERING:
        return is_overdue ? "Let it finish if it makes progress, which kwarden wait shows. If it has stalled, check "
                            "the disk, and in its log the heap."
                          : "Let it finish, and do not restart it. kwarden wait shows how far it has got.";
    case BROKER_STOPPING:
        return is_overdue ? "See in its log what it waits for. If you kill it, its next start has to recover its logs."
                          : "Give it time. If it is killed, its next start has to recover its logs.";
    default:
        return catalogue_entry(FINDING_BROKER_NOT_SERVING)->action;
    }
}

void report_done(struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        finding_free(report->findings.items[i]);
    free(report->findings.items);
    free(report->dirs.items);
    free(report->samples.items);
    free(report->suspects.items);
    free(report->pins.items);
    free(report->accepted.items);
    free(report->rescues.items);
    pool_done(&report->pool);
    *report = (struct report){0};
}
