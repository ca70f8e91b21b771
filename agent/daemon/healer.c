#include "daemon/healer.h"
#include "state/ledger.h"
#include "survey/connect_tasks.h"

#include <stdlib.h>
#include <syslog.h>

struct healer {
    struct ledger ledger;
    struct ledger_file file;
    struct slot file_slot;
    struct errand file_errand;
    bool has_tried; /* To read the file. Restarts wait for that, but not for its success. */
    bool is_loaded; /* Until then the file is not written, since it may hold counts that the ledger lacks. */
    bool wants_read;
    char file_problem[sizeof(((struct errand_fact *)NULL)->problem)];

    const struct connect_facts *facts;
    int64_t looked_ms;

    /* The restart that is under way. */
    struct slot slot;
    struct errand errand;
    char connector[CONNECTOR_NAME_SIZE];
    struct trouble_fact trouble;
    uint32_t number;
};

static int64_t wall_clock_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static const struct healing_policy *policy_of(const struct daemon *daemon)
{
    return &daemon_settings(daemon)->connect.healing;
}

static void use_file(void *context)
{
    struct daemon *daemon = context;
    struct healer *healer = daemon->healer;
    if (healer->file_slot.worker || !(healer->is_loaded ? healer->ledger.has_changed : healer->wants_read))
        return;

    healer->wants_read = false;
    if (healer->is_loaded)
        healer->ledger.has_changed = false;
    healer->file = (struct ledger_file){daemon->target.state_dir, &healer->ledger};
    survey_start_in(&daemon->survey, &healer->file_slot,
                    healer->is_loaded ? task_for_writing_ledger(&healer->file, &healer->file_errand)
                                      : task_for_reading_ledger(&healer->file, &healer->file_errand));
}

/* Restarts that were made while the file could not be read count on top of those in it. */
static void add_stored_counts(struct ledger *ledger, const json_t *document)
{
    cleanup(ledger_done) struct ledger stored = {0};
    ledger_from_json(document, wall_clock_ms(), &stored);
    for (size_t i = 0; i < ledger->patients.count; i++) {
        struct patient *patient = &ledger->patients.items[i];
        for (size_t j = 0; j < stored.patients.count; j++) {
            const struct patient *old = &stored.patients.items[j];
            if (old->task == patient->task && text_equal(old->connector, patient->connector)) {
                patient->restarts += old->restarts;
                patient->tries += old->tries;
            }
        }
    }

    /* This adds only the tasks that the ledger does not know. */
    ledger_from_json(document, wall_clock_ms(), ledger);
}

static void on_file(void *context)
{
    struct daemon *daemon = context;
    struct healer *healer = daemon->healer;
    const char *problem = errand_problem(&healer->file_errand);
    TEXT_COPY(healer->file_problem, problem ? problem : "");
    if (!healer->is_loaded && !problem) {
        cleanup(json_decrefp) json_t *document =
            json_loadb(healer->file_errand.text.data, healer->file_errand.text.size, 0, NULL);
        add_stored_counts(&healer->ledger, document);
        healer->is_loaded = true;
    }
    if (!healer->has_tried) {
        healer->has_tried = true;
        healer_act(daemon, healer->facts);
    }
    use_file(daemon);
}

/* The result goes as the errand's text. */
static void work(const void *argument, struct fact_sink *sink)
{
    const struct daemon *daemon = argument;
    cleanup(pool_done) struct pool pool = {0};
    const char *problem = NULL;
    char result = (char)connect_restart(&pool, &daemon_settings(daemon)->connect.job, daemon->healer->connector,
                                        &daemon->healer->trouble, &problem);
    errand_send_text(sink, (struct span){&result, 1});
    errand_send_result(sink, problem ? -EIO : 0, problem);
}

/* It goes by the time of the look, so that one look never restarts a task twice. */
static void restart_next(void *context)
{
    struct daemon *daemon = context;
    struct healer *healer = daemon->healer;
    const struct trouble_fact *trouble =
        healer->slot.worker || !connect_facts_are_known(healer->facts)
            ? NULL
            : ledger_next(&healer->ledger, policy_of(daemon), healer->facts, healer->looked_ms);
    if (trouble) {
        healer->trouble = *trouble;
        TEXT_COPY(healer->connector, healer->facts->connectors.items[trouble->connector].name);
        healer->number = ledger_book(&healer->ledger, policy_of(daemon), healer->connector, trouble, wall_clock_ms(),
                                     (uint32_t)(uv_hrtime() / 1000));
        struct task task = task_for_errand(work, daemon, &healer->errand);
        task.stall_ms = network_patience_ms(daemon_settings(daemon)->connect.job.timeout_ms);
        slot_start(&healer->slot, &daemon->survey.crew, &task);
    }
    use_file(daemon);
}

static void on_restart(void *context)
{
    struct daemon *daemon = context;
    struct healer *healer = daemon->healer;
    cleanup(pool_done) struct pool pool = {0};
    enum restart_result result =
        healer->errand.text.size == 1 ? (enum restart_result)healer->errand.text.data[0] : RESTART_UNKNOWN;
    const struct cause *cause = &healer->trouble.cause;
    const char *problem = errand_problem(&healer->errand);
    const char *what = healer->trouble.task == THE_CONNECTOR
                           ? pool_printf(&pool, "connector %s", healer->connector)
                           : pool_printf(&pool, "task %d of connector %s", healer->trouble.task, healer->connector);

    if (result == RESTART_NEEDLESS || result == RESTART_POSTPONED)
        ledger_cancel(&healer->ledger, healer->connector, &healer->trouble, wall_clock_ms() + 1);
    if (result == RESTART_DONE)
        journal_add(&daemon->journal, LOG_NOTICE, MESSAGE_RESTARTED, NULL, NULL,
                    "restarted %s (restart %u; %s, %s): %s", what, healer->number, cause_kind_name(cause->kind),
                    cause->name, cause->line);
    else if (problem)
        journal_add(&daemon->journal, LOG_WARNING, MESSAGE_RESTARTED, NULL, NULL, "the restart of %s %s: %s", what,
                    result == RESTART_POSTPONED ? "is put off"
                    : result == RESTART_REFUSED ? "was refused"
                                                : "may have failed",
                    problem);
    journal_flush(&daemon->journal);
    if (result == RESTART_POSTPONED)
        use_file(daemon);
    else
        restart_next(daemon);
}

void healer_act(struct daemon *daemon, const struct connect_facts *facts)
{
    struct healer *healer = daemon->healer;
    healer->facts = facts;
    healer->looked_ms = wall_clock_ms();
    if (policy_of(daemon)->mode == HEAL_NOTHING)
        return;
    healer->wants_read = true;
    if (!healer->has_tried) {
        use_file(daemon);
        return;
    }
    if (connect_facts_are_known(facts))
        ledger_observe(&healer->ledger, policy_of(daemon), facts, healer->looked_ms);
    healer->ledger.has_changed |= healer->is_loaded && healer->file_problem[0] != '\0';
    restart_next(daemon);
}

bool healer_asks_database(const void *context, const char *connector, const struct trouble_fact *trouble)
{
    const struct daemon *daemon = context;
    return ledger_wants_database(&daemon->healer->ledger, policy_of(daemon), connector, trouble, wall_clock_ms());
}

const char *healer_prospect(const void *context, struct pool *pool, const struct connector_fact *connector,
                            const struct trouble_fact *trouble)
{
    static const char *const sentences[] = {
        [PROSPECT_PAUSED] = "kwarden restarts nothing of a connector that is paused or stopped.",
        [PROSPECT_EXCLUDED] = "kwarden's settings leave it out of restarts.",
        [PROSPECT_PERMANENT] = "kwarden does not restart it.",
        [PROSPECT_UNKNOWN_CAUSE] = "kwarden would try a restart only with connect.restart = all.",
        [PROSPECT_GIVEN_UP] = "kwarden has restarted it three times, and has given up.",
        [PROSPECT_AWAITS_DATABASE] = "kwarden restarts it as soon as that changes.",
        [PROSPECT_BACKS_OFF] = "kwarden restarts it after a pause.",
        [PROSPECT_DUE] = "kwarden restarts it as soon as connect.restarts_per_minute allows.",
    };
    const struct daemon *daemon = context;
    if (!daemon->healer->has_tried)
        return NULL;

    enum prospect prospect =
        ledger_prospect(&daemon->healer->ledger, policy_of(daemon), connector, trouble, daemon->healer->looked_ms);
    return prospect == PROSPECT_OTHER_WORKER
               ? pool_printf(pool,
                             "A restart is left to the agent of worker %s: if that is this one, set connect.worker_id.",
                             trouble->worker)
               : sentences[prospect];
}

void healer_add_findings(const struct daemon *daemon, struct report *report)
{
    if (daemon->healer->file_problem[0] && policy_of(daemon)->mode != HEAL_NOTHING)
        daemon_note(daemon, report, FINDING_WORKER_COUNT_UNSAVED, daemon->target.state_dir,
                    "The count of restarts cannot be kept there: %s.", daemon->healer->file_problem);
}

void healer_begin(struct daemon *daemon)
{
    struct healer *healer = daemon->healer = xcalloc(1, sizeof(*healer));
    healer->slot = (struct slot){NULL, on_restart, NULL, daemon};
    healer->file_slot = (struct slot){NULL, on_file, use_file, daemon};
}

void healer_end(struct daemon *daemon)
{
    ledger_done(&daemon->healer->ledger);
    errand_done(&daemon->healer->errand);
    errand_done(&daemon->healer->file_errand);
    free(daemon->healer);
}
