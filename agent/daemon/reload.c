#include "daemon/reload.h"
#include "daemon/delivery.h"
#include "daemon/inputs.h"
#include "daemon/outlets.h"
#include "daemon/rounds.h"
#include "output/notify.h"

#include <stdlib.h>
#include <syslog.h>

struct reload {
    uv_signal_t signal;
    struct options *accepted; /* NULL until the first reload: the first options belong to the caller. */
    struct options *refused;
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
    if (fresh->arguments.count == 0 && !fresh->settings.properties) {
        settings_add_error(&fresh->settings, "broker.properties", "It is no longer set.");
        return false;
    }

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
    rounds_restart(daemon);
}

static void on_hangup(uv_signal_t *signal, int number)
{
    struct daemon *daemon = signal->data;
    struct options *fresh = xcalloc(1, sizeof(*fresh));
    struct target target;
    (void)number;

    notify("RELOADING=1");
    discard(&daemon->reload->refused);
    options_reread(daemon->options, fresh);
    if (is_usable(daemon, fresh, &target)) {
        adopt(daemon, fresh, &target);
        journal_add(&daemon->journal, LOG_INFO, NULL, NULL, NULL, "reloaded the settings");
    } else {
        daemon->reload->refused = fresh;
        journal_add(&daemon->journal, LOG_ERR, NULL, NULL, NULL, "the old settings stay in force: %s: %s",
                    fresh->settings.errors.items[0].where, fresh->settings.errors.items[0].message);
        rounds_take_news(daemon);
    }
    journal_flush(&daemon->journal);
    notify("READY=1");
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
    struct reload *reload = daemon->reload = xcalloc(1, sizeof(*reload));
    uv_signal_init(daemon_loop(daemon), &reload->signal);
    reload->signal.data = daemon;
    uv_signal_start(&reload->signal, on_hangup, SIGHUP);
}

void reload_end(struct daemon *daemon)
{
    discard(&daemon->reload->accepted);
    discard(&daemon->reload->refused);
    free(daemon->reload);
}
