/* Where a unit stands right now. It is asked several times a second, so this reads little. */
#include <kwarden/bus.h>
#include <kwarden/life.h>
#include <kwarden/unit.h>

#include <errno.h>
#include <signal.h>

static int32_t get_integer(struct bus *bus, const char *name)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_get(bus, BUS_SERVICE, name, "i");
    int32_t number = 0;
    if (reply)
        sd_bus_message_read(reply, "i", &number);
    return number;
}

/* One call tells the state and the job together. Asked apart, a restart could pass for a stop. */
static bool read_state_and_job(struct bus *bus, const char *id, struct unit_state *out)
{
    const char *active, *sub, *job;
    bus_select_unit(bus, NULL);
    cleanup(sd_bus_message_unrefp) sd_bus_message *reply = bus_call(bus, BUS_MANAGER, "ListUnitsByNames", "as", 1, id);
    if (!reply || sd_bus_message_enter_container(reply, 'a', "(ssssssouso)") <= 0 ||
        sd_bus_message_read(reply, "(ssssssouso)", NULL, NULL, NULL, &active, &sub, NULL, NULL, NULL, &job, NULL) <= 0)
        return false;

    TEXT_COPY(out->active, active);
    TEXT_COPY(out->sub, sub);
    TEXT_COPY(out->job, job);
    return true;
}

static bool was_refused(struct bus *bus)
{
    cleanup(sd_bus_message_unrefp) sd_bus_message *commands = bus_get_commands(bus, "ExecStartPre");
    int may_fail;
    int32_t status;
    while (commands && sd_bus_message_enter_container(commands, 'r', "sasbttttuii") > 0 &&
           sd_bus_message_skip(commands, "sas") >= 0 && sd_bus_message_read(commands, "b", &may_fail) > 0 &&
           sd_bus_message_skip(commands, "ttttui") >= 0 && sd_bus_message_read(commands, "i", &status) > 0 &&
           sd_bus_message_exit_container(commands) >= 0)
        if (status != 0 && !may_fail)
            return true;
    return false;
}

static struct unit_state read_state(struct bus *bus, const char *name)
{
    cleanup(free_pointer) char *id = xasprintf("%s" UNIT_SUFFIX, name);
    struct unit_state state = {0};
    bool is_listed = read_state_and_job(bus, id, &state);

    bus_select_unit(bus, id);
    state.main_pid = bus_get_count(bus, BUS_SERVICE, "MainPID");
    state.restarts = bus_get_count(bus, BUS_SERVICE, "NRestarts");
    state.main_started_us = bus_get_number(bus, BUS_SERVICE, "ExecMainStartTimestampMonotonic");
    TEXT_COPY(state.result, bus_get_text(bus, BUS_SERVICE, "Result"));
    if (!text_equal(state.result, "success")) {
        state.was_refused = was_refused(bus);
        state.was_killed = get_integer(bus, "ExecMainCode") != CLD_EXITED;
        state.status = get_integer(bus, "ExecMainStatus");
    }
    state.reading = reading_of(is_listed && !bus->problem ? 0 : -EIO);
    return state;
}

/* A connection of its own for each look survives a restart of the bus, and lets no memory pile up. */
struct unit_state unit_ask_state(const char *name)
{
    cleanup(bus_close) struct bus bus;
    bus_open(&bus);
    return read_state(&bus, name);
}
