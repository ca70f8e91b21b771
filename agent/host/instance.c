#include "host/instance.h"

#include <kwarden/unit.h>

#include <glob.h>

#define UNIT_DIR "/etc/systemd/system/"

/* Drop-ins apply in the order of their names, and the gate must follow any other ExecStartPre=. */
#define GATE_FILE UNIT_SUFFIX ".d/zz-kwarden.conf"

const char *instance_settings_file(struct pool *pool, const char *name)
{
    return pool_printf(pool, SYSCONFDIR "/kwarden/units/%s.conf", name);
}

const char *instance_gate_file(struct pool *pool, const char *name)
{
    return pool_printf(pool, UNIT_DIR "%s" GATE_FILE, name);
}

const char *instance_agent_unit(struct pool *pool, const char *name)
{
    return pool_printf(pool, "kwarden@%s" UNIT_SUFFIX, name);
}

const char *instance_agent_file(struct pool *pool, const char *name)
{
    return pool_printf(pool, UNIT_DIR "%s.d/broker.conf", instance_agent_unit(pool, name));
}

const char *instance_agent_link(struct pool *pool, const char *name)
{
    return pool_printf(pool, UNIT_DIR "multi-user.target.wants/%s", instance_agent_unit(pool, name));
}

void instance_list(struct pool *pool, struct words *out)
{
    cleanup(globfree) glob_t found = {0};
    glob(UNIT_DIR "*" GATE_FILE, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = found.gl_pathv[i] + strlen(UNIT_DIR);
        ARRAY_PUSH(out->all, pool_printf(pool, "%.*s", (int)(strlen(name) - strlen(GATE_FILE)), name));
    }
}
