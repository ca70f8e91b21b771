/* Whether the broker serves. */
#pragma once

#include "collect/collector.h"

#include <kwarden/broker.h>

const struct broker_fact *collected_broker(const struct collection *collection);

/* Whether the daemon has seen it serve both before and after that stretch of time, by clock_now_ms(). */
bool broker_served_throughout(const struct collection *collection, uint64_t from_ms, uint64_t to_ms);

/* For the daemon, whose dirs may show another process than the one that was asked. Returns whether they do. */
bool broker_ask_if_outdated(struct collection *collection);
