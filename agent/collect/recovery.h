/* The progress of a recovery, for a command that follows one by itself. */
#pragma once

#include "collect/collector.h"

/*
 * A job that waits for the broker to load its logs, sends a FACT_RECOVERY after each look, and ends with the loading.
 * It then saves what it has measured, if it may write to the state dir. The collection has the user and the config.
 */
struct job recovery_follow_job(const struct collection *collection, struct recovery_facts *facts);
