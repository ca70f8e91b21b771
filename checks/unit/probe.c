#include "unit/command.h"
#include "unit/sandbox.h"

#include <kwarden/probe.h>
#include <kwarden/unit.h>

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <systemd/sd-login.h>

#define LIST_ADD(list, item) text_list_add((list), sizeof(list), (item))

const char *unit_name_parse(struct pool *pool, const char *text)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789:-_.\\@";
    size_t size = strlen(text) - (text_ends_with(text, UNIT_SUFFIX) ? strlen(UNIT_SUFFIX) : 0);
    if (size == 0 || size > UNIT_NAME_SIZE - sizeof("kwarden@" UNIT_SUFFIX) || text[strspn(text, allowed)] ||
        strchr(".@", text[0]) || text[size - 1] == '@')
        return NULL;
    return pool_printf(pool, "%.*s", (int)size, text);
}

static uint64_t get_timeout_ms(struct bus *bus, const char *name)
{
    uint64_t us = bus_get_number(bus, BUS_SERVICE, name);
    return us == UINT64_MAX ? 0 : us / 1000;
}

static const char *home_of(struct pool *pool, const char *user)
{
    const struct passwd *account = getpwnam(user);
    return account && account->pw_dir[0] == '/' ? pool_printf(pool, "%s", account->pw_dir) : NULL;
}

static const char *get_working_dir(struct bus *bus, const char *user)
{
    const char *dir = bus_get_text(bus, BUS_SERVICE, "WorkingDirectory");
    dir += strspn(dir, "!-");
    return text_equal(dir, "~") ? home_of(&bus->pool, user) : *dir ? dir : "/";
}

static void keep_launch(struct launch *launch, struct unit_launch *out)
{
    bool fits = launch->properties && strlen(launch->properties) < sizeof(out->properties);
    for (size_t i = 0; fits && i < launch->overrides.all.count; i++) {
        const char *override = launch->overrides.all.items[i];
        if (!word_is_known(override))
            override =
                pool_printf(&launch->environment.pool, "%.*s=" COMPUTED_VALUE, (int)strcspn(override, "="), override);
        fits = LIST_ADD(out->overrides, override);
    }

    bool knows_all = !launch->environment.is_partial;
    for (size_t i = 0; i < launch->environment.variables.all.count; i++) {
        const char *variable = launch->environment.variables.all.items[i];
        knows_all &= word_is_known(variable) && LIST_ADD(out->environment, variable);
    }
    for (size_t i = 0; i < launch->jvm.all.count; i++)
        knows_all &= word_is_known(launch->jvm.all.items[i]) && LIST_ADD(out->jvm, launch->jvm.all.items[i]);
    if (launch->prepares || !fits || (!launch->script && !out->jvm[0]))
        TEXT_COPY(out->doubt, "its unit starts it through a program of its own");
    else if (!knows_all)
        TEXT_COPY(out->doubt, "kwarden cannot read all the variables that its unit gives it");

    TEXT_COPY(out->properties, fits ? launch->properties : "");
    TEXT_COPY(out->working_dir, launch->working_dir ? launch->working_dir : "/");
    TEXT_COPY(out->libs, launch->libs ? launch->libs : "");
    TEXT_COPY(out->script, launch->script ? launch->script : "");
    TEXT_COPY(out->output, launch->output ? launch->output : "");
    out->formats = launch->formats;
    out->prepares = launch->prepares;
    out->switches_user = launch->user != NULL;
    if (launch->user)
        TEXT_COPY(out->user, launch->user);
}

static void read_identity(struct bus *bus, struct unit_launch *out)
{
    cleanup(words_done) struct words groups = {0};
    const char *user = bus_get_text(bus, BUS_SERVICE, "User");
    TEXT_COPY(out->user, *user ? user : "root");
    TEXT_COPY(out->group, bus_get_text(bus, BUS_SERVICE, "Group"));
    bus_get_list(bus, BUS_SERVICE, "SupplementaryGroups", &groups);
    for (size_t i = 0; i < groups.all.count; i++)
        LIST_ADD(out->groups, groups.all.items[i]);
}

/* With the prefix + or !, ExecStart= runs as root whatever User= says. systemd tells that from release 243. */
static bool keeps_root(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_SERVICE, "ExecStartEx", "a(sasasttttuii)");
    cleanup(words_done) struct words flags = {0};
    if (reply && sd_bus_message_enter_container(reply, 'a', "(sasasttttuii)") > 0 &&
        sd_bus_message_enter_container(reply, 'r', "sasasttttuii") > 0 && sd_bus_message_skip(reply, "sas") >= 0)
        bus_read_list(bus, reply, &flags);
    return words_contain(&flags, "privileged") || words_contain(&flags, "no-setuid");
}

static void read_launch(struct bus *bus, struct unit *unit)
{
    cleanup(launch_done) struct launch launch = {.home_of = home_of};
    cleanup(words_done) struct words files = {0};
    read_identity(bus, &unit->launch);
    launch.working_dir = get_working_dir(bus, unit->launch.user);
    unit_read_environment(bus, unit->is_own, &launch.environment, &files);
    unit_follow_commands(bus, "ExecStart", &launch);
    if (!launch.starts) {
        launch.formats |= unit_script_mentions(bus, "ExecStart", "kafka-storage");
        launch.prepares |= !unit_script_only_starts(bus);
    }
    if (!launch.user && keeps_root(bus))
        launch.user = "root";
    keep_launch(&launch, &unit->launch);

    uint64_t open_files = bus_get_number(bus, BUS_SERVICE, "LimitNOFILE");
    bool may_raise = launch.sets_limits || text_equal(unit->launch.user, "root");
    unit->launch.open_files = may_raise || open_files == UINT64_MAX ? 0 : open_files;
    for (size_t i = 0; i < files.all.count; i++)
        LIST_ADD(unit->environment_files, files.all.items[i]);
}

enum killer killer_of_result(const char *result)
{
    if (text_equal(result, "timeout"))
        return KILLER_TIMEOUT;
    return text_equal(result, "oom-kill") ? KILLER_MEMORY : KILLER_NONE;
}

static void read_stop(struct bus *bus, struct stop_fact *out)
{
    TEXT_COPY(out->unit, bus_get_text(bus, BUS_UNIT, "Id"));
    out->timeout_ms = bus_get_switch(bus, BUS_SERVICE, "SendSIGKILL") ? get_timeout_ms(bus, "TimeoutStopUSec") : 0;
    out->killer = killer_of_result(bus_get_text(bus, BUS_SERVICE, "Result"));
}

/* The unit's time-out may have changed since setup wrote this from it. */
static uint64_t read_gate_kill_ms(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, "ExecStartPre");
    cleanup(words_done) struct words words = {0};
    uint64_t ms = 0;
    while (bus_read_command(bus, commands, &words)) {
        const char *script = words.all.count > 2 ? words.all.items[2] : "";
        if (text_starts_with(script, GATE_KILLER) && strstr(script, " gate --unit "))
            ms = (uint64_t)(strtod(script + strlen(GATE_KILLER), NULL) * 1000);
    }
    return ms;
}

static void read_retry(struct bus *bus, struct unit_retry *out)
{
    const char *restart = bus_get_text(bus, BUS_SERVICE, "Restart");
    out->interval_ms = bus_get_number(bus, BUS_UNIT, "StartLimitIntervalUSec") / 1000;
    if (out->interval_ms == 0 || !(text_equal(restart, "on-failure") || text_equal(restart, "always")))
        return;

    out->burst = bus_get_count(bus, BUS_UNIT, "StartLimitBurst");
    out->delay_ms = bus_get_number(bus, BUS_SERVICE, "RestartUSec") / 1000;
    out->is_retry = bus_get_count(bus, BUS_SERVICE, "NRestarts") > 0;
    out->began_ms = bus_get_number(bus, BUS_UNIT, "StateChangeTimestampMonotonic") / 1000;
    out->gate_kill_ms = read_gate_kill_ms(bus);
}

static bool is_own_unit(const char *id)
{
    cleanup(free_pointer) char *own = NULL;
    return sd_pid_get_unit(0, &own) >= 0 && text_equal(own, id);
}

static const char *read_unit(struct bus *bus, const char *wanted, struct unit *out)
{
    bus_select_unit(bus, pool_printf(&bus->pool, "%s" UNIT_SUFFIX, wanted));
    const char *state = bus_get_text(bus, BUS_UNIT, "LoadState"), *id = bus_get_text(bus, BUS_UNIT, "Id");
    const char *name = unit_name_parse(&bus->pool, id);
    if (bus->problem)
        return bus->problem;
    if (text_equal(state, "not-found") || !name)
        return "there is no such unit";
    if (!text_equal(state, "loaded"))
        return pool_printf(&bus->pool, "systemd has not loaded it: its state is \"%s\"", state);

    TEXT_COPY(out->name, name);
    out->is_own = is_own_unit(id);
    out->start_timeout_ms = get_timeout_ms(bus, "TimeoutStartUSec");
    read_launch(bus, out);
    if (!out->is_own)
        unit_read_sandbox(bus, out);
    if (!out->launch.doubt[0])
        TEXT_COPY(out->launch.doubt, unit_doubt_files(bus, out->is_own));
    read_retry(bus, &out->retry);
    read_stop(bus, &out->stop);
    return bus->problem;
}

enum { FACT_UNIT = FIRST_OWN_FACT };

void unit_probe(const char *name, struct fact_sink *sink)
{
    cleanup(bus_close) struct bus bus;
    cleanup(free_pointer) struct unit *unit = xcalloc(1, sizeof(*unit));
    probe_step(sink, "asking systemd");
    const char *problem = bus_open(&bus) ? read_unit(&bus, name, unit) : bus.problem;
    if (!problem)
        FACT_SEND(sink, FACT_UNIT, unit);
    job_send_result(sink, problem ? -EIO : 0, problem);
}

#define END_LIST(array) ((array)[sizeof(array) - 2] = TEXT_END(array))

static bool check_unit(const void *section, void *fact)
{
    struct unit *unit = fact;
    (void)section;
    TEXT_END(unit->name);
    TEXT_END(unit->stop.unit);
    TEXT_END(unit->launch.properties);
    TEXT_END(unit->launch.working_dir);
    TEXT_END(unit->launch.libs);
    TEXT_END(unit->launch.script);
    TEXT_END(unit->launch.output);
    END_LIST(unit->launch.jvm);
    TEXT_END(unit->launch.doubt);
    TEXT_END(unit->launch.user);
    TEXT_END(unit->launch.group);
    END_LIST(unit->launch.groups);
    END_LIST(unit->launch.overrides);
    END_LIST(unit->launch.environment);
    END_LIST(unit->environment_files);
    TEXT_END(unit->live_options);
    return true;
}

static const struct fact_row rows[] = {{FACT_ONE(FACT_UNIT, unit_facts, unit), .check = check_unit}};
const struct fact_table unit_table = {FACT_TABLE(unit_facts, rows)};
