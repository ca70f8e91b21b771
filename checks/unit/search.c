/* Finds the units on this host that start a Kafka broker or controller. */
#include "unit/command.h"

#include <kwarden/buffer.h>
#include <kwarden/path.h>
#include <kwarden/unit.h>

#include <errno.h>

static void add_name(struct bus *bus, const char *text, struct words *names)
{
    const char *name = unit_name_parse(&bus->pool, text);
    if (name && !text_starts_with(name, "kwarden@") && !words_contain(names, name))
        ARRAY_PUSH(names->all, name);
}

/* systemd keeps a unit in memory only while it is enabled or in use. The others are found by their names. */
static void list_services(struct bus *bus, struct words *names)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *loaded =
        bus_call(bus, BUS_MANAGER, "ListUnitsByPatterns", "asas", 1, "loaded", 1, "*" UNIT_SUFFIX);
    cleanup(sd_bus_message_unrefp) sd_bus_message *files =
        bus_call(bus, BUS_MANAGER, "ListUnitFilesByPatterns", "asas", 0, 4, "*kafka*" UNIT_SUFFIX,
                 "confluent*" UNIT_SUFFIX, "*broker*" UNIT_SUFFIX, "*kraft*" UNIT_SUFFIX);
    const char *name;

    if (loaded && sd_bus_message_enter_container(loaded, 'a', "(ssssssouso)") > 0)
        while (sd_bus_message_read(loaded, "(ssssssouso)", &name, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                                   NULL) > 0)
            add_name(bus, name, names);
    if (files && sd_bus_message_enter_container(files, 'a', "(ss)") > 0)
        while (sd_bus_message_read(files, "(ss)", &name, NULL) > 0)
            add_name(bus, path_last_name(name), names);
}

static bool starts_node(struct bus *bus, const char *name)
{
    cleanup(launch_done) struct launch launch = {.environment.is_partial = true};
    cleanup(words_done) struct words files = {0};
    bool is_likely = strcasestr(name, "kafka");
    if (is_likely)
        unit_read_environment(bus, false, &launch.environment, &files);
    unit_follow_commands(bus, "ExecStart", &launch);
    return launch.starts > 0 || unit_script_mentions(bus, "ExecStart", "kafka-server-start");
}

static bool is_in_use(struct bus *bus)
{
    return !text_equal(bus_get_text(bus, BUS_UNIT, "ActiveState"), "inactive") ||
           text_starts_with(bus_get_text(bus, BUS_UNIT, "UnitFileState"), "enabled");
}

void unit_search(struct fact_sink *sink)
{
    cleanup(bus_close) struct bus bus;
    cleanup(words_done) struct words names = {0};
    cleanup(buffer_done) struct buffer used = {0}, idle = {0};
    if (bus_open(&bus))
        list_services(&bus, &names);
    words_sort(&names);

    for (size_t i = 0; i < names.all.count; i++) {
        const char *name = names.all.items[i], *id = pool_printf(&bus.pool, "%s" UNIT_SUFFIX, name);
        probe_step(sink, "asking systemd for its units");
        bus_select_unit(&bus, id);
        if (starts_node(&bus, name) && text_equal(bus_get_text(&bus, BUS_UNIT, "Id"), id))
            buffer_append(is_in_use(&bus) ? &used : &idle, name, strlen(name) + 1);
    }

    const struct buffer *found = used.size > 0 ? &used : &idle;
    job_send_text(sink, (struct span){found->data, found->size});
    job_send_result(sink, bus.problem ? -EIO : 0, bus.problem);
}
