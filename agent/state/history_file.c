#include "state/history_file.h"
#include "state/state_file.h"

#include <kwarden/io.h>

static const struct state_file file = {
    .name = HISTORY_FILE, .format = 1, .max_bytes = (size_t)8 << 20, .is_sound = timeline_is_sound};

int history_file_read(const char *state_dir, json_t **out)
{
    return state_read(state_dir, &file, out);
}

int history_file_write(const char *state_dir, const struct timeline *timeline, const struct report *report,
                       const char *run_id)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter_with_lock(state_dir, MEMORY_LOCK);
    if (fd < 0)
        return fd;

    int r = state_load(fd, &file, &document);
    if (state_is_lost(r))
        document = json_object();
    else if (r < 0)
        return r;

    timeline_store(timeline, report, run_id, document);
    return state_save(fd, &file, document);
}

static void send_file(const void *state_dir, struct fact_sink *sink)
{
    cleanup(json_decrefp) json_t *document = NULL;
    int r = history_file_read(state_dir, &document);
    cleanup(free_pointer) char *text = json_dumps(document, JSON_COMPACT);
    job_send_text(sink, span_of(text ? text : ""));
    job_send_result(sink, r, state_error_text(-r));
}

const char *history_file_fetch(const char *state_dir, struct events_read *out)
{
    cleanup(job_done) struct job job = {"read_history", state_dir, send_file, .input = state_dir};
    const char *problem = job_run(&job);
    if (job.result.reply.reading.error == ENOENT)
        return pool_printf(&out->pool, "there is no " HISTORY_FILE " in %s: no daemon has recorded anything there",
                           state_dir);
    if (problem)
        return pool_printf(&out->pool, "%s/" HISTORY_FILE " cannot be read: %s", state_dir, problem);

    cleanup(json_decrefp) json_t *document = json_loadb(job.text.data, job.text.size, 0, NULL);
    timeline_read_events(document, out);
    return NULL;
}
