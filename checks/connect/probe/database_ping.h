/* Whether the database that a failed task waits for is back. */
#pragma once

#include <kwarden/connect.h>

/* It never logs in. A database on another worker's loopback cannot be asked. */
enum database_state database_ping(const char *jdbc_url, bool is_on_own_worker, int timeout_ms);
