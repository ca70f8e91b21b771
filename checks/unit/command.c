#include "unit/command.h"

#include <kwarden/io.h>
#include <kwarden/path.h>

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#define FILE_MAX_BYTES ((size_t)1 << 20)

static void put_all(struct environment *environment, struct bus *bus, const char *interface)
{
    cleanup(words_done) struct words assignments = {0};
    bus_get_list(bus, interface, "Environment", &assignments);
    for (size_t i = 0; i < assignments.all.count; i++)
        environment_put(environment, assignments.all.items[i]);
}

static void put_own(struct environment *environment)
{
    for (char **variable = environ; *variable; variable++)
        environment_put(environment, *variable);
}

/* Returns false if one is there that cannot be read. */
static bool put_files(struct environment *environment, const char *pattern)
{
    cleanup(globfree) glob_t found = {0};
    bool all_read = glob(pattern, GLOB_NOCHECK, NULL, &found) == 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        cleanup(buffer_done) struct buffer text = {0};
        int r = read_bounded(AT_FDCWD, found.gl_pathv[i], FILE_MAX_BYTES, &text);
        if (r == 0)
            environment_parse_file(environment, text.data);
        all_read &= r == 0 || r == -ENOENT;
    }
    return all_read;
}

static void list_files(struct bus *bus, struct words *files)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_SERVICE, "EnvironmentFiles", "a(sb)");
    const char *pattern;
    int is_optional;
    if (reply && sd_bus_message_enter_container(reply, 'a', "(sb)") > 0)
        while (sd_bus_message_read(reply, "(sb)", &pattern, &is_optional) > 0)
            ARRAY_PUSH(files->all, pool_printf(&bus->pool, "%s", pattern));
}

void unit_read_environment(struct bus *bus, bool is_own, struct environment *out, struct words *files)
{
    cleanup(words_done) struct words unset = {0};
    const char *unit = bus->object;
    list_files(bus, files);
    if (is_own) {
        put_own(out);
        return;
    }

    bus_select_unit(bus, NULL);
    put_all(out, bus, BUS_MANAGER);
    bus->object = unit;
    put_all(out, bus, BUS_SERVICE);
    for (size_t i = 0; i < files->all.count; i++) {
        if (put_files(out, files->all.items[i]))
            continue;

        /* Such a file is often for root alone. The agent's unit is given it for that reason. */
        if (getenv("KWARDEN_HAS_BROKER_ENVIRONMENT"))
            put_own(out);
        else
            out->is_partial = true;
    }
    bus_get_list(bus, BUS_SERVICE, "UnsetEnvironment", &unset);
    for (size_t i = 0; i < unset.all.count; i++)
        environment_unset(out, span_of(unset.all.items[i]));
}

void unit_follow_commands(struct bus *bus, const char *property, struct launch *launch)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, property);
    cleanup(words_done) struct words raw = {0};
    while (bus_read_command(bus, commands, &raw)) {
        cleanup(words_done) struct words expanded = {0};
        for (size_t i = 0; i < raw.all.count; i++)
            environment_expand(&launch->environment, raw.all.items[i], &expanded);
        launch_follow(launch, &expanded);
    }
}

static bool read_script(const char *path, struct buffer *out)
{
    return path[0] == '/' && read_bounded(AT_FDCWD, path, FILE_MAX_BYTES, out) == 0 &&
           (text_starts_with(out->data, "#!") || text_ends_with(path, ".sh"));
}

static bool script_mentions(const char *path, const char *text)
{
    cleanup(buffer_done) struct buffer script = {0};
    return read_script(path, &script) && strstr(script.data, text);
}

bool unit_script_mentions(struct bus *bus, const char *property, const char *text)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, property);
    cleanup(words_done) struct words words = {0};

    /* The script is the program, or an argument of its shell. */
    while (bus_read_command(bus, commands, &words))
        for (size_t i = 0; i < words.all.count && i < 3; i++)
            if (script_mentions(words.all.items[i], text))
                return true;
    return false;
}

bool unit_script_only_starts(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, "ExecStart");
    cleanup(words_done) struct words words = {0};
    cleanup(buffer_done) struct buffer script = {0};
    if (!bus_read_command(bus, commands, &words) || words.all.count == 0)
        return false;

    const char *program = path_last_name(words.all.items[0]);
    bool has_shell = words.all.count > 1 && (text_equal(program, "sh") || text_equal(program, "bash"));
    return read_script(words.all.items[has_shell ? 1 : 0], &script) && launch_script_only_starts(script.data);
}
