#include "daemon/reload.h"
#include "daemon/connectors.h"
#include "daemon/delivery.h"
#include "daemon/inputs.h"
#include "daemon/lookout.h"
#include "daemon/outlets.h"
#include "daemon/publisher.h"
#include "daemon/rounds.h"
#include "output/notify.h"

#include <stdlib.h>
#include <syslog.h>

struct reload {
    uv_signal_t signal;
    struct options *accepted; /* NULL until the first reload: the first options belong to the caller. */
    struct options *refused;
    struct unit *unit; /* As it was last read, or NULL. */
};

static void discard(struct options **options)
{
    if (*options)
        options_done(*options);
    free(*options);
    *options = NULL;
}

static void require_same(struct options *fresh, const char *key, const char *before, const char *now)
{
    if (!text_equal(before, now))
        settings_add_error(&fresh->settings, key, "It cannot change to %s while the daemon runs. Restart it.", now);
}

static bool is_usable(const struct daemon *daemon, struct options *fresh, struct target *target)
{
    if (fresh->settings.errors.count > 0)
        return false;
    if (!daemon_has_node(daemon) && options_need_node(fresh)) {
        settings_add_error(&fresh->settings, "connect.url",
                           "A daemon that began without a node needs it, and cannot take one on. Restart it.");
        return false;
    }
    if (daemon_has_node(daemon) && fresh->arguments.count == 0 && !options_properties(fresh)) {
        settings_add_error(&fresh->settings, "broker.properties",
                           fresh->unit ? "It is not set, and the unit's command no longer tells it."
                                       : "It is no longer set.");
        return false;
    }

    *target = options_bare_target(fresh);
    if (daemon_has_node(daemon))
        options_target(fresh, target);
    require_same(fresh, "agent.state_dir", daemon->target.state_dir, target->state_dir);
    require_same(fresh, "agent.run_dir", daemon->run_dir, options_run_dir(fresh));
    return fresh->settings.errors.count == 0;
}

static void adopt(struct daemon *daemon, struct options *fresh, const struct target *target)
{
    daemon->options = fresh;
    daemon->target = *target;
    daemon->rules = options_for_rules(fresh, target);
    daemon->run_dir = options_run_dir(fresh);
    daemon->survey.stall_ms = fresh->settings.io_timeout_ms;
    discard(&daemon->reload->accepted);
    daemon->reload->accepted = fresh;

    inputs_restart(daemon);
    outlets_restart(daemon);
    delivery_restart(daemon);
    lookout_restart(daemon);
    publisher_restart(daemon);
    connectors_restart(daemon);
    rounds_restart(daemon);
}

static void reload(struct daemon *daemon, const char *what)
{
    struct options *fresh = xcalloc(1, sizeof(*fresh));
    struct target target;

    notify("RELOADING=1");
    discard(&daemon->reload->refused);
    options_reread(daemon->options, daemon->options->unit_name, daemon->reload->unit, fresh);
    if (is_usable(daemon, fresh, &target)) {
        adopt(daemon, fresh, &target);
        journal_add(&daemon->journal, LOG_INFO, NULL, NULL, NULL, "reloaded the %s", what);
    } else {
        daemon->reload->refused = fresh;
        journal_add(&daemon->journal, LOG_ERR, NULL, NULL, NULL, "the old settings stay in force: %s: %s",
                    fresh->settings.errors.items[0].where, fresh->settings.errors.items[0].message);
        rounds_take_news(daemon);
    }
    journal_flush(&daemon->journal);
    notify("READY=1");
}

static void on_hangup(uv_signal_t *signal, int number)
{
    (void)number;
    reload(signal->data, "settings");
}

void reload_follow_unit(struct daemon *daemon, const struct unit *unit)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): both were zeroed whole, and copied as bytes. */
    bool has_changed = memcmp(&daemon->reload->unit->launch, &unit->launch, sizeof(unit->launch)) != 0;
    memcpy(daemon->reload->unit, unit, sizeof(*unit));
    daemon->rules.stop = unit->stop;
    if (has_changed)
        reload(daemon, "broker's unit, which has changed");
}

void reload_add_findings(const struct daemon *daemon, struct report *report)
{
    const struct options *refused = daemon->reload->refused;
    for (size_t i = 0; refused && i < refused->settings.errors.count; i++)
        daemon_note(daemon, report, FINDING_SETTINGS_INVALID, refused->settings.errors.items[i].where,
                    "%s The old settings stay in force.", refused->settings.errors.items[i].message);
}

void reload_begin(struct daemon *daemon)
{
    struct reload *state = daemon->reload = xcalloc(1, sizeof(*state));
    if (daemon->options->unit)
        state->unit = memcpy(xcalloc(1, sizeof(*state->unit)), daemon->options->unit, sizeof(*state->unit));
    uv_signal_init(daemon_loop(daemon), &state->signal);
    state->signal.data = daemon;
    uv_signal_start(&state->signal, on_hangup, SIGHUP);
}

void reload_end(struct daemon *daemon)
{
    discard(&daemon->reload->accepted);
    discard(&daemon->reload->refused);
    free(daemon->reload->unit);
    free(daemon->reload);
}
