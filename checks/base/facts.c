#include <kwarden/facts.h>

#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

/* Every ARRAY() has this layout. It is copied in and out, since C does not let one type be read as another. */
typedef ARRAY(char) any_list;

void probe_step(struct fact_sink *sink, const char *doing)
{
    char step[STEP_SIZE] = "";
    TEXT_COPY(step, doing);
    sink->send(sink, FACT_STEP, step, sizeof(step));
}

const char *job_failure_text(struct pool *pool, const struct job_result *job)
{
    assert(job_has_failed(job));
    if (job->state == JOB_FAILED)
        return pool_printf(pool, "kwarden's worker process %s", job->failure);
    if (job->state == JOB_CUT_SHORT)
        return "the time ran out";
    return pool_printf(pool, "there was no progress for %g s while kwarden was %s", (double)job->timeout_ms / 1000,
                       job->step[0] ? job->step : "starting on it");
}

void job_send_result(struct fact_sink *sink, int result, const char *problem)
{
    struct result_fact fact = {.reading = reading_of(result)};
    if (result < 0)
        TEXT_COPY(fact.problem, problem);
    FACT_SEND(sink, FACT_RESULT, &fact);
}

void job_send_text(struct fact_sink *sink, struct span text)
{
    for (size_t at = 0; at < text.size; at += FACT_MAX_BYTES)
        sink->send(sink, FACT_TEXT, text.data + at, MIN(text.size - at, FACT_MAX_BYTES));
}

const char *job_problem(const struct job_result *job)
{
    if (job->reply.reading.reached)
        return job->reply.reading.error ? job->reply.problem : NULL;
    return job->state == JOB_FAILED ? "kwarden's worker process failed" : "no answer came in time";
}

const struct fact_row *fact_table_find(const struct fact_table *table, unsigned type)
{
    for (size_t i = 0; table && i < table->row_count; i++)
        if (table->rows[i].type == type)
            return &table->rows[i];
    return NULL;
}

static bool append(const struct fact_row *row, char *section, const void *fact)
{
    any_list list;
    memcpy(&list, section + row->offset, sizeof(list));
    if (list.count == row->most)
        return false;

    list.items = array_reserve(list.items, list.count, &list.capacity, row->size);
    memcpy(list.items + list.count++ * row->size, fact, row->size);
    memcpy(section + row->offset, &list, sizeof(list));
    return true;
}

bool facts_add(const struct fact_table *table, void *section, unsigned type, const void *data, size_t size)
{
    const struct fact_row *row = fact_table_find(table, type);
    if (row && row->store)
        return row->store(section, data, size);
    if (!row || size != row->size)
        return false;

    /* A message need not be aligned, and one that is refused must leave the section as it was. */
    cleanup(free_pointer) void *checked = NULL;
    if (row->check) {
        data = checked = memcpy(xcalloc(1, size), data, size);
        if (!row->check(section, checked))
            return false;
    }
    if (row->most > 0)
        return append(row, section, data);

    memcpy((char *)section + row->offset, data, size);
    return true;
}

void facts_clear(const struct fact_table *table, void *section)
{
    if (table->free_stored)
        table->free_stored(section);
    for (const struct fact_row *row = table->rows; row < table->rows + table->row_count; row++) {
        if (row->most == 0)
            continue;

        any_list list;
        memcpy(&list, (char *)section + row->offset, sizeof(list));
        free(list.items);
    }
    memset(section, 0, table->section_size);
}

void facts_free(const struct fact_table *table, void *section)
{
    if (section)
        facts_clear(table, section);
    free(section);
}
