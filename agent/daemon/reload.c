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

static bool require_same(struct options *fresh, const char *key, const char *before, const char *now)
{
    if (!text_equal(before, now))
        settings_add_error(&fresh->settings, key, "It cannot change to %s while the daemon runs. Restart it.", now);
    return text_equal(before, now);
}

/*
 * Returns its index, or the count of errors if none is new. One that the daemon already runs with is no reason to
 * refuse other changes.
 */
static size_t find_new_error(const struct daemon *daemon, const struct settings *fresh)
{
    const struct settings *old = daemon_settings(daemon);
    for (size_t i = 0; i < fresh->errors.count; i++) {
        bool is_known = false;
        for (size_t j = 0; j < old->errors.count; j++)
            is_known |= text_equal(fresh->errors.items[i].message, old->errors.items[j].message);
        if (!is_known)
            return i;
    }
    return fresh->errors.count;
}

static bool is_usable(const struct daemon *daemon, struct options *fresh, struct target *target)
{
    if (!options_suffice(fresh) || find_new_error(daemon, &fresh->settings) < fresh->settings.errors.count)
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
    bool keeps_state_dir = require_same(fresh, "agent.state_dir", daemon->target.state_dir, target->state_dir);
    return require_same(fresh, "agent.run_dir", daemon->run_dir, options_run_dir(fresh)) && keeps_state_dir;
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
        size_t i = find_new_error(daemon, &fresh->settings);
        const struct settings_error *error = &fresh->settings.errors.items[i < fresh->settings.errors.count ? i : 0];
        daemon->reload->refused = fresh;
        journal_add(&daemon->journal, LOG_ERR, NULL, NULL, NULL, "the old settings stay in force: %s: %s", error->where,
                    error->message);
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
    const struct settings *settings = refused ? &refused->settings : daemon_settings(daemon);
    for (size_t i = 0; i < settings->errors.count; i++)
        daemon_note(daemon, report, FINDING_SETTINGS_INVALID, settings->errors.items[i].where, "%s%s",
                    settings->errors.items[i].message,
                    refused ? " The old settings stay in force." : settings->errors.items[i].loss);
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
