/* What Connect's rules share. */
#pragma once

#include <kwarden/connect.h>

/* Of one kind. Beyond that, one more finding counts the rest. */
#define MOST_FINDINGS 100

PRINTF_LIKE(4)
struct finding *connect_found(struct report *report, enum finding_id id, const char *subject, const char *format, ...);

const char *connector_subject(struct pool *pool, const struct connector_fact *connector);

/* Why a worker did not get to the end. */
const char *run_trouble(struct pool *pool, const struct run *run);

/* Returns whether the connector is one that it knows. */
bool rule_jdbc_patience(const struct connector_fact *connector, struct report *out);

uint64_t key_of_lag(const struct connect_facts *facts, const struct lag_fact *lag);
uint64_t key_of_trouble(const struct connect_facts *facts, const struct trouble_fact *trouble);
int64_t backlog_of(const struct lag_fact *lag, const struct standstill *standstill);
const struct standstill *standstills_find(const struct standstills *memory, uint64_t key);
