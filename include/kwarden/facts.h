/*
 * How facts get from a probe, which runs in a worker process, to the rules. A fact is a struct without pointers that
 * crosses a pipe as one message. The facts of one job fill one struct, its section, and a table says where each goes.
 */
#pragma once

#include <kwarden/text.h>

/* Any job may send these. Each subject numbers its own types from FIRST_OWN_FACT. */
enum {
    FACT_STEP, /* The only message that counts as progress. */
    FACT_RESULT,
    FACT_TEXT,
    FIRST_OWN_FACT,
};

#define FACT_MAX_BYTES ((size_t)2 << 20)

/* Where a probe sends its facts. `send` may be called from several threads at once. */
struct fact_sink {
    void (*send)(struct fact_sink *sink, unsigned type, const void *data, size_t size);
};

#define FACT_SEND(sink, type, fact) (sink)->send((sink), (type), (fact), sizeof(*(fact)))

/* A fact that starts with one of these is known, has failed with an errno, or was not reached. */
struct reading {
    bool reached;
    int error;
};

static inline struct reading reading_of(int result)
{
    return (struct reading){true, result < 0 ? -result : 0};
}

static inline bool reading_is_known(struct reading reading)
{
    return reading.reached && reading.error == 0;
}

#define STEP_SIZE 48

/* Tells the parent that the worker is alive, and what it is about to do, in words that follow "while". */
void probe_step(struct fact_sink *sink, const char *doing);

enum job_state {
    JOB_NOT_STARTED,
    JOB_DONE,
    JOB_HUNG,      /* It made no progress for its time-out. */
    JOB_CUT_SHORT, /* It was making progress when its deadline came. */
    JOB_FAILED,    /* It could not be started, or it crashed. */
};

/* FACT_RESULT: the last word of a job that does something, and can fail at it. */
struct result_fact {
    struct reading reading;
    char problem[300];
};

/* How a job ended. Every section starts with one. */
struct job_result {
    enum job_state state;
    uint64_t timeout_ms;
    char step[STEP_SIZE]; /* The latest. */
    char failure[80];     /* For JOB_FAILED, in words that follow "the worker process". */
    struct result_fact reply;
};

static inline bool job_has_failed(const struct job_result *job)
{
    return job->state > JOB_DONE;
}

/* Why it did not get to its end, as a clause. */
const char *job_failure_text(struct pool *pool, const struct job_result *job);

/* In a worker: sends FACT_RESULT. `problem` counts only if `result` is a negative errno. */
void job_send_result(struct fact_sink *sink, int result, const char *problem);

/* In a worker: sends FACT_TEXT, of any length. */
void job_send_text(struct fact_sink *sink, struct span text);

/* For a job that sends FACT_RESULT, and has ended: what went wrong, or NULL. */
const char *job_problem(const struct job_result *job);

/* One type of fact. FACT_ONE() and FACT_LIST() fill in all but the optional members. */
struct fact_row {
    unsigned type;
    const char *name; /* For --debug. */
    size_t size, offset;
    size_t most; /* The limit of a list. 0 for a fact that replaces the one before. */

    /* Refuses a fact whose numbers are out of range, and puts a NUL at the end of each of its texts. */
    bool (*check)(const void *section, void *fact);

    /* In place of all the above, for a fact of varying size or one that is not simply copied. */
    bool (*store)(void *section, const void *data, size_t size);

    bool can_wait; /* It is sent along with the next step, and not at once. */
};

#define FACT_ONE(fact_type, section, member)                                                                           \
    .type = (fact_type), .name = #member, .size = sizeof(((struct section *)NULL)->member),                            \
    .offset = offsetof(struct section, member)

#define FACT_LIST(fact_type, section, member, limit)                                                                   \
    .type = (fact_type), .name = #member, .size = sizeof(*((struct section *)NULL)->member.items),                     \
    .offset = offsetof(struct section, member), .most = (limit)

#define MAX_FACT_ROWS 32

struct fact_table {
    size_t section_size;
    const struct fact_row *rows;
    size_t row_count;
    size_t result_offset;               /* Of the struct job_result. 0, unless a second job adds to the section. */
    void (*free_stored)(void *section); /* Frees what the rows' `store` has allocated. May be NULL. */
};

#define FACT_TABLE(section, row_array)                                                                                 \
    .section_size = sizeof(struct section), .rows = (row_array), .row_count = ARRAY_SIZE(row_array)

/* Returns NULL if the table is NULL or has no such type. */
const struct fact_row *fact_table_find(const struct fact_table *table, unsigned type);

/* Files one message. Returns false for one of the wrong type or size, one that fails its check, or one too many. */
bool facts_add(const struct fact_table *table, void *section, unsigned type, const void *data, size_t size);

/* Frees what the section holds, and leaves it all zeros. */
void facts_clear(const struct fact_table *table, void *section);

/* The same for a section on the heap, which is freed too. It may be NULL. */
void facts_free(const struct fact_table *table, void *section);
