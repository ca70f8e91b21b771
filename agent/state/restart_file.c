#include "state/restart_file.h"
#include "state/state_file.h"

static const struct state_file file = {.name = "restarts.json", .format = 1, .max_bytes = STATE_MAX_BYTES};

void restart_file_read(const char *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = state_read(state_dir, &file, &document);
    cleanup(free_pointer) char *text = json_dumps(document, JSON_COMPACT);
    job_send_text(sink, span_of(text ? text : ""));
    job_send_result(sink, state_is_lost(r) ? 0 : r, state_error_text(-r));
}

static int fill_in(json_t *document, const void *history)
{
    cleanup(json_decrefp) json_t *fields = restart_history_to_json(history);
    return json_object_update(document, fields) < 0 ? -ENOMEM : 0;
}

void restart_file_write(const char *state_dir, const struct restart_history *history, struct fact_sink *sink)
{
    int r = state_update(state_dir, &file, fill_in, history);
    job_send_result(sink, r, state_error_text(-r));
}
