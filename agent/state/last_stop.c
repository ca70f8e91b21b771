#include "state/last_stop.h"
#include "state/state_dir.h"

#include <kwarden/io.h>

#define LAST_STOP_FILE "last-stop.json"
#define LAST_STOP_FORMAT 1
#define LAST_STOP_MAX_BYTES 4096

enum killer killer_of_result(const char *result)
{
    return text_equal(result, "timeout")    ? KILLER_TIMEOUT
           : text_equal(result, "oom-kill") ? KILLER_MEMORY
                                            : KILLER_NONE;
}

enum killer last_stop_read(const char *state_dir)
{
    cleanup(json_decrefp) json_t *document = NULL;
    cleanup(close_fd) int fd = state_dir_enter(state_dir);
    if (fd < 0 || state_load(fd, LAST_STOP_FILE, LAST_STOP_MAX_BYTES, LAST_STOP_FORMAT, &document) < 0)
        return KILLER_NONE;

    const char *result = json_string_value(json_object_get(document, "result"));
    return killer_of_result(result ? result : "");
}

static int update(const struct last_stop *stop)
{
    cleanup(close_fd) int fd =
        stop->result ? state_dir_enter_locked(stop->state_dir) : state_dir_enter(stop->state_dir);
    if (fd < 0)
        return fd;
    if (!stop->result)
        return state_remove(fd, LAST_STOP_FILE, LAST_STOP_FORMAT);

    cleanup(json_decrefp) json_t *document = json_pack("{s:i, s:I, s:s}", "format", LAST_STOP_FORMAT, "time",
                                                       (json_int_t)time(NULL), "result", stop->result);
    return state_save(fd, LAST_STOP_FILE, document);
}

static void work(const void *stop, struct fact_sink *sink)
{
    int r = update(stop);
    errand_send_result(sink, r, state_error_text(-r));
}

struct task task_for_last_stop(const struct last_stop *stop, struct errand *out)
{
    return task_for_errand(work, stop, out);
}
