/* The starts that the gate has let through. */
#include "state/starts.h"
#include "collect/file_times.h"

static uint64_t period_ms(const struct source *source)
{
    return period_of_timed_file(source, job_has_failed(source->facts));
}

static void probe(const void *input, struct fact_sink *sink)
{
    starts_read(((const struct collection *)input)->target.state_dir, sink);
}

const struct collector starts_collector = {
    .name = "starts",
    .subject = state_dir_of,
    .table = &start_table,
    .period_ms = period_ms,
    .probe = probe,
    .adjust_failure = fail_as_state_dir,
};
