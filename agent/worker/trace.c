#include "worker/trace.h"
#include "base/log.h"

#include <kwarden/clock.h>

#include <inttypes.h>
#include <stdlib.h>

void trace_begin(struct trace *trace, const struct job *job)
{
    *trace = (struct trace){.began_us = clock_now_us()};
    trace->title = job->subject ? xasprintf("%s %s", job->name, job->subject) : xstrdup(job->name);
}

void trace_message(struct trace *trace, const struct job *job, unsigned type)
{
    const struct fact_row *row = fact_table_find(job->table, type);
    if (row)
        trace->counts[row - job->table->rows]++;

    /* A long job sends the same step again and again. */
    const char *step = job->result.step;
    if (type == FACT_STEP && log_is_debugging() && !(trace->steps.data && strstr(trace->steps.data, step)))
        buffer_printf(&trace->steps, "%s%s", trace->steps.size > 0 ? ", " : "; steps: ", step);
}

void trace_log(const struct trace *trace, const struct job *job)
{
    if (!log_is_debugging())
        return;

    cleanup(pool_done) struct pool pool = {0};
    cleanup(buffer_done) struct buffer facts = {0};
    for (size_t i = 0; job->table && i < job->table->row_count; i++)
        if (trace->counts[i] > 0)
            buffer_printf(&facts, "%s%s=%" PRIu64, facts.size > 0 ? " " : "; facts: ", job->table->rows[i].name,
                          trace->counts[i]);

    const char *end = "done";
    if (job_has_failed(&job->result))
        end = pool_printf(&pool, "failed (%s)", job_failure_text(&pool, &job->result));
    else if (job->result.reply.reading.error)
        end = pool_printf(&pool, "failed (%s)", job->result.reply.problem);
    log_debug("job %s: %s in %.1f ms%s%s", trace->title, end, (double)(clock_now_us() - trace->began_us) / 1000,
              trace->steps.data ? trace->steps.data : "", facts.data ? facts.data : "");
}

void trace_done(struct trace *trace)
{
    free(trace->title);
    buffer_done(&trace->steps);
}
