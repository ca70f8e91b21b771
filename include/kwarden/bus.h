/* The service manager, over the system bus. A call can wait for ever on a bus that is stuck, so workers make them. */
#pragma once

#include <kwarden/environment.h>

#include <systemd/sd-bus.h>

#define BUS_MANAGER "org.freedesktop.systemd1.Manager"
#define BUS_UNIT "org.freedesktop.systemd1.Unit"
#define BUS_SERVICE "org.freedesktop.systemd1.Service"

/* It remembers its first failure, so that a run of reads needs one check. What it returns belongs to its pool. */
struct bus {
    sd_bus *connection;
    const char *object;
    const char *problem;
    struct pool pool;
};

/* Returns whether it is open. Its object is then the manager. */
bool bus_open(struct bus *bus);

/* NULL selects the manager again. */
void bus_select_unit(struct bus *bus, const char *unit);

/* A property that this release of systemd lacks reads as empty, 0 or false. */
const char *bus_get_text(struct bus *bus, const char *interface, const char *name);
uint64_t bus_get_number(struct bus *bus, const char *interface, const char *name);
uint32_t bus_get_count(struct bus *bus, const char *interface, const char *name);
bool bus_get_switch(struct bus *bus, const char *interface, const char *name);
void bus_get_list(struct bus *bus, const char *interface, const char *name, struct words *out);

/* The reply is positioned at the value, and is NULL on failure. */
sd_bus_message *bus_get(struct bus *bus, const char *interface, const char *name, const char *type);
sd_bus_message *bus_call(struct bus *bus, const char *interface, const char *method, const char *types, ...);

/* Reads an array of strings. */
void bus_read_list(struct bus *bus, sd_bus_message *message, struct words *out);

/* Reads the next entry of a property such as ExecStart, once its array is entered. Returns false at the end. */
bool bus_read_command(struct bus *bus, sd_bus_message *message, struct words *out);
sd_bus_message *bus_get_commands(struct bus *bus, const char *name);

void bus_close(struct bus *bus);
