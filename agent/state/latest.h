/* The daemon's latest report, in its run dir. */
#pragma once

#include "survey/errand.h"

#define LATEST_FILE "report.json"

/* Brings back its text, and whether a daemon holds the dir. A file that is missing is ENOENT. */
struct task task_for_latest(const char *run_dir, struct errand *out);

/* In a worker: says how it went, and whether a daemon holds the dir. */
void latest_send_result(struct fact_sink *sink, int result, const char *problem, bool is_claimed);
