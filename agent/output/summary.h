/* A report or a finding in one line, for logs. The text belongs to the pool, and is not yet escaped. */
#pragma once

#include <kwarden/report.h>

/* The status, the node, its next start, and the worst finding. */
const char *summary_of_report(struct pool *pool, const struct report *report);

/* How much is free in each dir. */
const char *summary_of_dirs(struct pool *pool, const struct report *report);

/* The remedy, with its command. */
const char *summary_of_remedy(struct pool *pool, const struct finding *finding);

/* The broker's state, or where that is not known, what its locks show. */
const char *summary_of_state(const struct report *report);
