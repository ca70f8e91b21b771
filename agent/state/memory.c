#include "state/memory.h"
#include "state/state_file.h"

#include <kwarden/clock.h>
#include <kwarden/io.h>

#include <stdio.h>
#include <systemd/sd-id128.h>

enum { FACT_RESULTS = FIRST_OWN_FACT, FACT_DIR_USAGE };

static const struct fact_row rows[] = {{FACT_ONE(FACT_RESULTS, memory_facts, results)},
                                       {FACT_LIST(FACT_DIR_USAGE, memory_facts, dirs, USAGE_MAX_DIRS)}};
const struct fact_table memory_table = {FACT_TABLE(memory_facts, rows)};

/* Two days of one dir take 46 KiB. */
static const struct state_file forecast_file = {
    .name = FORECAST_FILE, .format = 1, .max_bytes = USAGE_MAX_DIRS * (48 << 10)};

struct moment memory_now(void)
{
    struct moment now = {.uptime_s = clock_uptime_s(), .date_s = time(NULL)};
    sd_id128_t boot;
    if (sd_id128_get_boot(&boot) == 0)
        sd_id128_to_string(boot, now.boot_id);
    return now;
}

static int send_history(const char *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = history_file_read(state_dir, &document);
    json_object_del(document, "transitions");
    cleanup(free_pointer) char *text = json_dumps(document, JSON_COMPACT);
    job_send_text(sink, span_of(text ? text : ""));
    return state_is_lost(r) ? 0 : r;
}

static int send_forecast(const char *state_dir, const struct moment *now, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(free_pointer) struct dir_usage *dir = xcalloc(1, sizeof(*dir));
    int r = state_read(state_dir, &forecast_file, &document);
    for (size_t i = 0; i < usage_stored_count(document); i++)
        if (usage_read(document, i, now, dir))
            FACT_SEND(sink, FACT_DIR_USAGE, dir);
    return state_is_lost(r) ? 0 : r;
}

void memory_read(const char *state_dir, const struct memory *memory, struct fact_sink *sink)
{
    struct memory_results results = {0};
    if (!memory->is_read[MEMORY_HISTORY])
        results.of[MEMORY_HISTORY] = reading_of(send_history(state_dir, sink));
    FACT_SEND(sink, FACT_RESULTS, &results);
    if (!memory->is_read[MEMORY_FORECAST])
        results.of[MEMORY_FORECAST] = reading_of(send_forecast(state_dir, &memory->read_at, sink));
    FACT_SEND(sink, FACT_RESULTS, &results);
}

static bool note_result(struct memory *memory, const struct memory_facts *facts, enum memory_part part,
                        const char *doing)
{
    static const char *const names[] = {[MEMORY_HISTORY] = HISTORY_FILE, [MEMORY_FORECAST] = FORECAST_FILE};
    struct reading result = facts->results.of[part];
    memory->problem[part][0] = '\0';
    if (!reading_is_known(result))
        snprintf(memory->problem[part], sizeof(memory->problem[part]), "%s cannot be %s: %s", names[part], doing,
                 result.reached ? state_error_text(result.error) : job_problem(&facts->job));
    return reading_is_known(result);
}

void memory_take_read(struct memory *memory, const struct memory_facts *facts, const struct buffer *text)
{
    memory->has_tried = true;
    for (enum memory_part part = 0; part < MEMORY_PART_COUNT; part++)
        if (!memory->is_read[part])
            memory->is_read[part] = note_result(memory, facts, part, "read");

    if (memory->is_read[MEMORY_HISTORY] && !memory->timeline.has_resumed) {
        cleanup(json_decrefp) json_t *document = json_loadb(text->data, text->size, 0, NULL);
        timeline_resume(&memory->timeline, document);
    }
    for (size_t i = 0; i < facts->dirs.count; i++)
        usage_adopt(&memory->usage, &facts->dirs.items[i]);
}

static int write_forecast(const struct memory_write *write)
{
    cleanup(close_fd) int fd = state_dir_enter_with_lock(write->state_dir, MEMORY_LOCK);
    cleanup(json_decrefp) json_t *document = json_object();
    usage_store(&write->memory->usage, &write->now, document);
    return fd < 0 ? fd : state_save(fd, &forecast_file, document);
}

void memory_write(const struct memory_write *write, struct fact_sink *sink)
{
    struct memory_results results = {0};
    if (write->parts[MEMORY_HISTORY]) {
        probe_step(sink, "writing " HISTORY_FILE);
        results.of[MEMORY_HISTORY] =
            reading_of(history_file_write(write->state_dir, &write->memory->timeline, write->report, write->run_id));
        FACT_SEND(sink, FACT_RESULTS, &results);
    }
    if (write->parts[MEMORY_FORECAST]) {
        probe_step(sink, "writing " FORECAST_FILE);
        results.of[MEMORY_FORECAST] = reading_of(write_forecast(write));
        FACT_SEND(sink, FACT_RESULTS, &results);
    }
}

bool memory_take_written(struct memory *memory, const struct memory_facts *facts, enum memory_part part)
{
    return note_result(memory, facts, part, "written");
}

void memory_done(struct memory *memory)
{
    timeline_done(&memory->timeline);
    usage_done(&memory->usage);
}
