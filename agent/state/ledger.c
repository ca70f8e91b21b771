#include "state/ledger.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#define LEDGER_FILE "restarts.json"
#define LEDGER_FORMAT 1
#define LEDGER_MAX_BYTES ((size_t)32 << 20)

static void work_on_reading(const void *argument, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter(((const struct ledger_file *)argument)->state_dir);
    int r = fd < 0 ? fd : state_load(fd, LEDGER_FILE, LEDGER_MAX_BYTES, LEDGER_FORMAT, &document);
    cleanup(free_pointer) char *text = json_dumps(document, JSON_COMPACT);
    errand_send_text(sink, span_of(text ? text : ""));
    errand_send_result(sink, r == -ENOENT || r == -ERROR_DAMAGED ? 0 : r, state_error_text(-r));
}

struct task task_for_reading_ledger(const struct ledger_file *file, struct errand *out)
{
    return task_for_errand(work_on_reading, file, out);
}

static int save(const struct ledger_file *file)
{
    cleanup(json_decrefp) json_t *document = ledger_to_json(file->ledger);
    cleanup(close_fd) int fd = state_dir_enter_locked(file->state_dir);
    if (fd < 0)
        return fd;

    json_object_set_new(document, "format", json_integer(LEDGER_FORMAT));
    return state_save(fd, LEDGER_FILE, document);
}

static void work_on_writing(const void *file, struct fact_sink *sink)
{
    int r = save(file);
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_writing_ledger(const struct ledger_file *file, struct errand *out)
{
    return task_for_errand(work_on_writing, file, out);
}
