/*
 * The one way in which kwarden changes a log dir: in a worker, as the broker's user, under Kafka's locks, relative to
 * directory descriptors, and following no link. Only a change of owner is made as root, by a worker of its own.
 */
#pragma once

#include "act/execution.h"

/* For the dirs of a node, with the journal of intents. */
void execution_init(struct execution *execution, const char *command, const struct snapshot *snapshot);

/* Carries the actions out, in their order. Each that is done is audited in the system's journal. */
void execution_run(struct execution *execution);

/* The same audit on stderr, for a host that has no journal. */
void execution_audit(const struct execution *execution);

/* Why that action was not done, or NULL. */
const char *execution_failure(struct pool *pool, const struct execution *execution, size_t index);
const struct action_result *execution_result(const struct execution *execution, size_t index);

/* Marks the end of a run, which may have had many executions. The next undo goes back to its start. */
void execution_end_run(struct execution *execution);

/* Takes the latest run back. Returns why that was refused or has failed, or NULL. `facts.undone` says how much. */
const char *execution_undo(struct execution *execution);
void execution_done(struct execution *execution);
