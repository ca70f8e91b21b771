/* What one job has done, for --debug. */
#pragma once

#include "worker/job.h"

struct trace {
    char *title; /* A copy, since the job's subject need only last until it is started. */
    uint64_t began_us;
    struct buffer steps;
    uint64_t counts[MAX_FACT_ROWS]; /* For each row of the job's table. */
};

void trace_begin(struct trace *trace, const struct job *job);
void trace_message(struct trace *trace, const struct job *job, unsigned type);

/* Logs the line for a job that has ended. */
void trace_log(const struct trace *trace, const struct job *job);
void trace_done(struct trace *trace);
