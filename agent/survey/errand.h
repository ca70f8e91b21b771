/* A task that does one thing, and says only how it went, or brings back one text. */
#pragma once

#include "survey/worker.h"

#include <kwarden/buffer.h>

struct errand_fact {
    struct reading reading;
    bool claimed; /* For a run dir or a state dir: a daemon holds it. */
    char problem[300];
};

struct errand {
    struct run run;
    struct errand_fact result;
    struct buffer text;
};

bool errand_add(void *context, enum fact_type type, const void *data, size_t size);

/* Empties `out` first. */
struct task task_for_errand(void (*work)(const void *, struct fact_sink *), const void *argument, struct errand *out);

/* In the worker. The text goes first. */
void errand_send_text(struct fact_sink *sink, struct span text);
void errand_send_result(struct fact_sink *sink, int result, const char *problem);

/* What went wrong with one that has ended, or NULL. */
const char *errand_problem(const struct errand *errand);
void errand_done(struct errand *errand);
