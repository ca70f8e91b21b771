/* The hosts that Connect names: whether a worker is this agent's, and whether a database is back. */
#pragma once

#include <kwarden/connect.h>

bool worker_is_own(const struct connect_job *job, const char *worker_id);

/* It never logs in. A database on another worker's loopback cannot be asked. */
enum database_state database_ask(const char *jdbc_url, bool is_on_own_worker, int timeout_ms);
