#include "state/last_stop.h"
#include "state/state_file.h"

#include <kwarden/io.h>
#include <kwarden/json_bytes.h>

static const struct state_file file = {.name = "last-stop.json", .format = 1, .max_bytes = 4096};

enum killer last_stop_read(const char *state_dir)
{
    cleanup(json_decrefp) json_t *document = NULL;
    return state_read(state_dir, &file, &document) < 0 ? KILLER_NONE : killer_of_result(text_in(document, "result"));
}

static int fill_in(json_t *document, const void *result)
{
    json_object_set_new(document, "time", json_integer(time(NULL)));
    json_object_set_new(document, "result", json_string(result));
    return 0;
}

static void write_record(const void *input, struct fact_sink *sink)
{
    const struct last_stop *stop = input;
    int r = state_update(stop->state_dir, &file, fill_in, stop->result);
    job_send_result(sink, r, state_error_text(-r));
}

struct job last_stop_write_job(const struct last_stop *stop)
{
    return (struct job){.name = "note_stop", .subject = stop->state_dir, .run = write_record, .input = stop};
}

static void remove_record(const void *state_dir, struct fact_sink *sink)
{
    cleanup(close_fd) int fd = state_dir_enter(state_dir);
    int r = fd < 0 ? fd : state_remove(fd, &file);
    job_send_result(sink, r, state_error_text(-r));
}

struct job last_stop_remove_job(const char *state_dir)
{
    return (struct job){.name = "forget_stop", .subject = state_dir, .run = remove_record, .input = state_dir};
}
