#include "output/notify.h"
#include "output/call_timeout.h"

#include <kwarden/text.h>

#include <sys/param.h>
#include <systemd/sd-daemon.h>

#define CALL_TIMEOUT_MS 200

/* systemd drops a message of more than 4 KiB, and escaping makes up to four bytes of one. */
#define STATUS_MAX_BYTES 900

void notify(const char *assignments)
{
    call_timeout_begin(CALL_TIMEOUT_MS);
    sd_notify(false, assignments);
    call_timeout_end();
}

void notify_status(const char *line)
{
    cleanup(pool_done) struct pool pool = {0};
    notify(pool_printf(&pool, "STATUS=%s", text_printable(&pool, pool_printf(&pool, "%.*s", STATUS_MAX_BYTES, line))));
}

uint64_t notify_watchdog_period_ms(void)
{
    uint64_t limit_us;
    return sd_watchdog_enabled(false, &limit_us) > 0 ? MAX(limit_us / 3000, 1) : 0;
}
