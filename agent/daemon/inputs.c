#include "daemon/inputs.h"
#include "daemon/pinner.h"
#include "daemon/reload.h"
#include "daemon/rounds.h"
#include "daemon/stamps.h"
#include "daemon/watches.h"
#include "host/user.h"
#include "state/mutes.h"
#include "survey/tasks.h"

#include <stdlib.h>

/* An editor may be in the middle of writing it, so a changed config counts once it reads the same twice. */
#define CONFIG_SETTLE_MS 300

/* A starting node listens before it locks its dirs, and a stopping one after it has let them go. */
#define PORT_SETTLE_MS 30000

/* systemd knows how a stop went only some time after the broker has let go of its locks. */
#define UNIT_SETTLE_MS 60000

struct input {
    struct daemon *daemon;
    enum input_kind kind;
    struct slot slot;
    uint64_t round;
    bool is_due, was_read;
};

struct inputs {
    struct input all[INPUT_COUNT];
    uint64_t all_read_ms, ports_taken_ms;
    bool target_is_new, config_is_unsettled;
    struct stamps stamps;
    struct mute_facts mutes;
    struct config_facts changed_config;
    struct config_argument config_argument;
    struct history_argument history_argument;
    struct unit_job unit_job;
    bool broker_was_running;
    uint64_t unit_is_watched_until_ms;

    /* What the workers are filling. */
    struct {
        struct user_facts user;
        struct stamp_facts stamps;
        struct config_facts config;
        struct pin_facts pins;
        struct mute_facts mutes;
        struct host_facts host;
        struct kernel_facts kernel;
        struct history_facts history;
        struct unit_facts *unit; /* Large, and seldom needed. */
    } fresh;
};

#define SWAP(a, b)                                                                                                     \
    do {                                                                                                               \
        __typeof__(a) kept = (a);                                                                                      \
        (a) = (b);                                                                                                     \
        (b) = kept;                                                                                                    \
    } while (0)

static void make_due(struct daemon *daemon, enum input_kind kind, bool is_due)
{
    daemon->inputs->all[kind].is_due |= is_due;
}

static struct task ask_user(struct daemon *daemon)
{
    daemon->inputs->fresh.user = (struct user_facts){0};
    return task_for_user(&daemon->target, &daemon->inputs->fresh.user);
}

static void adopt_user(struct daemon *daemon, struct user_facts *fresh)
{
    struct user_facts *user = &daemon->snapshot->user;
    user_settle(&daemon->target, fresh);
    if (fresh->user.uid != user->user.uid || fresh->user.group_count != user->user.group_count) {
        make_due(daemon, INPUT_CONFIG, true);
        watches_ask_for_scans(daemon);
    }
    *user = *fresh;
}

/* The name service may be down, or the dirs unmounted, and the user is still the same. */
static void take_user(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    if (reading_is_known(inputs->fresh.user.user.reading) || inputs->target_is_new)
        adopt_user(daemon, &inputs->fresh.user);
}

static struct task ask_stamps(struct daemon *daemon)
{
    return task_for_stamps(&daemon->target, &daemon->inputs->fresh.stamps);
}

static void take_stamps(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    const struct stamps *now = &inputs->fresh.stamps.stamps;
    bool failed = inputs->fresh.stamps.run.state != RUN_DONE;
    make_due(daemon, INPUT_CONFIG, failed || now->config != inputs->stamps.config);
    make_due(daemon, INPUT_PINS, failed || now->pins != inputs->stamps.pins);
    make_due(daemon, INPUT_MUTES, failed || now->mutes != inputs->stamps.mutes);
    inputs->stamps = *now;
    if (!failed && now->state_dir_is_unclaimed)
        daemon_renew_claim(daemon, CLAIM_STATE_DIR);
}

static struct task ask_config(struct daemon *daemon)
{
    struct config_facts *fresh = &daemon->inputs->fresh.config;
    daemon->inputs->config_argument = (struct config_argument){&daemon->target, &daemon->snapshot->user.user};
    config_facts_done(fresh);
    *fresh = (struct config_facts){0};
    return task_for_config(&daemon->inputs->config_argument, fresh);
}

static void take_config(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    struct config_facts *fresh = &inputs->fresh.config, *config = &daemon->snapshot->config;
    inputs->config_is_unsettled = false;
    config->run = fresh->run;
    if (!fresh->file.reading.reached || (!inputs->target_is_new && config_facts_equal(fresh, config)))
        return;

    if (!inputs->target_is_new && !config_facts_equal(fresh, &inputs->changed_config)) {
        SWAP(inputs->changed_config, *fresh);
        inputs->config_is_unsettled = true;
        rounds_hasten(daemon, CONFIG_SETTLE_MS);
        return;
    }
    inputs->target_is_new = false;
    inputs->changed_config.file.reading.reached = false;
    SWAP(*config, *fresh);
    watches_follow_config(daemon);

    /* The ports that are taken are known by their place among the listeners. */
    slot_cancel(&inputs->all[INPUT_HOST].slot);
    daemon->snapshot->host.taken_ports.count = 0;
    make_due(daemon, INPUT_HOST, true);
}

static struct task ask_pins(struct daemon *daemon)
{
    struct pin_facts *fresh = &daemon->inputs->fresh.pins;
    pin_facts_done(fresh);
    *fresh = (struct pin_facts){0};
    return task_for_pins(&daemon->target, fresh);
}

static void take_pins(struct daemon *daemon)
{
    struct pin_facts *fresh = &daemon->inputs->fresh.pins, *pins = &daemon->snapshot->pins;
    if (pin_facts_problem(fresh)) {
        pins->run = fresh->run;
        pins->state = fresh->state;
    } else {
        SWAP(*pins, *fresh);
    }
    pinner_request(daemon);
}

static struct task ask_mutes(struct daemon *daemon)
{
    mute_facts_done(&daemon->inputs->fresh.mutes);
    return task_for_mutes(daemon->target.state_dir, &daemon->inputs->fresh.mutes);
}

static void take_mutes(struct daemon *daemon)
{
    SWAP(daemon->inputs->mutes, daemon->inputs->fresh.mutes);
    watches_start_due(daemon);
}

static struct task ask_host(struct daemon *daemon)
{
    daemon->inputs->fresh.host.taken_ports.count = 0;
    return task_for_host(daemon->snapshot, &daemon->inputs->fresh.host);
}

static void take_host(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    struct host_facts *host = &daemon->snapshot->host;
    SWAP(*host, inputs->fresh.host);
    if (host->taken_ports.count == 0 || !watches_show_no_broker(daemon))
        inputs->ports_taken_ms = 0;
    else if (!inputs->ports_taken_ms)
        inputs->ports_taken_ms = daemon_now_ms(daemon);
    if (!inputs->ports_taken_ms || daemon_now_ms(daemon) - inputs->ports_taken_ms < PORT_SETTLE_MS)
        host->taken_ports.count = 0;
}

static struct task ask_kernel(struct daemon *daemon)
{
    daemon->inputs->fresh.kernel.devices.count = 0;
    return task_for_kernel(&daemon->inputs->fresh.kernel);
}

static void take_kernel(struct daemon *daemon)
{
    if (daemon->inputs->fresh.kernel.run.state != RUN_HUNG)
        SWAP(daemon->snapshot->kernel, daemon->inputs->fresh.kernel);
}

static struct task ask_history(struct daemon *daemon)
{
    const struct snapshot *snapshot = daemon->snapshot;
    daemon->inputs->history_argument = (struct history_argument){snapshot, snapshot->node.node_id};
    daemon->inputs->fresh.history = (struct history_facts){0};
    return task_for_history(&daemon->inputs->history_argument, &daemon->inputs->fresh.history);
}

static void take_history(struct daemon *daemon)
{
    daemon->snapshot->history = daemon->inputs->fresh.history;
}

static struct task ask_unit(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    inputs->unit_job = (struct unit_job){daemon->options->unit_name, daemon->target.state_dir};
    if (!inputs->fresh.unit)
        inputs->fresh.unit = xcalloc(1, sizeof(*inputs->fresh.unit));
    return task_for_unit(&inputs->unit_job, inputs->fresh.unit);
}

/* While systemd cannot be asked, the unit is taken to be as it was. */
static void take_unit(struct daemon *daemon)
{
    const struct unit_facts *fresh = daemon->inputs->fresh.unit;
    if (!errand_problem(&fresh->errand))
        reload_follow_unit(daemon, &fresh->unit);
}

static const struct {
    struct task (*ask)(struct daemon *daemon);
    void (*take)(struct daemon *daemon);
} kinds[INPUT_COUNT] = {
    [INPUT_USER] = {ask_user, take_user},       [INPUT_STAMPS] = {ask_stamps, take_stamps},
    [INPUT_CONFIG] = {ask_config, take_config}, [INPUT_PINS] = {ask_pins, take_pins},
    [INPUT_MUTES] = {ask_mutes, take_mutes},    [INPUT_HOST] = {ask_host, take_host},
    [INPUT_KERNEL] = {ask_kernel, take_kernel}, [INPUT_HISTORY] = {ask_history, take_history},
    [INPUT_UNIT] = {ask_unit, take_unit},
};

static void start_due(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    inputs->all[INPUT_USER].is_due &= user_needs_probe(&daemon->target);
    inputs->all[INPUT_UNIT].is_due &= daemon->target.has_unit;
    for (struct input *input = inputs->all; input < inputs->all + INPUT_COUNT; input++) {
        bool awaits_user =
            input->kind == INPUT_CONFIG && inputs->target_is_new && slot_is_working(&inputs->all[INPUT_USER].slot);
        if (!input->is_due || input->slot.worker || awaits_user || !daemon_has_node(daemon))
            continue;

        input->is_due = false;
        input->round = daemon->round;
        if (input->kind == INPUT_STAMPS && daemon->gathers_patrol)
            survey_join_patrol(&daemon->survey, &input->slot, ask_stamps(daemon));
        else
            survey_start_in(&daemon->survey, &input->slot, kinds[input->kind].ask(daemon));
    }
}

static void on_end(void *context)
{
    struct input *input = context;
    input->was_read = true;
    kinds[input->kind].take(input->daemon);
    start_due(input->daemon);
    rounds_take_news(input->daemon);
}

static void on_vacant(void *context)
{
    start_due(((struct input *)context)->daemon);
}

void inputs_refresh(struct daemon *daemon, enum input_kind kind)
{
    make_due(daemon, kind, true);
    start_due(daemon);
}

void inputs_begin_round(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    const struct snapshot *snapshot = daemon->snapshot;
    uint64_t now_ms = daemon_now_ms(daemon);

    /* Providers' files, the jar and the user's groups have no stamp. */
    bool all = !inputs->all_read_ms || now_ms - inputs->all_read_ms >= daemon_settings(daemon)->scan_interval_ms;
    bool unstamped = all || inputs->all[INPUT_STAMPS].slot.worker;
    if (all)
        inputs->all_read_ms = now_ms;

    bool config_failed = snapshot->config.run.state != RUN_DONE || snapshot->config.file.reading.error;
    make_due(daemon, INPUT_USER, all || snapshot->user.viewpoint == VIEW_FOREIGN);
    make_due(daemon, INPUT_STAMPS, true);
    make_due(daemon, INPUT_CONFIG, unstamped || config_failed || inputs->config_is_unsettled);
    make_due(daemon, INPUT_PINS, unstamped || pin_facts_problem(&snapshot->pins));
    make_due(daemon, INPUT_MUTES, unstamped || errand_problem(&inputs->mutes.errand));
    make_due(daemon, INPUT_HOST, all || inputs->ports_taken_ms || snapshot->host.run.state != RUN_DONE);
    make_due(daemon, INPUT_KERNEL, all);

    if (inputs->broker_was_running != daemon->report.broker_running)
        inputs->unit_is_watched_until_ms = now_ms + UNIT_SETTLE_MS;
    inputs->broker_was_running = daemon->report.broker_running;
    make_due(daemon, INPUT_UNIT, all || now_ms < inputs->unit_is_watched_until_ms);
    start_due(daemon);
}

void inputs_restart(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    slot_cancel(&inputs->all[INPUT_USER].slot);
    slot_cancel(&inputs->all[INPUT_CONFIG].slot);
    inputs->all_read_ms = 0;
    inputs->target_is_new = true;
    if (!user_needs_probe(&daemon->target))
        adopt_user(daemon, &(struct user_facts){0});
}

bool inputs_are_awaited(const struct daemon *daemon)
{
    for (const struct input *input = daemon->inputs->all; input < daemon->inputs->all + INPUT_COUNT; input++)
        if (input->round == daemon->round && slot_is_working(&input->slot))
            return true;
    return false;
}

bool inputs_have(const struct daemon *daemon, enum input_kind kind)
{
    return daemon->inputs->all[kind].was_read;
}

int64_t inputs_muted_until(const struct daemon *daemon, const char *path)
{
    return mute_facts_until(&daemon->inputs->mutes, path, time(NULL));
}

void inputs_add_findings(const struct daemon *daemon, struct report *report)
{
    /* Trouble with the state dir as a whole is one cause. */
    const char *problem = errand_problem(&daemon->inputs->mutes.errand);
    if (problem && inputs_have(daemon, INPUT_MUTES) && !pin_facts_problem(&daemon->snapshot->pins))
        daemon_note(daemon, report, FINDING_MUTE_UNAVAILABLE, daemon->target.state_dir, "No dir is muted: %s.",
                    problem);
}

void inputs_begin(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs = xcalloc(1, sizeof(*inputs));
    inputs->target_is_new = true;
    for (enum input_kind kind = 0; kind < INPUT_COUNT; kind++)
        inputs->all[kind] = (struct input){daemon, kind, .slot = {NULL, on_end, on_vacant, &inputs->all[kind]}};
}

void inputs_end(struct daemon *daemon)
{
    struct inputs *inputs = daemon->inputs;
    mute_facts_done(&inputs->mutes);
    mute_facts_done(&inputs->fresh.mutes);
    config_facts_done(&inputs->changed_config);
    config_facts_done(&inputs->fresh.config);
    pin_facts_done(&inputs->fresh.pins);
    free(inputs->fresh.host.taken_ports.items);
    free(inputs->fresh.kernel.devices.items);
    free(inputs->fresh.unit);
    free(inputs);
}
