#include "host/unit.h"
#include "host/unit_command.h"
#include "state/last_stop.h"

#include <kwarden/io.h>
#include <kwarden/path.h>
#include <kwarden/probe.h>

#include <systemd/sd-login.h>

#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/param.h>

#define COMMAND_LINE_MAX_BYTES ((size_t)4 << 20)

const char *unit_name_parse(struct pool *pool, const char *text)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789:-_.\\@";
    size_t size = strlen(text) - (text_ends_with(text, UNIT_SUFFIX) ? strlen(UNIT_SUFFIX) : 0);
    if (size == 0 || size > UNIT_NAME_SIZE - sizeof("kwarden@" UNIT_SUFFIX) || text[strspn(text, allowed)] ||
        strchr(".@", text[0]) || text[size - 1] == '@')
        return NULL;
    return pool_printf(pool, "%.*s", (int)size, text);
}

/* Returns false if it does not fit. */
static bool list_add(char *list, size_t size, const char *item)
{
    char *end = list;
    while (*end)
        end += strlen(end) + 1;
    if ((size_t)(end - list) + strlen(item) + 2 > size)
        return false;

    memcpy(end, item, strlen(item) + 1);
    return true;
}

#define LIST_ADD(list, item) list_add((list), sizeof(list), (item))

static uint64_t get_timeout_ms(struct bus *bus, const char *name)
{
    uint64_t us = bus_get_number(bus, BUS_SERVICE, name);
    return us == UINT64_MAX ? 0 : us / 1000;
}

static const char *get_working_dir(struct bus *bus, const char *user)
{
    const char *dir = bus_get_text(bus, BUS_SERVICE, "WorkingDirectory");
    dir += strspn(dir, "!-");
    if (!text_equal(dir, "~"))
        return *dir ? dir : "/";

    const struct passwd *account = getpwnam(user);
    return account ? pool_printf(&bus->pool, "%s", account->pw_dir) : NULL;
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
    for (size_t i = 0; i < launch->environment.variables.all.count; i++)
        if (word_is_known(launch->environment.variables.all.items[i]))
            LIST_ADD(out->environment, launch->environment.variables.all.items[i]);

    TEXT_COPY(out->properties, fits ? launch->properties : "");
    TEXT_COPY(out->working_dir, launch->working_dir ? launch->working_dir : "/");
    TEXT_COPY(out->libs, launch->libs ? launch->libs : "");
    out->formats = launch->formats;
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

static bool formats_before(struct bus *bus)
{
    cleanup(launch_done) struct launch launch = {.environment.is_partial = true};
    unit_follow_commands(bus, "ExecStartPre", &launch);
    return launch.formats || unit_script_mentions(bus, "ExecStartPre", "kafka-storage");
}

/* With the prefix + or !, ExecStart= runs as root whatever User= says. systemd tells that from release 243. */
static bool keeps_root(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_SERVICE, "ExecStartEx", "a(sasasttttuii)");
    cleanup(words_done) struct words flags = {0};
    if (reply && sd_bus_message_enter_container(reply, 'a', "(sasasttttuii)") > 0 &&
        sd_bus_message_enter_container(reply, 'r', "sasasttttuii") > 0 && sd_bus_message_skip(reply, "sas") >= 0)
        bus_read_list(bus, reply, &flags);
    for (size_t i = 0; i < flags.all.count; i++)
        if (text_equal(flags.all.items[i], "privileged") || text_equal(flags.all.items[i], "no-setuid"))
            return true;
    return false;
}

static void read_launch(struct bus *bus, struct unit *unit)
{
    cleanup(launch_done) struct launch launch = {0};
    cleanup(words_done) struct words files = {0};
    read_identity(bus, &unit->launch);
    launch.working_dir = get_working_dir(bus, unit->launch.user);
    unit_read_environment(bus, unit->is_own, &launch.environment, &files);
    unit_follow_commands(bus, "ExecStart", &launch);
    if (!launch.starts)
        launch.formats |= unit_script_mentions(bus, "ExecStart", "kafka-storage");
    if (!launch.user && keeps_root(bus))
        launch.user = "root";
    keep_launch(&launch, &unit->launch);

    uint64_t open_files = bus_get_number(bus, BUS_SERVICE, "LimitNOFILE");
    bool may_raise = launch.sets_limits || text_equal(unit->launch.user, "root");
    unit->launch.open_files = may_raise || open_files == UINT64_MAX ? 0 : open_files;
    unit->fittings.prepares = launch.prepares;
    for (size_t i = 0; i < files.all.count; i++)
        LIST_ADD(unit->fittings.environment_files, files.all.items[i]);
}

static void describe_process(uint32_t pid, struct unit_fittings *out)
{
    cleanup(launch_done) struct launch launch = {0};
    cleanup(buffer_done) struct buffer text = {0}, options = {0};
    cleanup(words_done) struct words words = {0};
    struct pool *pool = &launch.environment.pool;
    char *working_dir = realpath(pool_printf(pool, "/proc/%u/cwd", pid), NULL);
    launch.working_dir = working_dir ? pool_adopt(pool, working_dir) : "/";
    if (read_bounded(AT_FDCWD, pool_printf(pool, "/proc/%u/cmdline", pid), COMMAND_LINE_MAX_BYTES, &text) < 0)
        return;

    for (const char *word = text.data; word < text.data + text.size; word += strlen(word) + 1)
        ARRAY_PUSH(words.all, word);
    launch_follow(&launch, &words);
    if (!launch.properties)
        return;

    buffer_printf(&options, "--set broker.properties=%s", text_shell_word(pool, launch.properties));
    for (size_t i = 0; i < launch.overrides.all.count; i++)
        if (override_bears_on_start(launch.overrides.all.items[i]))
            buffer_printf(&options, " --override %s", override_shell_word(pool, launch.overrides.all.items[i]));
    TEXT_COPY(out->live_options, options.data);
}

static void describe_live_broker(struct bus *bus, struct unit_fittings *out)
{
    const char *problem = bus->problem, *group, *command;
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_call(bus, BUS_SERVICE, "GetProcesses", "");
    uint32_t pid;
    bus->problem = problem;
    if (reply && sd_bus_message_enter_container(reply, 'a', "(sus)") > 0)
        while (sd_bus_message_read(reply, "(sus)", &group, &pid, &command) > 0)
            describe_process(pid, out);
}

static bool has_entries(struct bus *bus, const char *name, const char *type)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_SERVICE, name, type);
    return reply && sd_bus_message_enter_container(reply, 'a', type + 1) > 0 && !sd_bus_message_at_end(reply, false);
}

static bool bars_unix_sockets(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply =
        bus_get(bus, BUS_SERVICE, "RestrictAddressFamilies", "(bas)");
    cleanup(words_done) struct words families = {0};
    int only_these = 0;
    bool is_listed = false;
    if (reply && sd_bus_message_enter_container(reply, 'r', "bas") > 0 &&
        sd_bus_message_read(reply, "b", &only_these) > 0)
        bus_read_list(bus, reply, &families);
    for (size_t i = 0; i < families.all.count; i++)
        is_listed |= text_equal(families.all.items[i], "AF_UNIX") || text_equal(families.all.items[i], "AF_LOCAL");
    return is_listed != (only_these != 0);
}

/* The length of the longest path in that list which holds the file, or 0. */
static size_t closest_parent(struct bus *bus, const char *property, const char *file)
{
    cleanup(words_done) struct words paths = {0};
    size_t longest = 0;
    bus_get_list(bus, BUS_SERVICE, property, &paths);
    for (size_t i = 0; i < paths.all.count; i++) {
        cleanup(free_pointer) char *path = realpath(paths.all.items[i] + strspn(paths.all.items[i], "-+"), NULL);
        if (path && path_is_within(file, path))
            longest = MAX(longest, strlen(path));
    }
    return longest;
}

/* That shell is what lets the start through if the gate fails, so nothing would catch a failure of its own. */
static bool bars_shell(struct bus *bus)
{
    cleanup(free_pointer) char *shell = realpath("/bin/sh", NULL);
    return !shell || closest_parent(bus, "InaccessiblePaths", shell) > 0 ||
           closest_parent(bus, "NoExecPaths", shell) > closest_parent(bus, "ExecPaths", shell);
}

static bool gate_is_last(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, "ExecStartPre");
    cleanup(words_done) struct words words = {0};
    bool is_gate = false;
    while (bus_read_command(bus, commands, &words))
        is_gate = words.all.count > 2 && strstr(words.all.items[2], " gate --unit ");
    return is_gate;
}

static void read_fittings(struct bus *bus, struct unit *unit)
{
    struct unit_fittings *out = &unit->fittings;
    const char *kill_mode = bus_get_text(bus, BUS_SERVICE, "KillMode");
    out->formats_before = formats_before(bus);
    out->gate_is_last = gate_is_last(bus);
    out->hides_files = has_entries(bus, "TemporaryFileSystem", "a(ss)");
    out->is_confined = text_equal(bus_get_text(bus, BUS_SERVICE, "ProtectSystem"), "strict") ||
                       has_entries(bus, "ReadOnlyPaths", "as");
    out->has_own_root =
        *bus_get_text(bus, BUS_SERVICE, "RootDirectory") || *bus_get_text(bus, BUS_SERVICE, "RootImage");
    out->has_dynamic_user = bus_get_switch(bus, BUS_SERVICE, "DynamicUser");
    out->bars_unix_sockets = bars_unix_sockets(bus);
    out->bars_shell = bars_shell(bus);
    out->refuses_leftovers = !bus_get_switch(bus, BUS_SERVICE, "SendSIGKILL") && !text_equal(kill_mode, "process") &&
                             !text_equal(kill_mode, "none");
    if (!unit->launch.properties[0])
        describe_live_broker(bus, out);
}

/* systemd forgets the result at the next start, and at a reboot. */
static void read_stop(struct bus *bus, const char *state_dir, struct stop_fact *out)
{
    TEXT_COPY(out->unit, bus_get_text(bus, BUS_UNIT, "Id"));
    if (!bus_get_switch(bus, BUS_SERVICE, "SendSIGKILL"))
        return;

    out->timeout_ms = get_timeout_ms(bus, "TimeoutStopUSec");
    out->killer = killer_of_result(bus_get_text(bus, BUS_SERVICE, "Result"));
    if (out->killer == KILLER_NONE && !bus->problem)
        out->killer = last_stop_read(state_dir);
}

static bool is_own_unit(const char *id)
{
    cleanup(free_pointer) char *own = NULL;
    return sd_pid_get_unit(0, &own) >= 0 && text_equal(own, id);
}

static const char *read_unit(struct bus *bus, const struct unit_job *job, struct unit *out)
{
    bus_select_unit(bus, pool_printf(&bus->pool, "%s" UNIT_SUFFIX, job->name));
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
        read_fittings(bus, out);
    read_stop(bus, job->state_dir, &out->stop);
    return bus->problem;
}

static void work(const void *job, struct fact_sink *sink)
{
    cleanup(bus_close) struct bus bus;
    cleanup(free_pointer) struct unit *unit = xcalloc(1, sizeof(*unit));
    const char *problem = bus_open(&bus) ? read_unit(&bus, job, unit) : bus.problem;
    if (!problem)
        FACT_SEND(sink, FACT_UNIT, unit);
    errand_send_result(sink, problem ? -EIO : 0, problem);
}

#define END_TEXT(array) ((array)[sizeof(array) - 1] = '\0')
#define END_LIST(array) ((array)[sizeof(array) - 2] = END_TEXT(array))

static bool add(void *unit_facts, enum fact_type type, const void *data, size_t size)
{
    struct unit_facts *facts = unit_facts;
    struct unit *unit = &facts->unit;
    if (type != FACT_UNIT || size != sizeof(*unit))
        return errand_add(&facts->errand, type, data, size);

    memcpy(unit, data, size);
    END_TEXT(unit->name);
    END_TEXT(unit->stop.unit);
    END_TEXT(unit->launch.properties);
    END_TEXT(unit->launch.working_dir);
    END_TEXT(unit->launch.libs);
    END_TEXT(unit->launch.user);
    END_TEXT(unit->launch.group);
    END_LIST(unit->launch.groups);
    END_LIST(unit->launch.overrides);
    END_LIST(unit->launch.environment);
    END_LIST(unit->fittings.environment_files);
    END_TEXT(unit->fittings.live_options);
    return true;
}

struct task task_for_unit(const struct unit_job *job, struct unit_facts *out)
{
    errand_done(&out->errand);
    return (struct task){work, job, add, out, &out->errand.run, 0};
}
