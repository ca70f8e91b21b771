#include <kwarden/bus.h>

#include <systemd/sd-daemon.h>

#include <stdlib.h>

#define DESTINATION "org.freedesktop.systemd1"
#define MANAGER_OBJECT "/org/freedesktop/systemd1"
#define COMMAND_TYPE "sasbttttuii"

static void fail(struct bus *bus, const char *doing, int result, const sd_bus_error *error)
{
    if (!bus->problem && !sd_bus_error_has_name(error, SD_BUS_ERROR_UNKNOWN_PROPERTY))
        bus->problem = pool_printf(&bus->pool, "%s failed: %s", doing,
                                   error && error->message ? error->message : strerror(-result));
}

bool bus_open(struct bus *bus)
{
    *bus = (struct bus){.object = MANAGER_OBJECT};
    if (sd_booted() <= 0) {
        bus->problem = "systemd is not running here";
        return false;
    }

    int r = sd_bus_open_system(&bus->connection);
    if (r < 0)
        fail(bus, "connecting to the system bus, which dbus or dbus-broker provides,", r, NULL);
    return r >= 0;
}

void bus_select_unit(struct bus *bus, const char *unit)
{
    char *path = NULL;
    int r = unit ? sd_bus_path_encode(MANAGER_OBJECT "/unit", unit, &path) : 0;
    if (r < 0)
        fail(bus, "naming the unit", r, NULL);
    bus->object = path ? pool_adopt(&bus->pool, path) : MANAGER_OBJECT;
}

sd_bus_message *bus_get(struct bus *bus, const char *interface, const char *name, const char *type)
{
    cleanup(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
    sd_bus_message *reply = NULL;
    int r = bus->problem
                ? 0
                : sd_bus_get_property(bus->connection, DESTINATION, bus->object, interface, name, &error, &reply, type);
    if (r < 0)
        fail(bus, pool_printf(&bus->pool, "asking systemd for %s", name), r, &error);
    return reply;
}

sd_bus_message *bus_call(struct bus *bus, const char *interface, const char *method, const char *types, ...)
{
    cleanup(sd_bus_error_free) sd_bus_error error = SD_BUS_ERROR_NULL;
    cleanup(sd_bus_message_unrefp) sd_bus_message *call = NULL;
    sd_bus_message *reply = NULL;
    if (bus->problem)
        return NULL;

    va_list arguments;
    va_start(arguments, types);
    int r = sd_bus_message_new_method_call(bus->connection, &call, DESTINATION, bus->object, interface, method);
    if (r >= 0)
        r = sd_bus_message_appendv(call, types, arguments);
    va_end(arguments);
    if (r >= 0)
        r = sd_bus_call(bus->connection, call, 0, &error, &reply);
    if (r < 0)
        fail(bus, pool_printf(&bus->pool, "systemd's %s", method), r, &error);
    return reply;
}

const char *bus_get_text(struct bus *bus, const char *interface, const char *name)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, interface, name, "s");
    const char *text = "";
    if (reply)
        sd_bus_message_read(reply, "s", &text);
    return pool_printf(&bus->pool, "%s", text);
}

uint64_t bus_get_number(struct bus *bus, const char *interface, const char *name)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, interface, name, "t");
    uint64_t number = 0;
    if (reply)
        sd_bus_message_read(reply, "t", &number);
    return number;
}

uint32_t bus_get_count(struct bus *bus, const char *interface, const char *name)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, interface, name, "u");
    uint32_t count = 0;
    if (reply)
        sd_bus_message_read(reply, "u", &count);
    return count;
}

bool bus_get_switch(struct bus *bus, const char *interface, const char *name)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, interface, name, "b");
    int value = 0;
    if (reply)
        sd_bus_message_read(reply, "b", &value);
    return value;
}

void bus_read_list(struct bus *bus, sd_bus_message *message, struct words *out)
{
    if (!message || sd_bus_message_enter_container(message, 'a', "s") <= 0)
        return;

    for (const char *text; sd_bus_message_read(message, "s", &text) > 0;)
        ARRAY_PUSH(out->all, pool_printf(&bus->pool, "%s", text));
    sd_bus_message_exit_container(message);
}

void bus_get_list(struct bus *bus, const char *interface, const char *name, struct words *out)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, interface, name, "as");
    bus_read_list(bus, reply, out);
}

sd_bus_message *bus_get_commands(struct bus *bus, const char *name)
{
    sd_bus_message *reply = bus_get(bus, BUS_SERVICE, name, "a(" COMMAND_TYPE ")");
    if (reply && sd_bus_message_enter_container(reply, 'a', "(" COMMAND_TYPE ")") <= 0)
        return sd_bus_message_unref(reply);
    return reply;
}

bool bus_read_command(struct bus *bus, sd_bus_message *message, struct words *out)
{
    const char *program;
    out->all.count = 0;
    if (!message || sd_bus_message_enter_container(message, 'r', COMMAND_TYPE) <= 0 ||
        sd_bus_message_read(message, "s", &program) <= 0)
        return false;

    /* With the @ prefix, the first word is not the program. */
    bus_read_list(bus, message, out);
    if (out->all.count > 0)
        out->all.items[0] = pool_printf(&bus->pool, "%s", program);
    return sd_bus_message_skip(message, "bttttuii") >= 0 && sd_bus_message_exit_container(message) >= 0;
}

void bus_close(struct bus *bus)
{
    sd_bus_flush_close_unref(bus->connection);
    pool_done(&bus->pool);
}
