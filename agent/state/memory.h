/* What one run of the daemon leaves in the state dir for the next: history.json and forecast.json. */
#pragma once

#include "state/history_file.h"

#include <kwarden/usage.h>

#define FORECAST_FILE "forecast.json"

enum memory_part { MEMORY_HISTORY, MEMORY_FORECAST, MEMORY_PART_COUNT };

/* All zeros has read nothing. */
struct memory {
    struct timeline timeline;
    struct usage usage;
    struct moment read_at; /* When the latest read began. */
    bool has_tried;        /* The first read has ended, one way or another. */

    /* A file is written only once it has been read, or what it holds would be lost. */
    bool is_read[MEMORY_PART_COUNT];
    char problem[MEMORY_PART_COUNT][200]; /* With the latest read or write. Empty if there was none. */
};

/* What both jobs fill. */
struct memory_facts {
    struct job_result job;
    struct memory_results {
        struct reading of[MEMORY_PART_COUNT];
    } results;
    ARRAY(struct dir_usage) dirs;
};

extern const struct fact_table memory_table;

struct moment memory_now(void);

/* In a worker: reads the parts that are not read yet. The history comes as text, and without its transitions. */
void memory_read(const char *state_dir, const struct memory *memory, struct fact_sink *sink);
void memory_take_read(struct memory *memory, const struct memory_facts *facts, const struct buffer *text);

struct memory_write {
    const char *state_dir, *run_id;
    const struct memory *memory;
    const struct report *report;
    const bool *parts; /* Which to write. */
    struct moment now;
};

/* In a worker. */
void memory_write(const struct memory_write *write, struct fact_sink *sink);

/* Notes how the job has fared with one part that it was to write. Returns whether that is saved. */
bool memory_take_written(struct memory *memory, const struct memory_facts *facts, enum memory_part part);

void memory_done(struct memory *memory);
