#include "host/machine.h"

#include <sys/utsname.h>
#include <systemd/sd-id128.h>

/* The machine id is confidential, so what is stored is derived from it and this constant. */
#define APPLICATION_ID SD_ID128_MAKE(5b, 0e, 9c, 31, 7a, d4, 4f, 62, a8, 13, c6, 2d, 90, e7, 45, bf)

struct machine machine_identify(void)
{
    struct machine machine = {0};
    struct utsname system;
    sd_id128_t id;
    if (sd_id128_get_machine_app_specific(APPLICATION_ID, &id) >= 0)
        sd_id128_to_string(id, machine.id);

    /* Without its domain, which a DHCP lease may add or take away. */
    if (uname(&system) == 0) {
        TEXT_COPY(machine.host, system.nodename);
        machine.host[strcspn(machine.host, ".")] = '\0';
    }
    return machine;
}
