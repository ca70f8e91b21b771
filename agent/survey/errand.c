#include "survey/errand.h"

#include <sys/param.h>

#define TEXT_MAX_BYTES ((size_t)64 << 20)

bool errand_add(void *context, enum fact_type type, const void *data, size_t size)
{
    struct errand *errand = context;
    if (type == FACT_TEXT && errand->text.size + size <= TEXT_MAX_BYTES) {
        buffer_append(&errand->text, data, size);
        return true;
    }
    if (type != FACT_ERRAND || size != sizeof(errand->result))
        return false;

    memcpy(&errand->result, data, size);
    errand->result.problem[sizeof(errand->result.problem) - 1] = '\0';
    return true;
}

struct task task_for_errand(void (*work)(const void *, struct fact_sink *), const void *argument, struct errand *out)
{
    errand_done(out);
    return (struct task){work, argument, errand_add, out, &out->run, 0};
}

void errand_send_text(struct fact_sink *sink, struct span text)
{
    for (size_t at = 0; at < text.size; at += FACT_MAX_BYTES)
        sink->send(sink, FACT_TEXT, text.data + at, MIN(text.size - at, FACT_MAX_BYTES));
}

void errand_send_result(struct fact_sink *sink, int result, const char *problem)
{
    struct errand_fact fact = {.reading = reading_of(result)};
    if (result < 0)
        TEXT_COPY(fact.problem, problem);
    FACT_SEND(sink, FACT_ERRAND, &fact);
}

const char *errand_problem(const struct errand *errand)
{
    if (errand->result.reading.reached)
        return errand->result.reading.error ? errand->result.problem : NULL;
    return errand->run.state == RUN_FAILED ? "its worker failed" : "no answer came in time";
}

void errand_done(struct errand *errand)
{
    buffer_done(&errand->text);
    *errand = (struct errand){0};
}
