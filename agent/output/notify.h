/* sd_notify. Without a service manager these do nothing. */
#pragma once

#include <stdint.h>

void notify(const char *assignments);

/* The line that `systemctl status` shows. It may hold outside text. */
void notify_status(const char *line);

/* How often to send WATCHDOG=1, or 0. */
uint64_t notify_watchdog_period_ms(void);
