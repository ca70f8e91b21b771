#include "daemon/reload.h"
#include "collect/unit.h"
#include "output/journal.h"

#include <stdlib.h>
#include <syslog.h>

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
static size_t find_new_error(const struct collection *collection, const struct settings *fresh)
{
    const struct settings *old = &collection->options->settings;
    for (size_t i = 0; i < fresh->errors.count; i++) {
        bool is_known = false;
        for (size_t j = 0; j < old->errors.count; j++)
            is_known |= text_equal(fresh->errors.items[i].message, old->errors.items[j].message);
        if (!is_known)
            return i;
    }
    return fresh->errors.count;
}

static bool is_usable(const struct collection *collection, struct options *fresh, struct target *target)
{
    if (!options_suffice(fresh) || find_new_error(collection, &fresh->settings) < fresh->settings.errors.count)
        return false;
    if (!collection_has_node(collection) && options_need_node(fresh)) {
        settings_add_error(&fresh->settings, "connect.url",
                           "A daemon that began without a node needs it, and cannot take one on. Restart it.");
        return false;
    }
    if (collection_has_node(collection) && fresh->arguments.count == 0 && !options_properties(fresh)) {
        settings_add_error(&fresh->settings, "broker.properties",
                           fresh->unit ? "It is not set, and the unit's command no longer tells it."
                                       : "It is no longer set.");
        return false;
    }

    *target = options_bare_target(fresh);
    if (collection_has_node(collection))
        options_target(fresh, target);
    bool keeps_state_dir = require_same(fresh, "agent.state_dir", collection->target.state_dir, target->state_dir);
    return require_same(fresh, "agent.run_dir", options_run_dir(collection->options), options_run_dir(fresh)) &&
           keeps_state_dir;
}

bool reload_settings(struct reload *reload, struct collection *collection, const char *what)
{
    struct options *fresh = xcalloc(1, sizeof(*fresh));
    struct target target;
    discard(&reload->refused);
    options_reread(collection->options, collection->options->unit_name, collected_unit(collection), fresh);
    if (!is_usable(collection, fresh, &target)) {
        size_t i = find_new_error(collection, &fresh->settings);
        const struct settings_error *error = &fresh->settings.errors.items[i < fresh->settings.errors.count ? i : 0];
        journal_add(LOG_ERR, NULL, NULL, NULL, "the old settings stay in force: %s: %s", error->where, error->message);
        reload->refused = fresh;
        return false;
    }

    discard(&reload->accepted);
    reload->accepted = collection->options = fresh;
    collection->target = target;
    journal_add(LOG_INFO, NULL, NULL, NULL, "reloaded the %s", what);
    return true;
}

void reload_judge(const struct reload *reload, const struct options *options, struct report *report)
{
    const struct settings *settings = reload->refused ? &reload->refused->settings : &options->settings;
    for (size_t i = 0; i < settings->errors.count; i++) {
        const struct settings_error *error = &settings->errors.items[i];
        report_add(report, FINDING_SETTINGS_INVALID, OUTCOME_NONE, error->where, "%s%s", error->message,
                   reload->refused ? " The old settings stay in force." : error->loss);
    }
}

void reload_done(struct reload *reload)
{
    discard(&reload->accepted);
    discard(&reload->refused);
}
