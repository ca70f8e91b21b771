#include "daemon/pinner.h"
#include "daemon/rounds.h"
#include "state/pins.h"

#include <stdlib.h>

struct pinner {
    struct slot slot;
    struct pin_facts result;
    bool is_wanted;
    uint64_t round;
    char problem[sizeof(((struct state_fact *)NULL)->problem)];
};

void pinner_request(struct daemon *daemon)
{
    daemon->pinner->is_wanted = true;
}

bool pinner_is_ready(const struct daemon *daemon)
{
    const struct pinner *pinner = daemon->pinner;
    bool wants_retry = pinner->problem[0] && pinner->round != daemon->round;
    return (pinner->is_wanted || wants_retry) && !pinner->slot.worker && daemon->snapshot->pins.run.state == RUN_DONE;
}

static void work(const void *change, struct fact_sink *sink)
{
    pins_update(change, sink);
}

static const struct dir_facts *facts_at(const struct snapshot *snapshot, const char *path)
{
    size_t i = 0;
    while (!text_equal(snapshot->node.dirs[i].path, path))
        i++;
    return &snapshot->dirs[i];
}

void pinner_record(struct daemon *daemon, const struct report *report)
{
    struct pinner *pinner = daemon->pinner;
    const struct snapshot *snapshot = daemon->snapshot;
    pinner->is_wanted = false;
    pinner->round = daemon->round;
    if (report->pins.count == 0 || report_effects(report) & OUTCOME_BIT(OUTCOME_UNSAFE) ||
        snapshot->user.viewpoint == VIEW_FOREIGN) {
        pinner->problem[0] = '\0';
        return;
    }

    cleanup(free_pointer) bool *is_unused = xcalloc(report->pins.count, sizeof(*is_unused));
    for (size_t i = 0; i < report->pins.count; i++)
        is_unused[i] = !facts_at(snapshot, report->pins.items[i].path)->lock.held;

    /* A config that lacks a pinned dir may be a slip. Only the gate, which looks at that dir, retires its pin. */
    struct pins_change change = {
        .state_dir = daemon->target.state_dir,
        .owner = &snapshot->user.user,
        .record = report->pins.items,
        .record_count = report->pins.count,
        .is_unused = is_unused,
    };
    pinner->result.state = (struct state_fact){0};
    survey_start_in(&daemon->survey, &pinner->slot,
                    (struct task){work, &change, pin_facts_add, &pinner->result, &pinner->result.run, 0});
}

static void on_end(void *context)
{
    struct daemon *daemon = context;
    struct pinner *pinner = daemon->pinner;
    const struct state_fact *state = &pinner->result.state;
    const char *problem = state->reading.reached ? state->problem : "writing them did not finish";
    if (!text_equal(problem, pinner->problem))
        rounds_take_news(daemon);
    TEXT_COPY(pinner->problem, problem);
}

void pinner_add_findings(const struct daemon *daemon, struct report *report)
{
    if (daemon->pinner->problem[0])
        daemon_note(daemon, report, FINDING_PIN_UNAVAILABLE, daemon->target.state_dir, "The disks were not pinned: %s.",
                    daemon->pinner->problem);
}

void pinner_begin(struct daemon *daemon)
{
    daemon->pinner = xcalloc(1, sizeof(*daemon->pinner));
    daemon->pinner->slot = (struct slot){.on_end = on_end, .context = daemon};
}

void pinner_end(struct daemon *daemon)
{
    pin_facts_done(&daemon->pinner->result);
    free(daemon->pinner);
}
