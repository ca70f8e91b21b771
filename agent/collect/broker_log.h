/* Where to look for the log of the broker that a collection is about. */
#pragma once

#include "collect/collector.h"

#include <kwarden/broker_log.h>

/* For a worker that has not become the broker's user. The user and the config must have been collected. */
struct broker_log_job collected_log_job(const struct collection *collection, size_t max_bytes);
