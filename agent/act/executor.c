#include "act/executor.h"
#include "act/access.h"
#include "act/checkpoints.h"
#include "act/meta_file.h"
#include "act/move.h"
#include "act/room.h"
#include "act/segments.h"
#include "act/undo.h"
#include "output/audit.h"
#include "worker/job.h"

#include <kwarden/clock.h>
#include <kwarden/fix_plan.h>

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int set_aside(struct site *site, const struct action *action)
{
    return aside_move(site, action->dir, action->path);
}

typedef int (*handler)(struct site *site, const struct action *action);

static const struct cure {
    handler carry_out;
    handler check;        /* It only reads, and runs before any action is carried out. May be NULL. */
    bool is_for_good;     /* It is not journaled, since it must work where the journal has no room. */
    bool can_lack_a_lock; /* It mends what keeps the lock from being taken, by Kafka too. */
} cures[ACTION_KIND_COUNT] = {
    [ACTION_FINISH] = {undo_finish, NULL, false, true},
    [ACTION_GIVE_BACK] = {access_give_back, NULL, false, true},
    [ACTION_SPEND_BALLAST] = {ballast_spend, NULL, true, true},
    [ACTION_DELETE_MARKED] = {marked_files_delete, NULL, true, true},
    [ACTION_MOVE] = {move_partition, NULL, false, true},
    [ACTION_SET_ASIDE] = {set_aside, misnamed_log_check, false, false},
    [ACTION_RESTORE_META] = {meta_file_replace, meta_file_check, false, false},
    [ACTION_WRITE_TOPIC_ID] = {checkpoint_write_topic_id, NULL, false, false},
    [ACTION_REBUILD_EPOCHS] = {checkpoint_rebuild_epochs, NULL, false, false},
    [ACTION_REWRITE_CHECKPOINT] = {checkpoint_rewrite, NULL, false, false},
    [ACTION_DROP_COPY] = {copy_drop, copy_check, false, false},
    [ACTION_MEND_SEGMENT] = {segment_mend, NULL, false, false},
    [ACTION_ACCEPT_LOSS] = {checkpoint_accept_loss, NULL, false, false},
    [ACTION_FORGET_EPOCH] = {markers_forget_epoch, NULL, false, false},
    [ACTION_DROP_SNAPSHOT] = {set_aside, snapshot_check, false, false},
    [ACTION_DROP_METADATA_LOG] = {set_aside, NULL, false, false},
    [ACTION_MAKE_BALLAST] = {ballast_make, NULL, true, true},
};

static struct audit audit_of(struct pool *pool, const struct execution *execution, size_t index, const char *kept)
{
    const struct action *action = &execution->actions.items[index];
    struct audit audit = {execution->command, execution->caller, execution->dirs.all.items[action->dir],
                          .backup = kept};
    if (action->kind == ACTION_RESTORE_META)
        audit.identity = &action->meta->identity;
    else
        audit.deed = action_describe(pool, execution->snapshot, action);
    return audit;
}

/* A broker may have come and gone between the look and the lock. */
static bool look_is_outdated(const struct site *site, size_t dir)
{
    const struct dir_facts *facts = &site->execution->snapshot->dirs[dir];
    int fd = site->dirs[dir].fd;
    if (fd < 0 || !reading_is_known(facts->dir.reading))
        return false;

    for (enum checkpoint_kind kind = 0; kind < CHECKPOINT_KIND_COUNT; kind++) {
        struct stat status;
        int64_t seen_ms = facts->checkpoints[kind].written_ms;
        if (seen_ms && fstatat(fd, checkpoint_file_name(kind), &status, 0) == 0 &&
            clock_ms_of(status.st_mtim) != seen_ms)
            return true;
    }
    return facts->dir.has_marker != (check_access(fd, MARKER_FILE, F_OK) == 0);
}

/* Returns why no action can be carried out, or NULL. Kafka takes no notice of a ballast, so that needs no lock. */
static const char *enter(struct site *site, const char *journal, struct intents *intents)
{
    const struct execution *execution = site->execution;
    bool only_ballast = execution->actions.count > 0;
    for (size_t i = 0; i < execution->actions.count; i++)
        only_ballast &= execution->actions.items[i].kind == ACTION_MAKE_BALLAST;

    site_open_dirs(site);
    if (execution->only_checks || only_ballast)
        return NULL;

    int r = site_lock(site);
    for (size_t dir = 0; r == 0 && execution->is_journaled && execution->actions.count && dir < site->dir_count; dir++)
        if (look_is_outdated(site, dir))
            r = site_fail(site, -ESTALE, "Kafka has been at %s since it was examined. Run this again",
                          site->dirs[dir].path);
    if (r == 0 && execution->is_journaled)
        r = intents_open(site, journal, intents);
    return r < 0 ? pool_printf(&site->pool, "%s", site->result.failure) : NULL;
}

static int require_dir(struct site *site, const struct site_dir *dir, bool can_lack_a_lock)
{
    bool needs_no_lock = can_lack_a_lock || (dir->lock_error == ENOENT && !site->execution->may_create_locks);
    if (dir->problem)
        return site_fail(site, -EACCES, "%s", dir->problem);
    if (dir->lock_error == EBUSY)
        return site_fail(site, -EBUSY, "Another process has taken the dir's lock");
    if (dir->lock_error && !needs_no_lock)
        return site_fail(site, -dir->lock_error, "The dir's .lock cannot be taken: %s", error_text(dir->lock_error));
    return 0;
}

static int check(struct site *site, const struct action *action)
{
    const struct cure *cure = &cures[action->kind];
    int r = require_dir(site, &site->dirs[action->dir], cure->can_lack_a_lock);
    if (r == 0 && (action->kind == ACTION_MOVE || action->kind == ACTION_DROP_COPY))
        r = require_dir(site, &site->dirs[action->other_dir], false);
    return r == 0 && cure->check ? cure->check(site, action) : r;
}

/* Returns whether the worker can go on. An action that fails is taken back. */
static bool carry_out(struct site *site, const struct action *action)
{
    const struct cure *cure = &cures[action->kind];
    struct intents *intents = site->intents;
    site->intents = cure->is_for_good ? NULL : intents;
    int r = cure->carry_out(site, action);
    site->intents = intents;
    if (r == 0 && intents && action->kind != ACTION_FINISH) {
        bool has_changes = intents->is_in_step;
        r = intents_push(site, (struct intent){.kind = INTENT_DONE});
        r = has_changes ? r : 0;
    }
    if (r == 0) {
        site->result.failure[0] = '\0';
        return true;
    }

    site_fail(site, r, "%s", error_text(-r));
    if (!intents)
        return false;

    site->result.kept_count = 0;
    site->result.kept[0] = '\0';
    return action->kind != ACTION_FINISH && (!intents->is_in_step || undo_settle_step(site) == 0);
}

static void send_result(struct site *site, size_t index)
{
    site->result.index = (uint32_t)index;
    FACT_SEND(site->sink, FACT_ACTION_RESULT, &site->result);
    site->result = (struct action_result){0};
}

static void run_actions(const void *input, struct fact_sink *sink)
{
    const struct execution *execution = input;
    cleanup(site_free) struct site *site = site_new(execution, sink);
    cleanup(intents_done) struct intents intents = {.fd = -1};
    cleanup(free_pointer) bool *is_refused = xcalloc(execution->actions.count, sizeof(bool));
    if (!execution->only_checks)
        access_open_log_dirs(site);

    const char *obstacle = enter(site, INTENTS_FILE, &intents);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < execution->actions.count; i++) {
        const struct action *action = &execution->actions.items[i];
        site->result = (struct action_result){0};
        if (obstacle && execution->is_journaled)
            site_fail(site, -EBUSY, "%s", obstacle);
        is_refused[i] = execution_result(execution, i) || site->result.failure[0] || check(site, action) < 0;
        if (site->result.failure[0] || execution->only_checks)
            send_result(site, i);
        goes_on = !is_refused[i] || execution->is_journaled;
    }
    for (size_t i = 0; goes_on && !execution->only_checks && i < execution->actions.count; i++) {
        if (is_refused[i])
            continue;

        probe_step(sink, "changing a log dir");
        goes_on = carry_out(site, &execution->actions.items[i]);
        struct action_result result = site->result;
        send_result(site, i);
        if (!result.failure[0] && !result.was_needless) {
            struct audit audit = audit_of(&site->pool, execution, i, result.kept);
            audit_to_journal(&audit);
        }

        /* An action may have made a lock possible. */
        goes_on = goes_on && (!site->intents || site_lock(site) == 0);
    }
}

/* It sends a result only for an action that has failed. */
static void change_owners(const void *input, struct fact_sink *sink)
{
    struct execution execution = *(const struct execution *)input;
    execution.may_create_locks = false;
    cleanup(site_free) struct site *site = site_new(&execution, sink);
    cleanup(intents_done) struct intents intents = {.fd = -1};
    const char *obstacle = enter(site, OWNERS_FILE, &intents);
    for (size_t i = 0; i < execution.actions.count; i++) {
        const struct action *action = &execution.actions.items[i];
        const char *problem = obstacle ? obstacle : site->dirs[action->dir].problem;
        site->result = (struct action_result){0};
        if (owners_matter_to(action) && !problem && owners_give_back(site, action) < 0)
            send_result(site, i);
    }
}

static bool check_result(const void *section, void *fact)
{
    struct action_result *result = fact;
    (void)section;
    TEXT_END(result->failure);
    TEXT_END(result->kept);
    return true;
}

static const struct fact_row rows[] = {
    {FACT_LIST(FACT_ACTION_RESULT, execution_facts, results, SIZE_MAX), .check = check_result},
    {FACT_ONE(FACT_PROGRESS, execution_facts, progress)},
    {FACT_ONE(FACT_UNDONE, execution_facts, undone)},
};
static const struct fact_table table = {FACT_TABLE(execution_facts, rows)};

static void on_fact(struct job *job, unsigned type)
{
    struct execution *execution = job->context;
    if (type == FACT_PROGRESS && execution->on_progress)
        execution->on_progress(&execution->facts.progress, execution->context);
}

static const char *run_job(struct execution *execution, const char *name, void (*run)(const void *, struct fact_sink *),
                           bool as_broker)
{
    cleanup(job_done) struct job job = {.name = name,
                                        .run = run,
                                        .input = execution,
                                        .user = as_broker ? &execution->user->user : NULL,
                                        .table = &table,
                                        .facts = &execution->facts,
                                        .deadline_ms = execution->deadline_ms,
                                        .on_fact = on_fact,
                                        .context = execution};
    execution->caller = getuid();
    job_run(&job);
    return job_problem(&execution->facts.job);
}

static bool can_change_owners(const struct execution *execution)
{
    return geteuid() == 0 && execution->user->user.uid != 0;
}

void execution_init(struct execution *execution, const char *command, const struct snapshot *snapshot)
{
    *execution = (struct execution){command, &snapshot->user, snapshot, .is_journaled = true, .may_create_locks = true};

    /* A disk that hangs, or a mount point without its disk, is no place for a lock or the journal. */
    for (size_t i = 0; i < snapshot->node.dir_count; i++) {
        const struct dir_facts *facts = &snapshot->dirs[i];
        bool is_unmounted = snapshot_missing_mount(snapshot, i) && !dir_facts_hold_data(facts);
        bool is_usable = !job_has_failed(&facts->job) && !snapshot_is_alias(snapshot, i) && !is_unmounted;
        ARRAY_PUSH(execution->dirs.all, is_usable ? snapshot->node.dirs[i].path : NULL);
    }
}

void execution_run(struct execution *execution)
{
    bool needs_root = false;
    for (size_t i = 0; i < execution->actions.count; i++)
        needs_root |= owners_matter_to(&execution->actions.items[i]);
    if (needs_root && can_change_owners(execution) && !execution->only_checks)
        run_job(execution, "change_owners", change_owners, false);
    if (!job_has_failed(&execution->facts.job))
        run_job(execution, "execute", run_actions, true);
}

void execution_audit(const struct execution *execution)
{
    cleanup(pool_done) struct pool pool = {0};
    for (size_t i = 0; i < execution->facts.results.count; i++) {
        const struct action_result *result = &execution->facts.results.items[i];
        if (result->index < execution->actions.count && !result->failure[0] && !result->was_needless) {
            struct audit audit = audit_of(&pool, execution, result->index, result->kept);
            audit_to_stderr(&audit);
        }
    }
}

const struct action_result *execution_result(const struct execution *execution, size_t index)
{
    for (size_t i = 0; i < execution->facts.results.count; i++)
        if (execution->facts.results.items[i].index == index)
            return &execution->facts.results.items[i];
    return NULL;
}

const char *execution_failure(struct pool *pool, const struct execution *execution, size_t index)
{
    const struct action_result *result = execution_result(execution, index);
    if (result)
        return result->failure[0] ? pool_printf(pool, "%s.", result->failure) : NULL;
    if (job_has_failed(&execution->facts.job))
        return pool_printf(pool, "It did not finish: %s. Run this again.",
                           job_failure_text(pool, &execution->facts.job));
    return "It was not tried, because an earlier step could not be brought to an end. Run this again.";
}

/* A run that has changed nothing leaves no trace. */
static void end_run(const void *input, struct fact_sink *sink)
{
    cleanup(site_free) struct site *site = site_new(input, sink);
    cleanup(intents_done) struct intents intents = {.fd = -1};
    const struct intent *last = enter(site, INTENTS_FILE, &intents) ? NULL : intents_last(&intents);
    if (!last || intents_are_stale(site))
        return;

    if (last->kind == INTENT_RUN)
        intents_keep(site, intents.all.count - 1);
    else if (last->kind == INTENT_DONE)
        intents_push(site, (struct intent){INTENT_END, .number = stamp_of_all_files(site)});
}

void execution_end_run(struct execution *execution)
{
    run_job(execution, "end_run", end_run, true);
}

static void undo(const struct execution *execution, struct fact_sink *sink, bool as_root)
{
    cleanup(site_free) struct site *site = site_new(execution, sink);
    cleanup(intents_done) struct intents intents = {.fd = -1};
    struct undone_fact undone = execution->facts.undone;
    int r = -EBUSY;
    if (!enter(site, as_root ? OWNERS_FILE : INTENTS_FILE, &intents))
        r = as_root ? undo_owners(site, &undone) : undo_run(site, &undone);
    FACT_SEND(sink, FACT_UNDONE, &undone);
    job_send_result(sink, r, site->result.failure);

    uint32_t count = as_root ? undone.owners : undone.steps;
    const char *deed =
        pool_printf(&site->pool, "Put back %s.", text_count(&site->pool, count, as_root ? "owner" : "step"));
    if (count > 0)
        audit_to_journal(&(struct audit){execution->command, execution->caller, .backup = "", .deed = deed});
}

static void undo_as_broker(const void *input, struct fact_sink *sink)
{
    undo(input, sink, false);
}

static void undo_as_root(const void *input, struct fact_sink *sink)
{
    undo(input, sink, true);
}

const char *execution_undo(struct execution *execution)
{
    const char *problem = run_job(execution, "undo", undo_as_broker, true);
    execution->may_create_locks = false;
    return problem || !can_change_owners(execution) ? problem : run_job(execution, "undo_owners", undo_as_root, false);
}

void execution_done(struct execution *execution)
{
    facts_clear(&table, &execution->facts);
    words_done(&execution->dirs);
    free(execution->actions.items);
}
