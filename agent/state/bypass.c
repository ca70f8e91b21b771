#include "state/bypass.h"
#include "state/state_dir.h"

#include <kwarden/io.h>
#include <kwarden/json_bytes.h>
#include <kwarden/path.h>

#include <sys/stat.h>

#define BYPASS_FILE "bypass.json"
#define BYPASS_FORMAT 1
#define BYPASS_MAX_BYTES 4096

static int take(const char *dir, struct fact_sink *sink)
{
    cleanup(close_fd) int dir_fd = state_dir_enter(dir);
    if (dir_fd < 0)
        return dir_fd;

    cleanup(json_decrefp) json_t *document = NULL;
    char who[256];
    if (state_load(dir_fd, BYPASS_FILE, BYPASS_MAX_BYTES, BYPASS_FORMAT, &document) == -ENOENT)
        return 0;

    int64_t until = json_integer_value(json_object_get(document, "until"));
    if (state_is_in_force(until, time(NULL), BYPASS_LONGEST_S) && json_get_bytes(document, "who", who, sizeof(who)))
        errand_send_text(sink, span_of(who));
    return state_remove(dir_fd, BYPASS_FILE, BYPASS_FORMAT);
}

/* A gate that blocks the very first start has made no dir. It can use one that belongs to the owner of the parent. */
static int make_dir(const char *path)
{
    cleanup(pool_done) struct pool pool = {0};
    struct stat parent;
    if (stat(path_parent(&pool, path), &parent) < 0)
        return -errno;
    return state_dir_make(path, &(struct user_fact){.uid = parent.st_uid, .gid = parent.st_gid});
}

static int grant(const struct bypass *bypass)
{
    cleanup(json_decrefp) json_t *document = json_pack("{s:i, s:I, s:o}", "format", BYPASS_FORMAT, "until",
                                                       (json_int_t)bypass->until, "who", json_of_bytes(bypass->who));
    int r = make_dir(bypass->dir);
    cleanup(close_fd) int fd = r < 0 ? r : state_dir_enter_locked(bypass->dir);
    return fd < 0 ? fd : state_save(fd, BYPASS_FILE, document);
}

static void work(const void *argument, struct fact_sink *sink)
{
    const struct bypass *bypass = argument;
    int r = bypass->step == BYPASS_GRANT ? grant(bypass) : take(bypass->dir, sink);
    errand_send_result(sink, r == -ENOENT && bypass->step == BYPASS_TAKE ? 0 : r, state_error_text(-r));
}

struct task task_for_bypass(const struct bypass *bypass, struct errand *out)
{
    return task_for_errand(work, bypass, out);
}
