#include <kwarden/transition.h>

#include <stdlib.h>

/*
 * A sawtooth can be larger than any margin. A measured value that has come back twice, each time within the window,
 * must stay away for a while before it eases again.
 */
#define RELAPSE_WINDOW_S 3600
#define RELAPSES_TO_HOLD 2
#define HOLD_S 1800

struct comparison {
    struct tracker *tracker;
    struct report *fresh;
    uint64_t now_s;
    struct transitions *out;
};

const char *change_name(enum change change)
{
    static const char *const names[] = {"raised", "changed", "cleared"};
    return names[change];
}

static struct relapse *relapse_of(const struct comparison *comparison, const struct finding *finding)
{
    struct tracker *tracker = comparison->tracker;
    uint64_t subject = text_digest(finding->subject);
    for (size_t i = 0; i < tracker->relapses.count; i++)
        if (tracker->relapses.items[i].id == finding->id && tracker->relapses.items[i].subject == subject)
            return &tracker->relapses.items[i];

    ARRAY_PUSH(tracker->relapses, (struct relapse){.id = finding->id, .subject = subject});
    return &tracker->relapses.items[tracker->relapses.count - 1];
}

static void note_bad(const struct comparison *comparison, const struct finding *finding, bool is_worse)
{
    if (!catalogue_entry(finding->id)->is_measured)
        return;

    struct relapse *relapse = relapse_of(comparison, finding);
    if (is_worse && relapse->eased_s) {
        relapse->count = comparison->now_s - relapse->eased_s < RELAPSE_WINDOW_S ? relapse->count + 1 : 0;
        relapse->eased_s = 0;
    }
    relapse->last_bad_s = comparison->now_s;
}

static bool may_ease(const struct comparison *comparison, const struct finding *finding)
{
    if (!catalogue_entry(finding->id)->is_measured)
        return true;

    struct relapse *relapse = relapse_of(comparison, finding);
    if (relapse->count >= RELAPSES_TO_HOLD && comparison->now_s - relapse->last_bad_s < HOLD_S)
        return false;

    relapse->eased_s = relapse->last_bad_s = comparison->now_s;
    return true;
}

static void forget_old_relapses(struct tracker *tracker, uint64_t now_s)
{
    for (size_t i = tracker->relapses.count; i-- > 0;)
        if (now_s - tracker->relapses.items[i].last_bad_s >= RELAPSE_WINDOW_S)
            tracker->relapses.items[i] = tracker->relapses.items[--tracker->relapses.count];
}

enum likeness { SAME_MESSAGE, SAME_SUBJECT, SAME_DIR, LIKENESS_COUNT };

/* A finding about many files is named after one of them, and another may take that place. */
static bool is_alike(const struct finding *a, const struct finding *b, enum likeness likeness)
{
    if (a->id != b->id)
        return false;
    if (likeness == SAME_DIR)
        return a->paths.count > 0 && b->paths.count > 0 && text_equal(a->paths.items[0], b->paths.items[0]);
    return text_equal(a->subject, b->subject) && (likeness == SAME_SUBJECT || text_equal(a->message, b->message));
}

void findings_pair_up(const struct report *previous, struct finding **fresh, size_t count, struct finding **successors,
                      bool *is_taken)
{
    for (enum likeness likeness = 0; likeness < LIKENESS_COUNT; likeness++) {
        for (size_t i = 0; i < previous->findings.count; i++) {
            for (size_t j = 0; !successors[i] && j < count; j++) {
                if (!is_taken[j] && is_alike(previous->findings.items[i], fresh[j], likeness)) {
                    is_taken[j] = true;
                    successors[i] = fresh[j];
                }
            }
        }
    }
}

bool finding_is_unwatched(const struct report *report, const struct finding *finding)
{
    for (size_t i = 0; i < finding->paths.count; i++) {
        const struct report_dir *dir = report_find_dir(report, finding->paths.items[i]);
        if (dir && !dir->muted_until)
            return false;
    }
    return finding->paths.count > 0;
}

static void follow_absent(const struct comparison *comparison, const struct finding *old)
{
    struct report *fresh = comparison->fresh;
    bool unwatched = finding_is_unwatched(fresh, old);
    if (unwatched || (report_could_show(fresh, old) && may_ease(comparison, old)))
        ARRAY_PUSH(comparison->out->all, (struct transition){CHANGE_CLEARED, old, unwatched});
    else
        report_add_copy(fresh, old)->is_held = true;
}

static void follow_present(const struct comparison *comparison, const struct finding *old, struct finding *now)
{
    now->since = old->since;
    if (now->severity >= old->severity) {
        note_bad(comparison, now, now->severity > old->severity);
    } else if (!may_ease(comparison, old)) {
        now->severity = old->severity;
        now->is_held = true;
    }
    if (now->severity != old->severity || now->effect != old->effect)
        ARRAY_PUSH(comparison->out->all, (struct transition){CHANGE_CHANGED, now, false});
}

void tracker_compare(struct tracker *tracker, const struct report *previous, struct report *fresh, uint64_t now_s,
                     struct transitions *out)
{
    struct comparison comparison = {tracker, fresh, now_s, out};
    cleanup(free_pointer) struct finding **successors = xcalloc(previous->findings.count, sizeof(struct finding *));
    cleanup(free_pointer) bool *is_taken = xcalloc(fresh->findings.count, sizeof(*is_taken));
    forget_old_relapses(tracker, now_s);
    findings_pair_up(previous, fresh->findings.items, fresh->findings.count, successors, is_taken);

    for (size_t i = 0; i < previous->findings.count; i++) {
        if (successors[i])
            follow_present(&comparison, previous->findings.items[i], successors[i]);
        else
            follow_absent(&comparison, previous->findings.items[i]);
    }
    for (size_t i = 0; i < fresh->findings.count; i++) {
        struct finding *finding = fresh->findings.items[i];
        if (finding->since)
            continue;

        finding->since = fresh->time;
        note_bad(&comparison, finding, true);
        ARRAY_PUSH(out->all, (struct transition){CHANGE_RAISED, finding, false});
    }
    report_conclude(fresh);
}

void transitions_done(struct transitions *transitions)
{
    free(transitions->all.items);
}

void tracker_done(struct tracker *tracker)
{
    free(tracker->relapses.items);
}
