#include "cli/objections.h"
#include "base/log.h"

#define FLAG(name) offsetof(struct unit, name)

static const struct {
    size_t flag;
    bool refuses;
    const char *text;
} objections[] = {
    {FLAG(sandbox.has_own_root), true,
     "It has a RootDirectory= or RootImage=, in which the gate could not run. Call the gate from its start script."},
    {FLAG(sandbox.has_dynamic_user), true,
     "It has DynamicUser=, so there is no user for the daemon to run as. Give it a fixed User=."},
    {FLAG(sandbox.bars_unix_sockets), true,
     "Its RestrictAddressFamilies= would stop the gate from reaching systemd and the journal. Allow AF_UNIX there."},
    {FLAG(sandbox.bars_shell), true,
     "Its NoExecPaths= or InaccessiblePaths= blocks /bin/sh, which runs the gate, so every start would fail. Allow "
     "/bin/sh, /usr/bin/timeout and kwarden."},
    {FLAG(formats_before), false,
     "An ExecStartPre= line formats the storage, so Kafka would treat an unmounted or wiped volume as a new one. The "
     "gate runs after that line, and blocks such a start once the disks are pinned. It is safer to format once, by "
     "hand."},
    {FLAG(launch.formats), false,
     "Its ExecStart= formats the storage, after the gate has run. The gate lets a dir without meta.properties pass, "
     "unless it is unmounted or pinned. It is safer to format once, by hand."},
    {FLAG(launch.prepares), false,
     "Its ExecStart= may run other programs before Kafka, and the gate cannot see what they fix. So unless gate.block "
     "is set, the gate blocks only an unsafe start, and not one that would fail. Move those programs to "
     "ExecStartPre=."},
    {FLAG(sandbox.refuses_leftovers), false,
     "With SendSIGKILL=no, systemd refuses the start if one of the gate's processes is stuck on a hung disk. "
     "KillMode=process prevents that."},
};

bool objections_raise(const struct unit *unit)
{
    bool is_refused = false;
    for (size_t i = 0; i < ARRAY_SIZE(objections); i++) {
        if (!*(const bool *)((const char *)unit + objections[i].flag))
            continue;
        log_error("%s: %s" UNIT_SUFFIX ": %s", objections[i].refuses ? "not set up" : "warning", unit->name,
                  objections[i].text);
        is_refused |= objections[i].refuses;
    }
    return !is_refused;
}
